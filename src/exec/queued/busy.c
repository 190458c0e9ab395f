#include "exec/queued/busy.h"

atomic_int busy_queue_count;

typedef struct busy_entry busy_entry;

static uintptr_t growth_by(const busy_entry *known, const footprint *used) {
  return (used->begin < known->begin ? known->begin - used->begin : 0) +
         (used->end > known->end ? used->end - known->end : 0);
}

// The entry for the same bytes, or else a new one. In a full list, the one that has to grow least.
static busy_entry *entry_for(busy_memory *busy, const footprint *used) {
  busy_entry *const end = busy->entries + busy->count;
  for (busy_entry *each = busy->entries; each < end; each++)
    if (each->begin == used->begin && each->end == used->end) return each;
  if (busy->count < MAX_BUSY_ENTRIES) {
    if (busy->count++ == 0) busy_queue_count++;
    *end = (busy_entry){.begin = used->begin, .end = used->end};
    return end;
  }
  busy_entry *nearest = busy->entries;
  for (busy_entry *each = nearest; each < end; each++)
    if (growth_by(each, used) < growth_by(nearest, used)) nearest = each;
  if (used->begin < nearest->begin) nearest->begin = used->begin;
  if (used->end > nearest->end) nearest->end = used->end;
  return nearest;
}

void busy_add(busy_memory *busy, const footprint *used, uint64_t position) {
  busy_entry *entry = entry_for(busy, used);
  entry->last_use = position;
  if (used->is_written) entry->last_write = position;
}

void busy_drop(busy_memory *busy, uint64_t position) {
  int kept = 0;
  for (int k = 0; k < busy->count; k++) {
    busy_entry *each = &busy->entries[k];
    if (each->last_write <= position) each->last_write = 0;
    if (each->last_use > position) busy->entries[kept++] = *each;
  }
  if (kept == 0 && busy->count > 0) busy_queue_count--;
  busy->count = kept;
}

uint64_t busy_until(const busy_memory *busy, const footprint *wanted) {
  uint64_t latest = 0;
  for (const busy_entry *each = busy->entries; each < busy->entries + busy->count; each++) {
    const uint64_t needed = wanted->is_written ? each->last_use : each->last_write;
    if (each->begin < wanted->end && wanted->begin < each->end && needed > latest) latest = needed;
  }
  return latest;
}
