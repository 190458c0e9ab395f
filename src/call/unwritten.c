#include "call/unwritten.h"

#include "call/footprint.h"

#include <impel/span.h>

// A bit of a span's element code that no impel_kind has.
enum { UNWRITTEN_MARK = 0x80 };

static impel_span_memory *span_behind(const use *used) {
  return used->leaf || used->is_raw_pointer ? NULL : (impel_span_memory *)used->address;
}

// Beside an empty range, an input may go unread: a gather with no indices never looks at its source.
static bool has_empty_range(const call *c) {
  for (const operand *each = c->operands; each; each = each->next)
    if (each->range && each->range->length == 0) return true;
  return false;
}

// A marked span must not outlive the call.
static bool may_store_spans(const call *c) {
  for (const use *each = c->uses; each; each = each->next)
    if (each->leaf && (each->mode & WRITES) && each->leaf->type->has_addresses) return true;
  return false;
}

bool check_inputs_were_written(call *c) {
  char origin[160];
  if (c->unwritten.owner && !has_empty_range(c))
    return REFUSE(
        c, UNWRITTEN,
        "%s reads an array that was %s and never written. Fill it first; in a call, outputs come before inputs.",
        argument_text(c, c->unwritten.argument), allocation_origin(c->unwritten.owner, origin, sizeof origin));
  if (c->unwritten.owner) allocation_may_be_written(c->unwritten.owner); // it may be an output too
  for (const use *each = may_store_spans(c) ? NULL : c->uses; each; each = each->next) {
    impel_span_memory *span = span_behind(each);
    if (span && span->owner && allocation_is_unwritten(span->owner)) span->element |= UNWRITTEN_MARK;
  }
  return true;
}

bool explain_unwritten_span(call *c, const fault *found, const char *who) {
  if (found->kind != FAULT_SPAN_TYPE || !(found->limit & UNWRITTEN_MARK)) return false;
  char name[USE_TEXT_BYTES], origin[160];
  const use *culprit = NULL;
  int suspects = 0;
  for (const use *each = c->uses; each; each = each->next) {
    if (!span_behind(each) || span_behind(each)->element != (uint64_t)found->limit) continue;
    if (suspects++ == 0) culprit = each;
  }
  if (culprit)
    REFUSE(c, UNWRITTEN, "%s read an array that was never written: %s is of one %s%s. Fill it first.", who,
           use_text(c, culprit, name), allocation_origin(span_behind(culprit)->owner, origin, sizeof origin),
           suspects > 1 ? ", and the call has more such spans" : "");
  else
    REFUSE(c, UNWRITTEN, "%s read an array that was never written. Fill it first.", who);
  return true;
}
