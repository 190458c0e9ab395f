// The bits of a fold on host data do not depend on how much of it fits the device at once.
#include "arrays.h"

#include <math.h>
#include <string.h>

IMPEL_STRUCT(line, { float slope, offset; });
IMPEL_OP(line, then, (line f, line g), { return (line){f.slope * g.slope, f.offset * g.slope + g.offset}; });

enum { LENGTH = 150001 };

typedef struct outcome {
  float sum, inclusive[LENGTH], exclusive[LENGTH];
  line composed;
} outcome;

static outcome *fold_within(size_t limit, const float *numbers, const line *lines) {
  outcome *got = HOST(outcome, 1);
  const impel_range in = impel_wrap(float, numbers, LENGTH);
  OK(impel_set_memory_limit(place, limit));
  OK(impel_reduce(&got->sum, in, .on = place));
  OK(impel_inclusive_scan(impel_wrap(float, got->inclusive, LENGTH), in, .on = place));
  OK(impel_exclusive_scan(impel_wrap(float, got->exclusive, LENGTH), in, .init = impel_value(float, 7), .on = place));
  OK(impel_reduce(&got->composed, impel_wrap(line, lines, LENGTH), .op = then, .on = place));
  OK(impel_set_memory_limit(place, SIZE_MAX));
  return got;
}

TEST(float_folds_have_the_same_bits_in_any_memory) {
  float *numbers = HOST(float, LENGTH);
  line *lines = HOST(line, LENGTH), composed = {1, 0};
  for (size_t i = 0; i < LENGTH; i++) {
    numbers[i] = random_below(3) ? 0 : (float)random_below(1 << 24) / 3e5F;
    lines[i] = (line){random_below(2) ? -1 : 1, (float)random_below(5)};
    composed = (line){composed.slope * lines[i].slope, composed.offset * lines[i].slope + lines[i].offset};
  }
  const outcome *whole = fold_within(SIZE_MAX, numbers, lines);
  double exact = 0;
  for (size_t i = 0; i < LENGTH; i++) {
    EXPECT(fabs(whole->exclusive[i] - 7 - exact) <= 1e-6 * (exact + 7));
    exact += numbers[i];
    EXPECT(fabs(whole->inclusive[i] - exact) <= 1e-6 * exact);
    EXPECT(i == 0 ||
           (whole->inclusive[i] >= whole->inclusive[i - 1] && whole->exclusive[i] >= whole->exclusive[i - 1]));
  }
  EXPECT(whole->sum == whole->inclusive[LENGTH - 1]);
  EXPECT(whole->composed.slope == composed.slope && whole->composed.offset == composed.offset);
  for (size_t limit = 500 << 10; limit < 1300 << 10; limit = limit * 3 / 2)
    EXPECT(memcmp((const char *)fold_within(limit, numbers, lines), (const char *)whole, sizeof *whole) == 0);
}
