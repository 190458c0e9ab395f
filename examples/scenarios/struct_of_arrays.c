// z = x + y, by a loop that reaches the arrays through a struct. Usage: struct_of_arrays [LENGTH]
#include "scenario.h"

IMPEL_STRUCT(vectors, { double *x, *y, *z; });

static void fill(vectors all, size_t n) {
  for (size_t i = 0; i < n; i++) {
    all.x[i] = (double)i;
    all.y[i] = 0.5;
    all.z[i] = -1;
  }
}

static void check(vectors all, size_t n) {
  for (size_t i = 0; i < n; i++) require(all.z[i] == (double)i + 0.5, "z is x + y");
}

static void in_managed_memory(size_t n) {
  impel_range memory = impel_alloc(impel_managed(0), double, 3 * n);
  double *start;
  IMPEL_CHECK(impel_host_pointer(&start, memory));
  const vectors all = {start, start + n, start + 2 * n};
  fill(all, n);

  // Mistake: the arrays are within the device's reach, but the struct is not.
  const vectors *p = &all;
  show_refusal(impel_for(i, n, ((const vectors *, p)), (.on = impel_device(0)), { p->z[i] = p->x[i] + p->y[i]; }),
               IMPEL_ERROR_PLACE);

  IMPEL_CHECK(impel_for(i, n, ((vectors, all)), { all.z[i] = all.x[i] + all.y[i]; }));
  check(all, n);
  impel_free(memory);
}

static void in_malloc_memory(size_t n) {
  double *x = malloc(3 * n * sizeof *x);
  require(x != NULL, "there is enough memory");
  double *y = x + n, *z = y + n;
  fill((vectors){x, y, z}, n);
  IMPEL_CHECK(impel_for(i, n, (impel_in(x, n), impel_in(y, n), impel_inout(z, n)), (.on = impel_device(0)),
                        { z[i] = x[i] + y[i]; }));
  check((vectors){x, y, z}, n);
  free(x);
}

int main(int argc, char **argv) {
  require_a_device();
  const size_t n = argc > 1 ? strtoul(argv[1], NULL, 10) : 100000000;
  require(n > 0 && n <= SIZE_MAX / 32, "the length is a positive number");
  in_managed_memory(n);
  in_malloc_memory(n);
  printf("added %zu pairs, twice\n", n);
  return 0;
}
