// Finds the bounds of a pointer that was read from memory.
//
// A thread tries its own variables, the arrays that the call captured, and a cache of regions. If all fail it asks the
// host, which alone can tell host memory from CUDA memory that Impel never saw. So the cost does not depend on how many
// arrays are live, and a graph finds arrays that are younger than it is.
#pragma once
#include "faults.cuh"

// What a pointer may touch.
struct impel_bounds {
  const void *begin;
  u64 bytes;
  int object;         // the number of a variable, which is negative for a constant; else 0
  int is_guess;       // they are only the latest that were found, so a miss calls for a lookup
  const void *anchor; // of a guess: the pointer as it was read, or null
};

// A variable or a constant, in a list.
struct impel_object {
  impel_bounds bounds;
  const impel_object *next;
};

INLINE bool impel_holds(guard_region region, u64 address, u64 bytes) {
  const u64 offset = address - region.begin;
  return offset < region.bytes && bytes <= region.bytes - offset;
}

// A pointer may stand just behind its array.
INLINE bool impel_belongs(guard_region region, u64 anchor) {
  return anchor == 0 || anchor - region.begin <= region.bytes;
}

INLINE guard_region *impel_slots(const guard_words &words, u64 address, int level) {
  return (guard_region *)(in_global_memory(words.cache) + 1) + (guard_hash(address, level) & words.slot_mask);
}

// The region that holds these bytes, or zeroes.
// What a multiprocessor's own cache holds may be older than this kernel's answers. That is enough for a first look.
template <bool is_fresh>
__noinline__ guard_region impel_known_region(const guard_words *words, u64 address, u64 bytes) {
  const guard_capture *captured = (const guard_capture *)(words + 1);
#pragma unroll 1
  for (unsigned k = 0; k < words->captured_count; k++)
    if (impel_holds(captured[k].region, address, bytes)) return captured[k].region;
  if (!words->cache) return {address, bytes};
  const u64 *known_levels = &in_global_memory(words->cache)->levels;
  for (u64 levels = is_fresh ? load_relaxed(known_levels) : *known_levels; levels; levels &= levels - 1) {
    const guard_region *slot = impel_slots(*words, address, __ffsll(levels) - 1);
#pragma unroll 1
    for (int k = 0; k < PROBED_SLOTS; k++) {
      guard_region region;
      if constexpr (is_fresh)
        load_relaxed_pair(&slot[k].begin, region.begin, region.bytes);
      else
        region = impel_as<guard_region>(*(const Chunk *)(slot + k));
      if (impel_holds(region, address, bytes)) return region;
      if (region.bytes == 0) break;
    }
  }
  return {};
}

// A lookup. It lies in memory, since a kernel reserves the registers of every function that it may call.
struct impel_query {
  const guard_words *words;
  fault_report *report; // null if the host is not to be asked
  u64 rank;
  const impel_object *locals, *constants;
  u64 anchor, address, bytes;
  guard_region region; // holds the access if that is allowed
  int object;
};

// Sets the region if the access is known to be allowed.
// An anchor that is in no array may have been moved out of one on purpose, as for indices that start at 1.
template <bool is_fresh> INLINE bool impel_is_known(volatile impel_query &query) {
  const guard_region region = impel_known_region<is_fresh>(query.words, query.address, query.bytes);
  query.region.begin = region.begin;
  query.region.bytes = region.bytes;
  if (region.bytes == 0 || impel_belongs(region, query.anchor)) return region.bytes > 0;
  if (!query.words->cache || impel_known_region<is_fresh>(query.words, query.anchor, 1).bytes == 0) return true;
  query.region.bytes = 0;
  return false;
}

// The caller holds the question's lock. Without an answer the access goes ahead, since only what is known to be bad is
// refused. The host may be away for long, as it is under a debugger.
INLINE void impel_get_answer(volatile impel_query &query, volatile guard_question &question) {
  constexpr int PATIENCE = 1 << 19; // about a second
  query.region.begin = query.address;
  query.region.bytes = query.bytes;
  const unsigned number = question.asked + 1;
  if (question.answered != number - 1) return;
  question.anchor = query.anchor;
  question.address = query.address;
  question.bytes = query.bytes;
  fence_system();
  question.asked = number;
#pragma unroll 1
  for (int polls = 0; question.answered != number; polls++, pause_for_host())
    if (polls == PATIENCE) return;
  fence_system();
  const guard_region region = {question.region.begin, question.region.bytes};
  query.region.begin = region.begin;
  query.region.bytes = region.bytes;
  if (!question.is_allowed) {
    atomicAdd(&in_global_memory(query.report)->refusals, 1ull);
    return;
  }
  const int level = question.level;
#pragma unroll 1
  for (int end = 0; end < 2; end++) {
    guard_region *slot = impel_slots(*query.words, region.begin + end * (region.bytes - 1), level);
    u64 held;
#pragma unroll 1
    for (int k = 1; k < PROBED_SLOTS && (held = load_relaxed(&slot->begin)) != 0 && held != region.begin; k++) slot++;
    *(Chunk *)slot = impel_as<Chunk>(region);
  }
  atomicOr(&in_global_memory(query.words->cache)->levels, 1ull << level);
}

// Whether many elements have failed, and this one's fault would not be the one that is reported.
INLINE bool impel_can_give_up(const volatile impel_query &query) {
  const volatile fault_report &report = *query.report;
  return report.refusals >= MAX_REFUSALS && report.latest_launch == query.words->launch &&
         (report.precedence >= ~query.rank || report.launch != report.latest_launch);
}

// Finds the object that the access is in, or else the one that it has left.
INLINE void impel_search(volatile impel_query &query, const impel_object *list) {
#pragma unroll 1
  for (; list; list = list->next) {
    const guard_region region = {u64(list->bounds.begin), list->bounds.bytes};
    const bool holds = impel_holds(region, query.address, query.bytes);
    const bool belongs = impel_belongs(region, query.anchor ? query.anchor : query.address);
    if (!belongs && (!holds || query.object != 0)) continue;
    query.region.begin = region.begin;
    query.region.bytes = region.bytes;
    query.object = list->bounds.object;
    if (holds && belongs) return;
  }
}

// The object becomes -NO_VARIABLE if the thread gives up.
__noinline__ inline void impel_look_up(volatile impel_query &query) {
  if (query.address + NULL_REACH < 2 * NULL_REACH) return;
  const bool is_on_stack = __isLocal((const void *)query.address);
  // A large parameter is the caller's own object, and so need not be on the stack.
#pragma unroll 1
  for (int k = 0; k < 2; k++) impel_search(query, k ? query.constants : query.locals);
  const guard_region object = {query.region.begin, query.region.bytes};
  if (is_on_stack && query.object == 0) query.object = NO_VARIABLE;
  if (is_on_stack || impel_holds(object, query.address, query.bytes) ||
      (query.object < 0 && impel_holds(object, query.anchor, 1)))
    return;
  query.object = 0;
  if (impel_is_known<false>(query) || !query.report) return;
  for (; !impel_is_known<true>(query); pause_for_host()) {
    if (impel_can_give_up(query)) {
      query.object = -NO_VARIABLE;
      return;
    }
    const unsigned number = guard_hash(query.address, 9) % QUESTION_COUNT;
    unsigned *lock = in_global_memory(query.words->locks) + number;
    if (*(volatile unsigned *)lock != 0 || atomicExch(lock, 1u) != 0) continue;
    impel_get_answer(query, query.words->questions[number]);
    __threadfence();
    *(volatile unsigned *)lock = 0;
    return;
  }
}
