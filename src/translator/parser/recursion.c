// Finds out whether functions may call themselves, by taking away each that no remaining one calls.
#include "translator/parser/parser.h"

typedef struct call_link {
  symbol *callee;
  struct call_link *next;
} call_link;

static void push(parser *p, call_link **list, symbol *callee) {
  call_link *link = ARENA_NEW(&p->memory, call_link);
  *link = (call_link){callee, *list};
  *list = link;
}

// The library calls through pointers only what was defined before its caller.
void note_call(parser *p, const expression *callee) {
  if (!p->at.function) return;
  if (!names_function(callee)) {
    p->calls_through_pointer |= p->at.item->origin != NULL;
    return;
  }
  push(p, &p->at.function->function->symbol->calls, callee->within);
  if (callee->within->caller_count++ == 0) push(p, &p->callees, callee->within);
  p->checks.entry_is_called |= callee->within->is_entry;
}

// What the compiler adds to a frame, and what the C library's functions take.
enum { UNSEEN_FRAME_BYTES = 768 };

size_t stack_slack(parser *p, symbol *entry) {
  call_link *uncalled = NULL;
  if (entry->caller_count == 0 && !entry->is_listed) push(p, &uncalled, entry);
  for (symbol *object = p->static_objects; object; object = object->next_listed)
    if (object->caller_count == 0) push(p, &uncalled, object);
  while (uncalled) {
    const call_link *calls = uncalled->callee->calls;
    for (uncalled = uncalled->next; calls; calls = calls->next)
      if (--calls->callee->caller_count == 0) push(p, &uncalled, calls->callee);
  }
  bool recurses = p->calls_through_pointer;
  size_t frame_bytes = 0;
  for (const call_link *link = p->callees; link; link = link->next) {
    recurses |= link->callee->caller_count > 0;
    if (link->callee->caller_count > 0 || p->calls_through_pointer) frame_bytes += link->callee->frame_bytes;
  }
  for (const symbol *object = p->static_objects; object; object = object->next_listed)
    frame_bytes += object->frame_bytes;
  // The check may stand at the top of one frame, and the next frame is made before its own check.
  return recurses ? 2 * frame_bytes + UNSEEN_FRAME_BYTES : 0;
}
