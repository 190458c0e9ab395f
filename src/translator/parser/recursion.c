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
  callee->within->caller_count++;
  p->call_count++;
}

bool may_recurse(parser *p, symbol *entry) {
  call_link *uncalled = NULL;
  if (entry->caller_count == 0 && !entry->is_listed) push(p, &uncalled, entry);
  for (symbol *object = p->static_objects; object; object = object->next_listed)
    if (object->caller_count == 0) push(p, &uncalled, object);
  int remaining = p->call_count;
  while (uncalled) {
    const call_link *calls = uncalled->callee->calls;
    for (uncalled = uncalled->next; calls; calls = calls->next, remaining--)
      if (--calls->callee->caller_count == 0) push(p, &uncalled, calls->callee);
  }
  return remaining > 0 || p->calls_through_pointer;
}
