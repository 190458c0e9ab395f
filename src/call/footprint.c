#include "call/footprint.h"

#include "memory/allocations.h"

#include <impel/span.h>

#include <stdio.h>
#include <string.h>

typedef struct collector {
  call *c;
  const operand *source;
  use **last;
} collector;

static void add_use(collector *all, const use *found) {
  use *kept = call_memory(all->c, sizeof *kept);
  if (!kept) return;
  *kept = *found;
  kept->source = all->source;
  *all->last = kept;
  all->last = &kept->next;
}

// Writes the path to the field at `offset`, such as ".grid.rows[2]".
static void write_path(char *buffer, size_t size, const impel_type *type, size_t offset) {
  for (size_t used = 0; type->class == TYPE_STRUCT && used < size;) {
    const field *part = &type->fields[type->field_count - 1];
    while (part->offset > offset) part--;
    const size_t item = (offset - part->offset) / part->type->size;
    used += (size_t)(part->is_array ? snprintf(buffer + used, size - used, ".%s[%zu]", part->name, item)
                                    : snprintf(buffer + used, size - used, ".%s", part->name));
    offset -= part->offset + item * part->type->size;
    type = part->type;
  }
}

const char *use_text(call *c, const use *used, char buffer[USE_TEXT_BYTES]) {
  if (used->leaf) return argument_text(c, used->source->argument);
  const user_function *user = used->captor->user;
  char path[200] = "";
  write_path(path, sizeof path, user->captures, (size_t)((char *)used->address - (char *)used->captor->captures));
  snprintf(buffer, USE_TEXT_BYTES, "the %s `%s` that `%.100s` captured", used->is_raw_pointer ? "pointer" : "span",
           path, user->declaration->name);
  return buffer;
}

static void add_span(collector *all, const function *captor, impel_span *span, access mode) {
  call *c = all->c;
  const impel_span_memory memory = span->memory;
  use found = {.begin = memory.data, .mode = mode, .address = (char **)&span->memory.data, .captor = captor};
  char name[USE_TEXT_BYTES], end[160];
  if (memory.element == 0) {
    // A span left out of impel_bind is all zeroes, and only using it is a mistake.
    if (memory.owner)
      fail(&c->why, (impel_status)memory.owner, "%s %s", use_text(c, &found, name), (const char *)memory.data);
  } else if (memory.owner && !allocation_is_live(memory.owner)) {
    REFUSE(c, FREED, "%s is of an array that was %s. Make the span again.", use_text(c, &found, name),
           allocation_end(memory.owner, end, sizeof end));
  } else if (span->length > 0) {
    found.end = found.begin + (size_t)span->length * (memory.element >> 8);
    found.place = allocation_at(found.begin).extent.place;
    add_use(all, &found);
  }
}

static void add_captured(collector *all, const function *captor, const impel_type *type, char *object) {
  if (!type->has_addresses) return;
  if (type->class == TYPE_SPAN || type->class == TYPE_WRITABLE_SPAN) {
    add_span(all, captor, (impel_span *)object, type->class == TYPE_SPAN ? READS : UPDATES);
  } else if (type->class == TYPE_POINTER && *(char **)object) {
    char *pointer = *(char **)object;
    add_use(all, &(use){.begin = pointer,
                        .end = pointer,
                        .place = allocation_at(pointer).extent.place,
                        .mode = READS,
                        .address = (char **)object,
                        .captor = captor,
                        .is_raw_pointer = true});
  }
  if (type->class != TYPE_STRUCT) return;
  for (const field *part = type->fields; part < type->fields + type->field_count; part++)
    for (size_t i = 0; part->type->has_addresses && i < part->count; i++)
      add_captured(all, captor, part->type, object + part->offset + i * part->type->size);
}

static void add_function(collector *all, const function *captor) {
  if (captor->user && captor->user->captures) add_captured(all, captor, captor->user->captures, captor->captures);
  for (int k = 0; k < part_count(captor); k++) add_function(all, captor->parts[k]);
}

static void add_view(collector *all, view *range, access mode, const view *permute) {
  if (range->kind == VIEW_STORED && range->length > 0) {
    char *last = range->data + (range->length - 1) * range->step;
    const bool is_forward = range->step >= 0;
    add_use(all, &(use){.begin = is_forward ? range->data : last,
                        .end = (is_forward ? last : range->data) + range->type->size,
                        .place = range->place,
                        .mode = mode,
                        .address = &range->data,
                        .leaf = range,
                        .permute = permute});
  } else if (range->kind == VIEW_PERMUTE) {
    add_view(all, range->children[0], mode, permute ? permute : range);
    add_view(all, range->children[1], READS, permute);
  } else {
    if (range->function) add_function(all, range->function);
    for (int i = 0; i < range->child_count; i++) add_view(all, range->children[i], mode, permute);
  }
}

bool collect_uses(call *c) {
  collector all = {c, NULL, &c->uses};
  for (all.source = c->operands; all.source; all.source = all.source->next)
    if (all.source->range)
      add_view(&all, all.source->range, all.source->mode, NULL);
    else
      add_function(&all, all.source->function);
  return call_is_ok(c);
}
