// Cell i of a hundred is a polygon with i + 1 corners. A function gets a cell, and walks its edges.
// A GPU cannot follow host pointers that are stored in a device array, so the cells are segments of one array.
#include "scenario.h"

#define CELLS 100
#define TABLE_LENGTH 1000

IMPEL_STRUCT(point, { int32_t x, y; });

IMPEL_MAP(int, square, (int x), { return x * x; });

IMPEL_MAP(int, sum_of_squared_edges, (impel_span corners), {
  int squares[TABLE_LENGTH];
  for (int i = 0; i < TABLE_LENGTH; i++) squares[i] = i;
  impel_local_transform(impel_writable_span_of_array(squares, TABLE_LENGTH), square,
                        impel_span_of_array(squares, TABLE_LENGTH));

  int sum = 0;
  for (int64_t i = 0; i < corners.length; i++) {
    const point from = impel_at(point, corners, i), to = impel_at(point, corners, (i + 1) % corners.length);
    sum += squares[abs(to.x - from.x)] + squares[abs(to.y - from.y)];
  }
  return sum;
});

IMPEL_STRUCT(polygon, { const point *points; });

int main(void) {
  require_a_device();
  static point storage[CELLS][CELLS];
  point *cells[CELLS];
  polygon polygons[CELLS];
  size_t lengths[CELLS];
  for (int cell = 0; cell < CELLS; cell++) {
    polygons[cell].points = cells[cell] = storage[cell];
    lengths[cell] = (size_t)cell + 1;
    for (int corner = 0; corner <= cell; corner++) cells[cell][corner] = (point){corner, 2 * corner};
  }
  impel_range sums = impel_alloc(impel_device(0), int, CELLS);
  int *sum = impel_address(sums);

  // Mistake: handing the device the host's pointers.
  show_refusal(impel_for(i, CELLS, (sum, (point **, cells)), { sum[i] = cells[i][0].x; }), IMPEL_ERROR_PLACE);

  // Mistake: storing them in a device array. A simulated device is the CPU, which follows them unharmed. It names them
  // under IMPEL_CHECK=full.
  impel_range stored = impel_clone(impel_device(0), impel_wrap(polygon, polygons, CELLS));
  const polygon *shapes = impel_address(stored);
  const impel_status followed = impel_for(i, CELLS, (sum, (const polygon *, shapes)), {
    const point p0 = shapes[i].points[0];
    sum[i] = p0.x + p0.y;
  });
  if (followed == IMPEL_OK)
    puts("a simulated device followed the host's pointers");
  else
    show_refusal(followed, IMPEL_ERROR_ACCESS);
  impel_free(stored);

  impel_range corners, offsets;
  IMPEL_CHECK(impel_jagged(&corners, &offsets, impel_device(0), point, cells, lengths, CELLS));
  IMPEL_CHECK(impel_transform(sums, sum_of_squared_edges, impel_segments(corners, offsets)));

  int results[CELLS];
  IMPEL_CHECK(impel_copy(impel_wrap(int, results, CELLS), sums));
  for (int cell = 0; cell < CELLS; cell++)
    require(results[cell] == 5 * cell + 5 * cell * cell, "each cell's edges add up");
  printf("walked the edges of %d cells\n", CELLS);
  impel_free(offsets);
  impel_free(corners);
  impel_free(sums);
  return 0;
}
