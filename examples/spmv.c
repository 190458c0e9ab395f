// spmv MATRIX.mtx: prints the product of a sparse matrix and the vector 1, 1/2, 1/3, ...
// Each row is a segment. The work is shared out by entries, so a few very long rows do no harm.
#define _POSIX_C_SOURCE 200809L
#include "matrix_market.h"

IMPEL_MAP(double, harmonic, (int64_t i), { return 1 / (double)(i + 1); });

int main(int argc, char **argv) {
  if (argc != 2) quit("Usage: spmv MATRIX.mtx");
  const matrix a = read_matrix(argv[1]);
  const impel_place place = impel_best();

  // Compressed rows: the entries in order of row, and where each row starts.
  const impel_range entries = impel_clone(place, a.entries), row_starts = impel_alloc(place, int64_t, a.rows + 1);
  IMPEL_CHECK(impel_sort(entries));
  IMPEL_CHECK(impel_lower_bound(row_starts, impel_field(entries, row), impel_iota(a.rows + 1)));
  const impel_range columns = impel_clone(place, impel_field(entries, column));
  const impel_range values = impel_clone(place, impel_field(entries, value));

  const impel_range x = impel_clone(place, impel_map(harmonic, impel_iota(a.columns)));
  const impel_range y = impel_alloc(place, double, a.rows);
  double seconds = 0;
  for (int round = 0; round < 2; round++) { // a GPU compiles in the first
    const double start = seconds_now();
    IMPEL_CHECK(impel_reduce(y, impel_map(impel_times, values, impel_permute(x, columns)), .segments = row_starts));
    seconds = seconds_now() - start;
  }
  IMPEL_CHECK(impel_print(stdout, y));
  fprintf(stderr, "%.6f s on %s\n", seconds, impel_place_name(place));

  impel_free(a.entries, entries, row_starts, columns, values, x, y);
  return 0;
}
