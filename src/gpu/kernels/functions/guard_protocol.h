// What the host and the guards of full checking agree on. Both compile this file, so it names only built-in types.
#ifndef IMPEL_GPU_KERNELS_FUNCTIONS_GUARD_PROTOCOL_H
#define IMPEL_GPU_KERNELS_FUNCTIONS_GUARD_PROTOCOL_H

#include "core/fault.h"

enum { LIKELY_REGIONS = 4, GUARD_SITE_BYTES = 768, GUARD_TITLE_BYTES = 128 };

// Memory that functions may touch.
typedef struct guard_region {
  unsigned long long begin, bytes;
} guard_region;

// What only the device can tell about a bad address.
typedef enum guard_verdict {
  VERDICT_ALLOWED,
  VERDICT_UNKNOWN,     // it is in no region
  VERDICT_MISALIGNED,  // `detail` is the alignment
  VERDICT_BESIDE,      // it missed the object `title`, which has `object_bytes` and starts `detail` bytes before it
  VERDICT_CONSTANT,    // it would change the object `title`
  VERDICT_LOCAL,       // it is on the thread's stack, and near no variable
  VERDICT_NO_FUNCTION, // it was called
} guard_verdict;

// The fault of the lowest element. It starts as zeroes, but for `lowest`, which starts as ones.
typedef struct guard_report {
  unsigned long long count;
  unsigned long long lowest; // an element's position; past INT64_MAX for an operator or a comparator
  unsigned lock, verdict;
  fault first;
  long long detail;
  unsigned long long object_bytes;
  const void *constants; // the kernel's lists of them, once a function has run, if it has any
  char site[GUARD_SITE_BYTES], title[GUARD_TITLE_BYTES];
} guard_report;

// The first words of a guarded program. Regions are in order and apart; the likely ones repeat some of them.
typedef struct guard_words {
  guard_region likely[LIKELY_REGIONS];
  const guard_region *regions;
  unsigned long long region_count;
  const void *earlier_constants; // the `constants` of earlier reports, and then null
  guard_report *report;
} guard_words;

#endif
