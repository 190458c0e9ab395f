// At exit, IMPEL_CHECK=full lists the arrays that were never freed, those of one line and place together.
#include "core/process/checking.h"
#include "memory/allocations.h"

#include <stdio.h>
#include <string.h>

enum { MOST_GROUPS = 32 };

typedef struct leak_group {
  kept_site site;
  impel_place place;
  size_t arrays, bytes;
} leak_group;

typedef struct leak_list {
  leak_group groups[MOST_GROUPS], rest;
  int count;
} leak_list;

static bool belongs_to(const leak_group *group, const array_record *record) {
  return places_equal(group->place, record->array.extent.place) && group->site.line == record->allocated.line &&
         (group->site.line == 0 || strcmp(group->site.file, record->allocated.file) == 0);
}

static void add_leak(const array_record *record, void *context) {
  // The memory of a sharded array is that of its shards, which are listed.
  if (record->deed || record->is_inherited || record->array.extent.place.kind == IMPEL_PLACE_SHARDED) return;
  leak_list *list = context;
  int k = 0;
  while (k < list->count && !belongs_to(&list->groups[k], record)) k++;
  if (k == list->count && k < MOST_GROUPS)
    list->groups[list->count++] = (leak_group){.site = record->allocated, .place = record->array.extent.place};
  leak_group *group = k < MOST_GROUPS ? &list->groups[k] : &list->rest;
  group->arrays++;
  group->bytes += record->array.extent.bytes;
}

static void print_amount(const leak_group *group) {
  fprintf(stderr, "impel: never freed: %zu bytes in %zu array%s ", group->bytes, group->arrays,
          group->arrays == 1 ? "" : "s");
}

// This priority comes after the program's exit handlers and its own destructors, which may still free.
__attribute__((destructor(101))) static void list_leaks(void) {
  if (!process_checks_fully() || is_exiting_with_error()) return; // the error should be the last word
  leak_list list = {0};
  allocations_visit(add_leak, &list);
  for (const leak_group *group = list.groups; group < list.groups + list.count; group++) {
    char origin[160];
    print_amount(group);
    fprintf(
        stderr, "on %s, %s\n", impel_place_name(group->place),
        deed_at(group->site.line ? "allocated" : "allocated at an unknown line", &group->site, origin, sizeof origin));
  }
  if (list.rest.arrays == 0) return;
  print_amount(&list.rest);
  fputs("from other lines\n", stderr);
}
