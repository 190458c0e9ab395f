#include "memory/devices.h"

#include "memory/shards.h"

#include <impel.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum device_mode { DEVICES_REAL, DEVICES_NONE, DEVICES_SIMULATED, DEVICES_MISSPELLED } device_mode;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static device_mode mode;
static int simulated_count;

static char device_names[MAX_DEVICES][16], managed_names[MAX_DEVICES][40];

static device_mode parse_mode(const char *setting) {
  if (!setting || !*setting) return DEVICES_REAL;
  if (strcasecmp(setting, "none") == 0) return DEVICES_NONE;
  if (strncasecmp(setting, "sim:", 4) != 0) return DEVICES_MISSPELLED;
  char *end;
  const long count = strtol(setting + 4, &end, 10);
  if (*end || count < 1 || count > MAX_DEVICES) return DEVICES_MISSPELLED;
  simulated_count = (int)count;
  return DEVICES_SIMULATED;
}

static void read_setting(void) {
  mode = parse_mode(getenv("IMPEL_DEVICES"));
  for (int i = 0; i < MAX_DEVICES; i++) {
    snprintf(device_names[i], sizeof device_names[i], "device %d", i);
    snprintf(managed_names[i], sizeof managed_names[i], "managed memory of device %d", i);
  }
}

static device_mode current_mode(void) {
  pthread_once(&once, read_setting);
  return mode;
}

const device_table *devices_in_use(void) {
  return current_mode() == DEVICES_SIMULATED ? &simulated_devices : &gpu_devices;
}

static int count_devices(failure *why) {
  switch (current_mode()) {
  case DEVICES_REAL: {
    const int count = gpu_devices.count(why);
    return count < MAX_DEVICES ? count : MAX_DEVICES;
  }
  case DEVICES_SIMULATED: return simulated_devices.count(why) > 0 ? simulated_count : 0;
  case DEVICES_NONE: return fail(why, IMPEL_ERROR_NO_DEVICE, "IMPEL_DEVICES=none hides all devices.");
  default:
    return fail(why, IMPEL_ERROR_NO_DEVICE,
                "IMPEL_DEVICES is \"%.100s\". Set it to none, or to sim:N with N from 1 to %d.",
                getenv("IMPEL_DEVICES"), MAX_DEVICES);
  }
}

bool place_check(impel_place place, failure *why) {
  if (place.kind == IMPEL_PLACE_HOST) return true;
  if (place.kind == IMPEL_PLACE_SHARDED)
    return fail(why, IMPEL_ERROR_PLACE,
                "this needs one place, and shards lie on several. Name one, or take impel_shard.");
  if (place.kind != IMPEL_PLACE_PINNED && place.kind != IMPEL_PLACE_DEVICE && place.kind != IMPEL_PLACE_MANAGED)
    return fail(why, IMPEL_ERROR_ARGUMENT, "that is not a place. Use impel_host(), impel_device(i) or impel_best().");
  const int count = count_devices(why);
  if (count == 0) return false;
  if (place.device < 0 || place.device >= count)
    return fail(why, IMPEL_ERROR_NO_DEVICE, "there is no device %d; the devices are numbered 0 to %d.", place.device,
                count - 1);
  return place.kind == IMPEL_PLACE_PINNED || devices_in_use()->is_usable(place.device, why);
}

int usable_devices(int devices[MAX_DEVICES], failure *why) {
  failure first_refusal;
  first_refusal.status = IMPEL_OK;
  int usable = 0;
  for (int i = 0, count = count_devices(&first_refusal); i < count; i++)
    if (place_check(impel_device(i), &first_refusal)) devices[usable++] = i;
  return usable > 0 ? usable : fail(why, first_refusal.status, "%s", first_refusal.message);
}

const backend *backend_of(impel_place place) {
  if (place.kind == IMPEL_PLACE_HOST) return &cpu_backend;
  if (place.kind == IMPEL_PLACE_SHARDED) return &sharded_backend;
  return devices_in_use()->engines;
}

bool processor_follows_pointers(impel_place processor, impel_place memory) {
  if (processor_reaches(processor, memory)) return true;
  if (processor.kind == IMPEL_PLACE_HOST || memory.kind != IMPEL_PLACE_HOST) return false;
  if (processor.kind == IMPEL_PLACE_DEVICE) return devices_in_use()->reaches_pageable_memory(processor.device);
  int devices[MAX_DEVICES];
  for (int i = usable_devices(devices, &(failure){.status = IMPEL_OK}); i-- > 0;)
    if (!devices_in_use()->reaches_pageable_memory(devices[i])) return false;
  return true;
}

bool await_host_access(impel_place memory, failure *why) {
  const bool is_shared = memory.kind == IMPEL_PLACE_PINNED || memory.kind == IMPEL_PLACE_MANAGED;
  return !is_shared || !devices_in_use()->await_host_access || devices_in_use()->await_host_access(memory, why);
}

