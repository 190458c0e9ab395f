#include "checking/guards/constants.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct record {
  const void *lists;
  const gpu *device;
  unsigned long long context_id;
  struct record *next;
} record;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static record *records;
static size_t record_count;

static bool is_on(const record *known, const gpu *device) {
  return known->device == device && known->context_id == device->context_id;
}

void constants_add(const gpu *device, const void *lists) {
  pthread_mutex_lock(&lock);
  const record *known = records;
  while (known && !(is_on(known, device) && known->lists == lists)) known = known->next;
  record *added = known ? NULL : malloc(sizeof *added);
  if (added) {
    *added = (record){lists, device, device->context_id, records};
    records = added;
    record_count++;
  }
  pthread_mutex_unlock(&lock);
}

const void **constants_of(const gpu *device, size_t *bytes) {
  pthread_mutex_lock(&lock);
  const void **all = calloc(record_count + 1, sizeof *all);
  size_t count = 0;
  for (const record *known = records; all && known; known = known->next)
    if (is_on(known, device)) all[count++] = known->lists;
  pthread_mutex_unlock(&lock);
  *bytes = (count + 1) * sizeof *all;
  return all;
}
