#include "translator/guards/markers.h"

#include "translator/guards/hoisting.h"

#include <stdlib.h>

// A marker is this byte, its kind, the number of its subject and a semicolon. Quoted text never holds the byte.
enum { ESCAPE = 1 };

const char *marker(parser *p, marker_kind kind, const void *subject) {
  check_state *checks = &p->checks;
  checks->marked =
      arena_reserve(&p->memory, checks->marked, &checks->marked_capacity, checks->marked_count + 1, sizeof(void *));
  checks->marked[checks->marked_count] = (void *)subject;
  return CODE(p, "%c%c%zu;", ESCAPE, kind, checks->marked_count++);
}

typedef struct found_marker {
  const char *begin, *end; // both are null if there is none
  marker_kind kind;
  void *subject;
} found_marker;

static found_marker next_marker(const parser *p, const char *code) {
  enum { DECIMAL = 10 };
  const char *begin = strchr(code, ESCAPE);
  if (!begin) return (found_marker){0};
  char *semicolon;
  void *subject = p->checks.marked[strtoul(begin + 2, &semicolon, DECIMAL)];
  return (found_marker){begin, semicolon + 1, (marker_kind)begin[1], subject};
}

// An access whose marker is not in the code never happens, as in `&items[i]` or inside sizeof.
static void visit_accesses(parser *p, const char *code, void (*visit)(parser *p, memory_access *access)) {
  for (found_marker each = next_marker(p, code); each.begin; each = next_marker(p, each.end))
    if (each.kind == MARK_ACCESS || each.kind == MARK_SPAN) visit(p, each.subject);
}

void settle_markers(parser *p, const char *code) {
  visit_accesses(p, code, note_followed);
  settle_provenance(p);
  visit_accesses(p, code, settle_access);
  p->checks.uses_guards |= p->guards && p->checks.stack_slack > 0;
  p->can_fault |= p->checks.uses_guards || p->checks.has_checks;
}

bool can_start_over(const parser *p) {
  const check_state *checks = &p->checks;
  return checks->has_checks && !checks->has_effects && !checks->points_to_functions && checks->stack_slack == 0 &&
         !(checks->looks_up && checks->stores_objects);
}

static const char *expand_up_to_end(parser *p, buffer *to, const char *code, bool may_hoist);

// A body that is asked about a stretch only answers. Its other copy keeps the proofs of its statements.
static const char *expand_stretch(parser *p, buffer *to, const char *code, region *entered) {
  const char *proof = proof_of(p, entered);
  buffer_add(&p->memory, to, "if (impel_stretch_of(self).prefetches) { %sreturn %s; } ", prefetches_of(p, entered),
             entered->has_result ? "{}" : "");
  buffer_add(&p->memory, to, "if (bool *answer = impel_stretch_of(self).answer) { *answer = %s; return %s; } ",
             proof ? proof : "false", entered->has_result ? "{}" : "");
  if (!proof) return expand_up_to_end(p, to, code, true);
  buffer_add(&p->memory, to, "if (impel_stretch_of(self).is_proven) { ");
  entered->is_proven = true;
  expand_up_to_end(p, to, code, true);
  entered->is_proven = false;
  buffer_add(&p->memory, to, "} else { ");
  const char *after = expand_up_to_end(p, to, code, true);
  buffer_add(&p->memory, to, "} ");
  return after;
}

static bool is_in_stretch(const region *inner) { return inner && (inner->stretched || is_in_stretch(inner->outer)); }

// A region with a proof is written twice: without the checks that the proof covers, and with them.
static const char *expand_region(parser *p, buffer *to, const char *code, region *entered, bool may_hoist) {
  if (entered->stretched && may_hoist && p->can_fault) return expand_stretch(p, to, code, entered);
  const char *proof = may_hoist ? proof_of(p, entered) : NULL;
  if (!proof) return expand_up_to_end(p, to, code, may_hoist);
  const bool is_quick = p->checks.copy == COPY_QUICK;
  if (is_quick)
    buffer_add(&p->memory, to, "if (!(%s)) { self.is_stopped = true; return %s; } ", proof,
               entered->has_result ? "{}" : "");
  else
    buffer_add(&p->memory, to, "if (__builtin_expect(%s, true)) { ", proof);
  // The compiler unrolls a loop, and then joins its loads, only if it sees early that no fault can end the loop.
  if (entered->is_loop && is_in_stretch(entered))
    buffer_add(&p->memory, to, "IMPEL_STOP(%s) self.is_stopped = false; ", entered->has_result ? "{}" : "");
  entered->is_proven = true;
  const char *after = expand_up_to_end(p, to, code, true);
  entered->is_proven = false;
  if (is_quick) return after;
  buffer_add(&p->memory, to, "} else { ");
  expand_up_to_end(p, to, code, false);
  buffer_add(&p->memory, to, "} ");
  return after;
}

// A short loop of fast arithmetic waits less for its loads if more of them start together than the compiler would
// choose.
static bool gains_by_unrolling(const parser *p, const region *loop) {
  enum { MOST_TOKENS = 160 };
  return loop->is_proven && is_in_stretch(loop) && loop->has_fused_sum && !loop->is_heavy &&
         loop->end - loop->begin <= MOST_TOKENS && !p->checks.has_local_arrays;
}

static const char *replacement(parser *p, const found_marker *found, bool may_hoist) {
  const check_state *checks = &p->checks;
  switch (found->kind) {
  case MARK_ACCESS: return access_code(p, found->subject);
  case MARK_SPAN: return access_is_proven(found->subject) ? "true" : "false";
  case MARK_BOUNDS: return settled_bounds(found->subject);
  case MARK_LOCAL: return listing_code(p, found->subject);
  case MARK_STATEMENT: return p->can_fault && checks->copy != COPY_QUICK ? found->subject : "";
  case MARK_STACK:
    return p->guards && checks->stack_slack > 0 ? CODE(p, "impel_check_stack(self, %zu); ", checks->stack_slack) : "";
  // Unrolling a loop that rarely runs only slows the compiler. But a local array stays in registers only if all of its
  // loops are unrolled.
  case MARK_LOOP:
    if (gains_by_unrolling(p, found->subject)) return "_Pragma(\"unroll 8\") ";
    return may_hoist || (checks->has_local_arrays && checks->copy == COPY_WHOLE) ? "" : "_Pragma(\"unroll 1\") ";
  default: return "";
  }
}

// Returns what follows the end of the current region.
static const char *expand_up_to_end(parser *p, buffer *to, const char *code, bool may_hoist) {
  for (found_marker found; (found = next_marker(p, code)).begin;) {
    buffer_add(&p->memory, to, "%.*s", (int)(found.begin - code), code);
    if (found.kind == MARK_END) return found.end;
    buffer_add(&p->memory, to, "%s", replacement(p, &found, may_hoist));
    code = found.kind == MARK_BEGIN ? expand_region(p, to, found.end, found.subject, may_hoist) : found.end;
  }
  buffer_add(&p->memory, to, "%s", code);
  return "";
}

void expand_markers(parser *p, buffer *to, const char *code, copy_kind copy) {
  p->checks.copy = copy;
  if (p->checks.looks_up) buffer_add(&p->memory, to, "constexpr int lookup = %d;\n", lookup_for(p, NULL));
  expand_up_to_end(p, to, code, copy != COPY_CAREFUL);
}