GENERAL_CASE static bool move_anywhere(struct work *work, void *to, impel_place to_place, const void *from,
                                       impel_place from_place, size_t bytes) {

  if (to_place.kind == IMPEL_PLACE_SHARDED || from_place.kind == IMPEL_PLACE_SHARDED)
    return sharded_backend.move_bytes(work, to, to_place, from, from_place, bytes);
  const bool to_host = processor_of(to_place).kind == IMPEL_PLACE_HOST;
  const impel_place mover = processor_of(to_host ? from_place : to_place);
  if (!place_check(mover, work->why)) return false;
  if (mover.kind == IMPEL_PLACE_HOST && !await_host_access(impel_pinned(), work->why)) return false;
  if (!places_equal(to_place, from_place))
    log_line("moves %zu bytes from %s to %s", bytes, impel_place_name(from_place), impel_place_name(to_place));
  struct work moving = {.device = mover.device, .threads = work->threads, .why = work->why};
  return backend_of(mover)->move_bytes(&moving, to, to_place, from, from_place, bytes);
}

bool move_between(struct work *work, void *to, impel_place to_place, const void *from, impel_place from_place,
                  size_t bytes) {
  if (bytes == 0 || to == from) return true;
  const bool stays_on_host = to_place.kind == IMPEL_PLACE_HOST && from_place.kind == IMPEL_PLACE_HOST;
  return (stays_on_host ? cpu_backend.move_bytes : move_anywhere)(work, to, to_place, from, from_place, bytes);
}

static _Thread_local bool may_spill;

void allow_spills(bool are_allowed) { may_spill = are_allowed; }

impel_place place_for_scratch(impel_place wanted, size_t bytes) {
  enum { LARGEST_UNSPILLED_BYTES = 4 << 10, KEPT_FREE_BYTES = 256 << 10 }; // for counters, and what a stream keeps
  if (wanted.kind != IMPEL_PLACE_DEVICE || !may_spill || bytes <= LARGEST_UNSPILLED_BYTES) return wanted;
  const size_t spare = devices_in_use()->spare_bytes(wanted.device);
  return spare / 2 > KEPT_FREE_BYTES && bytes < spare / 2 ? wanted : impel_pinned();
}

impel_place impel_host(void) { return (impel_place){IMPEL_PLACE_HOST, 0}; }
impel_place impel_pinned(void) { return (impel_place){IMPEL_PLACE_PINNED, 0}; }
impel_place impel_device(int index) { return (impel_place){IMPEL_PLACE_DEVICE, index}; }
impel_place impel_managed(int device) { return (impel_place){IMPEL_PLACE_MANAGED, device}; }

int impel_device_count(void) {
  failure ignored;
  ignored.status = IMPEL_OK;
  return count_devices(&ignored);
}

impel_place impel_best(void) {
  // A misspelled setting must not pass for a machine without devices: the first use of this place reports it.
  if (current_mode() == DEVICES_MISSPELLED) return impel_device(0);
  failure ignored;
  ignored.status = IMPEL_OK;
  // The search starts where it last ended, since a device that another process had may be free by now.
  static atomic_int best;
  for (int index = best, count = count_devices(&ignored); index < count; index++)
    if (place_check(impel_device(index), &ignored)) {
      best = index;
      return impel_device(index);
    }
  return impel_host();
}

const char *impel_place_name(impel_place place) {
  current_mode();
  const bool is_numbered = place.device >= 0 && place.device < MAX_DEVICES;
  switch (place.kind) {
  case IMPEL_PLACE_HOST: return "the host";
  case IMPEL_PLACE_PINNED: return "pinned host memory";
  case IMPEL_PLACE_DEVICE: return is_numbered ? device_names[place.device] : "a device";
  case IMPEL_PLACE_MANAGED: return is_numbered ? managed_names[place.device] : "managed memory";
  case IMPEL_PLACE_SHARDED: return "the shards' devices";
  default: return "no place";
  }
}

void impel_release_scratch(void) {
  simulated_devices.engines->trim();
  cpu_backend.trim();
  gpu_devices.engines->trim();
}

size_t impel_describe(char *buffer, size_t size) {
  text lines = {0};
  failure why;
  why.status = IMPEL_OK;
  text_add(&lines, "Impel %s, for programs built with 0.1.0 or later\n", IMPEL_VERSION);
  cpu_backend.describe(&lines);
  if (current_mode() == DEVICES_REAL)
    gpu_devices.engines->describe(&lines);
  else if (count_devices(&why) > 0)
    text_add(&lines, "Devices: %d simulated\n", simulated_count);
  else
    text_add(&lines, "Devices: %s\n", why.message);
  text_add(&lines, "Best place: %s\n", impel_place_name(impel_best()));
  const int length = snprintf(buffer, size, "%s", lines.out_of_memory ? "Out of memory.\n" : lines.data);
  text_free(&lines);
  return (size_t)length;
}
