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

// It moves in one access, so no thread sees half of it.
struct alignas(16) impel_slot {
  u64 begin, bytes;
};

INLINE impel_slot *impel_slots(region_cache *cache, unsigned slot_mask, u64 address, int level) {
  return (impel_slot *)(in_global_memory(cache) + 1) + guard_slot(address, level, slot_mask);
}

// The captured or cached region that holds these bytes, or zeroes. It tries `levels` first, and then those that are
// younger. What a multiprocessor's own cache holds may be older than this kernel's answers, unless a fence came
// between.
__noinline__ inline guard_region impel_find_region(const guard_capture *captured, unsigned captured_count,
                                                   unsigned slot_mask, region_cache *cache, unsigned levels,
                                                   u64 address, u64 bytes) {
#pragma unroll 1
  for (; captured_count > 0; captured_count--, captured++)
    if (impel_holds(captured->region, address, bytes)) return captured->region;
  if (!cache) return {address, address + NULL_REACH < 2 * NULL_REACH ? 0 : bytes};
  for (unsigned tried = 0; levels || (levels = in_global_memory(cache)->levels & ~tried); levels = 0) {
    tried |= levels;
    // Most regions are in their first slot, so that is tried at every level before any second one.
#pragma unroll 1
    for (int row = 0; levels && row < PROBED_ROWS; row++)
#pragma unroll 1
      for (unsigned left = levels; left; left &= left - 1) {
        const impel_slot slot = impel_slots(cache, slot_mask, address, __ffs(left) - 1)[row * ROW_SLOTS];
        const guard_region region = {slot.begin, slot.bytes};
        if (impel_holds(region, address, bytes)) return region;
        if (region.bytes == 0) levels ^= left & -left;
      }
  }
  return {};
}

// A kernel reads its own arguments for free, while a function that it calls would have to fetch them from memory.
INLINE guard_region impel_known_region(const guard_words *words, u64 address, u64 bytes) {
  return impel_find_region((const guard_capture *)(words + 1), words->captured_count, words->slot_mask, words->cache,
                           words->levels, address, bytes);
}

// A lookup. It lies in memory, since a kernel reserves the registers of every function that it may call.
struct impel_query {
  const guard_words *words;
  fault_report *report; // null if the host is not to be asked
  u64 rank;
  u64 anchor, address, bytes;
  guard_region region; // holds the access if that is allowed
  int object;
};

// Sets the region if the access is known to be allowed.
// An anchor that is in no array may have been moved out of one on purpose, as for indices that start at 1.
INLINE bool impel_is_known(volatile impel_query &query) {
#pragma unroll 1
  for (bool is_anchor = false;; is_anchor = true) {
    const guard_region region =
        impel_known_region(query.words, is_anchor ? query.anchor : query.address, is_anchor ? 1 : query.bytes);
    if (is_anchor) {
      if (region.bytes > 0) query.region.bytes = 0;
      return region.bytes == 0;
    }
    query.region.begin = region.begin;
    query.region.bytes = region.bytes;
    if (region.bytes == 0 || impel_belongs(region, query.anchor) || !query.words->cache) return region.bytes > 0;
  }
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
  const u64 block_bytes = 1ull << level * LEVEL_BITS;
#pragma unroll 1
  for (u64 block = region.begin & -block_bytes; block < region.begin + region.bytes; block += block_bytes) {
    impel_slot *slot = impel_slots(query.words->cache, query.words->slot_mask, block, level);
    u64 held;
#pragma unroll 1
    for (int row = 1; row < PROBED_ROWS && (held = load_relaxed(&slot->begin)) != 0 && held != region.begin; row++)
      slot += ROW_SLOTS;
    *slot = {region.begin, region.bytes};
  }
  atomicOr(&in_global_memory(query.words->cache)->levels, 1u << level);
}

// Whether many elements have failed, and this one's fault would not be the one that is reported.
INLINE bool impel_can_give_up(const volatile impel_query &query) {
  const volatile fault_report &report = *query.report;
  return report.refusals >= MAX_REFUSALS && report.latest_launch == query.words->launch &&
         (report.precedence >= ~query.rank || report.launch != report.latest_launch);
}

// Finds the variable or constant that the access is in, or else the one that it has left. Tells whether that settles
// it. A large parameter is the caller's own object, and so need not be on the stack.
__noinline__ inline bool impel_search(volatile impel_query &query, const impel_object *list,
                                      const impel_object *constants) {
#pragma unroll 1
  for (int k = 0; k < 2; k++, list = constants)
#pragma unroll 1
    for (; list; list = list->next) {
      const guard_region region = {u64(list->bounds.begin), list->bounds.bytes};
      const bool holds = impel_holds(region, query.address, query.bytes);
      const bool belongs = impel_belongs(region, query.anchor ? query.anchor : query.address);
      if (!belongs && (!holds || query.object != 0)) continue;
      query.region.begin = region.begin;
      query.region.bytes = region.bytes;
      query.object = list->bounds.object;
      if (holds && belongs) break;
    }
  const guard_region object = {query.region.begin, query.region.bytes};
  return query.object != 0 &&
         (__isLocal((const void *)query.address) || impel_holds(object, query.address, query.bytes) ||
          (query.object < 0 && impel_holds(object, query.anchor, 1)));
}

// Looks among the arrays. The object becomes -NO_VARIABLE if the thread gives up.
__noinline__ inline void impel_look_up(volatile impel_query &query) {
  query.region.begin = 0;
  query.region.bytes = 0;
  query.object = __isLocal((const void *)query.address) ? NO_VARIABLE : 0;
  if (query.object != 0 || query.address + NULL_REACH < 2 * NULL_REACH) return;
  for (bool is_fresh = false; !impel_is_known(query) && query.report; is_fresh = true, fence_device()) {
    if (!is_fresh) continue;
    if (impel_can_give_up(query)) {
      query.object = -NO_VARIABLE;
      return;
    }
    const unsigned number = guard_slot(query.address, 2, QUESTION_COUNT - 1);
    unsigned *lock = in_global_memory(query.words->locks) + number;
    if (*(volatile unsigned *)lock == 0 && atomicExch(lock, 1u) == 0) {
      impel_get_answer(query, query.words->questions[number]);
      fence_device();
      *(volatile unsigned *)lock = 0;
      return;
    }
    pause_for_host();
  }
}
