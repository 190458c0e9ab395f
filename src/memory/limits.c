#include "memory/limits.h"

#include "memory/devices.h"

#include <stdatomic.h>

static struct {
  atomic_size_t held;
  atomic_size_t withheld; // SIZE_MAX less the limit, so that a device starts with none
} accounts[MAX_DEVICES];

static size_t limit_of(int device) { return SIZE_MAX - accounts[device].withheld; }

static size_t room_beside(int device, size_t held) {
  const size_t limit = limit_of(device);
  return held < limit ? limit - held : 0;
}

size_t limit_room(int device) { return room_beside(device, accounts[device].held); }

bool limit_claim(int device, size_t bytes) {
  for (size_t held = accounts[device].held; bytes <= room_beside(device, held);)
    if (atomic_compare_exchange_weak(&accounts[device].held, &held, held + bytes)) return true;
  return false;
}

void limit_return(int device, size_t bytes) { accounts[device].held -= bytes; }

bool limit_refuse(int device, size_t bytes, failure *why) {
  return fail(why, IMPEL_ERROR_MEMORY,
              "Device %d is out of memory: %zu bytes are needed, and %zu are left of the %zu that "
              "impel_set_memory_limit allows. Free some ranges, or raise the limit.",
              device, bytes, limit_room(device), limit_of(device));
}

impel_status impel_set_memory_limit(impel_place device, size_t bytes) {
  failure why;
  why.status = IMPEL_OK;
  if (device.kind != IMPEL_PLACE_DEVICE) {
    fail(&why, IMPEL_ERROR_ARGUMENT, "only a device has a limit, and this is %s. Pass impel_device(i).",
         impel_place_name(device));
  } else if (place_check(device, &why)) {
    accounts[device.device].withheld = SIZE_MAX - bytes;
    if (accounts[device.device].held > bytes) impel_release_scratch();
  }
  return failure_publish(&why, "impel_set_memory_limit", NULL);
}
