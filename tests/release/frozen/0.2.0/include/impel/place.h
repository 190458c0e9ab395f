// Places: where memory lives and where work runs.
#ifndef IMPEL_PLACE_H
#define IMPEL_PLACE_H

#include <impel/error.h>

/// The kinds of place. The functions below say what each is.
typedef enum impel_place_kind {
  IMPEL_PLACE_NONE, ///< No place: an option left out, or a lazy range that reads no memory.
  IMPEL_PLACE_HOST,
  IMPEL_PLACE_PINNED,
  IMPEL_PLACE_DEVICE,
  IMPEL_PLACE_MANAGED,
  IMPEL_PLACE_SHARDED,
} impel_place_kind;

/// A place is a plain value.
typedef struct impel_place {
  impel_place_kind kind;
  int32_t device; ///< For device and managed memory.
} impel_place;

/// Ordinary memory and the CPU's cores. A program that stays here never starts the CUDA driver.
IMPEL_API impel_place impel_host(void);

/// Page-locked host memory, which devices reach directly and copy at the link's full speed.
IMPEL_API impel_place impel_pinned(void);

/// A GPU, or a simulated device under `IMPEL_DEVICES=sim:N`. Whether it exists is checked where it is used.
IMPEL_API impel_place impel_device(int index);

/// Memory that both the host and a device reach. Calls on it run on that device.
IMPEL_API impel_place impel_managed(int device);

/// The first usable device, else the host.
IMPEL_API impel_place impel_best(void);

/// How many devices there are, real or simulated.
IMPEL_API int impel_device_count(void);

/// A place in words, such as "device 0". The text is never freed.
IMPEL_API const char *impel_place_name(impel_place place);

/// Hands the memory that Impel keeps for reuse back to the system, on every place.
IMPEL_API void impel_release_scratch(void);

/// From now on, Impel holds at most `bytes` of a device's memory, for arrays and scratch together; `SIZE_MAX` lifts the
/// limit. Calls with `.on` stream host data within it. What comes from your own allocator does not count.
IMPEL_API IMPEL_MUST_USE impel_status impel_set_memory_limit(impel_place device, size_t bytes);

/// Your own source of memory. Any thread that calls Impel may call these two.
typedef struct impel_allocator {
  void *(*allocate)(size_t bytes, void *context); ///< Memory of the place, aligned to 64 bytes; or null.
  void (*release)(void *memory, size_t bytes, void *context);
  void *context;
} impel_allocator;

/// From now on, arrays and scratch on `place` come from `allocator`, which is copied; or with null, from Impel again.
/// A block always goes back to the allocator that it came from. Kept scratch is released.
IMPEL_API IMPEL_MUST_USE impel_status impel_set_allocator(impel_place place, const impel_allocator *allocator);

/// Adds the [GPU kernels that were built ahead of time](startup.md) in a bundle, from a file or from memory. Calls that
/// find their kernels there need no NVRTC. The bytes are copied. A bundle that is damaged, or that another release
/// built, is refused with `IMPEL_ERROR_ARGUMENT`.
IMPEL_API IMPEL_MUST_USE impel_status impel_load_bundle(const char *path);
IMPEL_API IMPEL_MUST_USE impel_status impel_add_bundle(const void *bytes, size_t size);

/// Writes what `impel-info` prints into `buffer`, as `snprintf` would, and returns its full length.
IMPEL_API size_t impel_describe(char *buffer, size_t size);

#endif
