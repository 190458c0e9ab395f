// A probe is a function that notes many values. It must note the same on the best place as when called natively.
#ifndef IMPEL_TESTS_SOURCE_PROBES_H
#define IMPEL_TESTS_SOURCE_PROBES_H

#include "../check.h"

IMPEL_SHARED(enum {MAX_NOTES = 96};);
IMPEL_STRUCT(notes, {
  double values[MAX_NOTES];
  int64_t count;
});

#define NOTE(...) (noted.values[noted.count++] = (double)(__VA_ARGS__))
#define PROBE(name, ...)            \
  IMPEL_MAP(notes, name, (int i), { \
    notes noted = {.count = 0};     \
    __VA_ARGS__                     \
    return noted;                   \
  })

// `tolerance` is relative. It is 0 wherever C fixes the result.
#define CHECK_PROBE(name, tolerance) check_probe(#name, name, name##_impel_body, tolerance)

static inline bool notes_agree(double a, double b, double tolerance) {
  return a == b || (a != a && b != b) || (a > b ? a - b : b - a) < tolerance * (a > 0 ? a : -a);
}

static inline void check_probe(const char *name, impel_function probe, notes (*native)(int), double tolerance) {
  enum { FIRST = -3, INPUTS = 12 };
  static notes found[INPUTS];
  FETCH(notes, found, impel_map(probe, impel_sequence(FIRST, 1, INPUTS)));
  for (int i = 0; i < INPUTS; i++) {
    const notes expected = native(FIRST + i);
    EXPECT(expected.count > 0 && expected.count <= MAX_NOTES && found[i].count == expected.count);
    for (int k = 0; k < expected.count; k++) {
      if (notes_agree(expected.values[k], found[i].values[k], tolerance)) continue;
      test_failed(__FILE__, __LINE__, "%s(%d), note %d: C gives %.17g, the device %.17g", name, FIRST + i, k,
                  expected.values[k], found[i].values[k]);
    }
  }
}

#endif
