// align A.fasta B.fasta: the score of the best global alignment, with 1 for a match, 0 for a mismatch and -1 for a gap.
//
// The table holds each score plus its row and column. Then gaps cost nothing, a cell is the largest of its left
// neighbour and the moves from the row above, and so a row is one scan.
#define _POSIX_C_SOURCE 200809L
#include "fasta.h"

#include <unistd.h>

IMPEL_MAP_WITH(int32_t, from_row_above, (char base;), (int32_t diagonal, int32_t above, char other_base), {
  const int32_t paired = diagonal + 2 + (env.base == other_base);
  return paired > above ? paired : above;
});

static void show_progress(size_t row, size_t rows) {
  if (row * 100 / rows == (row - 1) * 100 / rows || !isatty(STDERR_FILENO)) return;
  fprintf(stderr, row < rows ? "\r%zu%%" : "\r   \r", row * 100 / rows);
}

int main(int argc, char **argv) {
  if (argc != 3) quit("Usage: align A.fasta B.fasta");
  const impel_range down = read_fasta(argv[1], impel_host()), across = read_fasta(argv[2], impel_best());
  const size_t rows = impel_length(down), columns = impel_length(across);
  const char *bases;
  IMPEL_CHECK(impel_host_pointer(&bases, down));

  const impel_range table[] = {impel_clone(impel_best(), impel_constant(0, columns + 1)),
                               impel_clone(impel_best(), impel_constant(0, columns + 1))};
  for (size_t row = 1; row <= rows; row++) {
    const impel_range above = table[(row - 1) % 2];
    const impel_range moves = impel_map(impel_bind(from_row_above, .base = bases[row - 1]),
                                        impel_slice(above, 0, columns), impel_slice(above, 1, columns + 1), across);
    IMPEL_CHECK(impel_inclusive_scan(impel_slice(table[row % 2], 1, columns + 1), moves, .op = impel_max));
    show_progress(row, rows);
  }

  long corner;
  IMPEL_CHECK(impel_get(&corner, table[rows % 2], columns));
  printf("%ld\n", corner - (long)(rows + columns));
  impel_free(table[0], table[1], across, down);
  return 0;
}
