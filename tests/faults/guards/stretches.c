// A thread of a loop in place proves a stretch of iterations at once. It refuses exactly what a check of each would.
#include "arrays.h"

// So many rows that each thread takes several.
enum { ROWS = 1 << 14, COLUMNS = 160, CELLS = ROWS * COLUMNS };

static impel_range ones(void) { return owned(impel_clone(place, impel_constant(1, CELLS))); }

TEST(a_loop_that_writes_through_a_pointer) {
  int *cells = impel_address(ones());
  for (int shift = -1; shift <= 1; shift++) {
    note_case("a shift of %d", shift);
    const int width = COLUMNS;
    const impel_status status =
        impel_for_2d(r, 0, ROWS, c, 0, COLUMNS, (cells, width, shift), { cells[r * width + c + shift] = 2; });
    EXPECT_EQ(status, shift == 0 ? IMPEL_OK : IMPEL_ERROR_ACCESS);
  }
}

TEST(a_loop_that_sums_backwards) {
  const int *last = (int *)impel_address(ones()) + CELLS - 1;
  for (int beyond = 0; beyond <= 1; beyond++) {
    int total = 0;
    const impel_status status = impel_for(i, CELLS + beyond, (last), impel_sum_of(total), { total += last[-i]; });
    EXPECT_EQ(status, beyond ? IMPEL_ERROR_ACCESS : IMPEL_OK);
    EXPECT(beyond || total == CELLS);
  }
}

// The proof fails for the first threads, whose iterations are all valid.
TEST(a_loop_that_steps_around_its_edge) {
  int *cells = impel_address(ones()), total = 0;
  OK(impel_for(i, CELLS, (cells), impel_sum_of(total), {
    if (i == 0) continue; // NOLINT(bugprone-terminating-continue): it ends one iteration
    total += cells[i - 1];
  }));
  EXPECT_EQ(total, CELLS - 1);
}

// A column too far is still inside the grid's memory, but for the last row.
TEST(a_loop_over_a_grid) {
  const impel_range cells = impel_shaped(ones(), ROWS, COLUMNS);
  for (int way = 0; way < 4; way++) {
    const int down = way % 2, right = way / 2;
    note_case("%d down and %d right", down, right);
    int total = 0;
    const impel_status status =
        impel_for_2d(r, 1, ROWS - 1, c, 1, COLUMNS - 1, (impel_grid_in(int, cells), down, right), impel_sum_of(total), {
          total += impel_cell(cells, r - 1, c - 1) + impel_cell(cells, r + 1 + down, c) +
                   impel_cell(cells, r, c + 1 + right);
        });
    EXPECT_EQ(status, way == 0 ? IMPEL_OK : IMPEL_ERROR_BOUNDS);
    EXPECT(way > 0 || total == 3 * (ROWS - 2) * (COLUMNS - 2));
  }
}
