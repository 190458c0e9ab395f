// Loops in place with products that a compiler may want to fuse. They are built in several ways.
#include "check.h"
#include "products.h"

#include "translator/units.h"

#include <math.h>
#include <unistd.h>

enum { LENGTH = 1000 };

// Whether the library keeps the latest loop that it has read from being vectorised.
static bool latest_loop_may_fuse(void) {
  uint32_t id = 1;
  while (user_function_at(id + 1)) id++;
  return user_function_at(id)->may_fuse;
}

TEST(a_loop_rounds_each_product) {
  float *x = HOST(float, LENGTH), *y = HOST(float, LENGTH), *z = HOST(float, LENGTH);
  for (int i = 0; i < LENGTH; i++) x[i] = 1 + 0x1p-20F, y[i] = z[i] = 1 + 0x1p-19F;
  OK(impel_for(i, LENGTH, (x, y, z), {
    y[i] -= x[i] * x[i];
    z[i] = x[i] * x[i] - z[i];
  }));
  EXPECT(!latest_loop_may_fuse());
  for (int i = 0; i < LENGTH; i++) EXPECT(y[i] == 0 && z[i] == 0);
  const impel_range from = impel_wrap(float, x, LENGTH), to = impel_wrap(float, y, LENGTH);
  OK(impel_for(i, LENGTH, (impel_grid_in(float, from), impel_grid_inout(float, to), z), {
    const float square = impel_cell(from, i) * impel_cell(from, i);
    impel_cell(to, i) = square - (1 + 0x1p-19F);
    z[i] = square;
  }));
  EXPECT(!latest_loop_may_fuse());
  for (int i = 0; i < LENGTH; i++) EXPECT(y[i] == 0);
}

static void expect_real(double *out) {
  EXPECT(latest_loop_may_fuse());
  for (int i = 0; i < LENGTH; i++) EXPECT_EQ(out[2 * i + 1], 0);
  for (int i = 0; i < LENGTH; i++) out[2 * i + 1] = 1;
}

TEST(a_loop_rounds_complex_products) {
  double *a = HOST(double, 2 * LENGTH), *b = HOST(double, 2 * LENGTH), *out = HOST(double, 2 * LENGTH);
  for (int i = 0; i < LENGTH; i++) a[2 * i] = b[2 * i] = i / 7., a[2 * i + 1] = i / 11., b[2 * i + 1] = -i / 11.;
  OK(impel_for(i, LENGTH, (a, b, out), {
    const double re = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
    const double im = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
    out[2 * i] = re;
    out[2 * i + 1] = im;
  }));
  expect_real(out);
  complex_double *x = (void *)a, *y = (void *)b, *z = (void *)out;
  OK(impel_for(row, 10, ((complex_double *, x), (complex_double *, y), (complex_double *, z)), {
    for (int64_t i = row * 100; i < row * 100 + 100; i++)
      z[i] = (complex_double){x[i].re * y[i].re - x[i].im * y[i].im, x[i].re * y[i].im + x[i].im * y[i].re};
  }));
  expect_real(out);
}

// No other loop here divides.
TEST(a_sweep_with_a_residual_is_still_vectorised) {
#if !defined(__x86_64__) || defined(__clang__)
  SKIP_IF(true, "it looks for GCC's code for x86-64");
#endif
  float *old = HOST(float, LENGTH), *new = HOST(float, LENGTH), change = 0;
  const int w = 10 + (int)random_below(10);
  old[w + 1] = 3;
  OK(impel_for_2d(r, 1, w - 1, c, 1, w - 1, (old, new, w), impel_max_of(change), {
    const int64_t at = r * w + c;
    const float mean = (old[at - 1] + old[at + 1] + old[at - w]) / 3;
    change = fmaxf(change, fabsf(mean - old[at]));
    new[at] = mean;
  }));
  EXPECT(change == 3 && !latest_loop_may_fuse());
  char command[256];
  snprintf(command, sizeof command,
           "objdump -d /proc/%d/exe | sed -n '/<impel_vector_tiles.*>:/,/^$/p' | grep -q divps", (int)getpid());
  EXPECT_EQ(system(command), 0);
}
