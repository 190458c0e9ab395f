// particles COUNT PICTURE.pgm: one step of a disc of particles that push their neighbours away.
// It prints how many pairs are neighbours, and draws how far the particles of each cell moved.
#include "example.h"

#include <impel.h>

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_PARTICLES = 20000000 }; // the pairs grow with its square

IMPEL_STRUCT(point, { double x, y; });
IMPEL_STRUCT(push, {
  double x, y;
  int64_t neighbours;
});

// Space is SIDE by SIDE cells, and a particle reaches as far as a cell is wide.
IMPEL_SHARED(enum {SIDE = 512, CELLS = SIDE * SIDE};);

IMPEL_MAP_WITH(point, on_spiral, (double count;), (int64_t i), {
  const double radius = 0.48 * SIDE * sqrt(((double)i + 0.5) / env.count), even = 2.399963229728653 * (double)i;
  const double angle = even + 0.35 * sin(2 * even - radius / 20);
  return (point){SIDE / 2 + radius * cos(angle), SIDE / 2 + radius * sin(angle)};
});

IMPEL_MAP(int32_t, cell_of, (point p), { return (int32_t)p.y * SIDE + (int32_t)p.x; });

// The points are sorted by cell, so the three cells of a row lie together.
IMPEL_MAP_WITH(push, push_on, (impel_span points, cell_starts;), (point p, int32_t cell), {
  push total = {.neighbours = -1}; // it meets itself
  for (int32_t middle = cell - SIDE; middle <= cell + SIDE; middle += SIDE) {
    const int64_t end = impel_at(int64_t, env.cell_starts, middle + 2);
    for (int64_t k = impel_at(int64_t, env.cell_starts, middle - 1); k < end; k++) {
      const point other = impel_at(point, env.points, k);
      const double x = p.x - other.x, y = p.y - other.y, nearness = 1 - (x * x + y * y);
      const bool is_near = nearness > 0;
      total = (push){total.x + is_near * nearness * x, total.y + is_near * nearness * y, total.neighbours + is_near};
    }
  }
  return total;
});

IMPEL_MAP(point, moved, (point p, push by), { return (point){p.x + by.x, p.y + by.y}; });
IMPEL_MAP(double, distance, (push by), { return sqrt(by.x * by.x + by.y * by.y); });
IMPEL_MAP_WITH(uint8_t, shade, (double most;), (double motion),
               { return motion > 0 ? (uint8_t)(255 * sqrt(motion / env.most)) : 0; });

// Moves the points, sums their motion by cell, and returns the number of neighbouring pairs.
static int64_t step(impel_range points, impel_range motion) {
  const impel_place place = impel_place_of(points);
  const impel_range cells = impel_clone(place, impel_map(cell_of, points));
  const impel_range cell_starts = impel_alloc(place, int64_t, CELLS + 1);
  IMPEL_CHECK(impel_sort(cells, .values = points));
  IMPEL_CHECK(impel_lower_bound(cell_starts, cells, impel_iota(CELLS + 1)));

  const impel_function push_here =
      impel_bind(push_on, .points = impel_span_of(points), .cell_starts = impel_span_of(cell_starts));
  const impel_range pushes = impel_clone(place, impel_map(push_here, points, cells));
  int64_t neighbours;
  IMPEL_CHECK(impel_transform(points, moved, points, pushes));
  IMPEL_CHECK(impel_reduce(motion, impel_map(distance, pushes), .segments = cell_starts));
  IMPEL_CHECK(impel_reduce(&neighbours, impel_field(pushes, neighbours)));
  impel_free(pushes, cell_starts, cells);
  return neighbours / 2;
}

static void draw(const char *path, impel_range motion) {
  static uint8_t pixels[CELLS];
  double most;
  IMPEL_CHECK(impel_reduce(&most, motion, .op = impel_max));
  IMPEL_CHECK(impel_copy(impel_wrap(uint8_t, pixels, CELLS), impel_map(impel_bind(shade, .most = most), motion)));
  FILE *file = fopen(path, "wb");
  if (!file || fprintf(file, "P5 %d %d 255\n", SIDE, SIDE) < 0 || fwrite(pixels, CELLS, 1, file) != 1 || fclose(file))
    quit("%s: %s", path, strerror(errno));
}

int main(int argc, char **argv) {
  if (argc != 3) quit("Usage: particles COUNT PICTURE.pgm");
  char *rest;
  const long count = strtol(argv[1], &rest, 10);
  if (*rest || count < 1 || count > MAX_PARTICLES) quit("COUNT is '%s'. Give 1 to %d.", argv[1], MAX_PARTICLES);

  const impel_range points =
      impel_clone(impel_best(), impel_map(impel_bind(on_spiral, .count = (double)count), impel_iota((size_t)count)));
  const impel_range motion = impel_alloc(impel_best(), double, CELLS);
  const double start = seconds_now();
  printf("%" PRId64 " pairs of neighbours\n", step(points, motion));
  fprintf(stderr, "%.6f s on %s\n", seconds_now() - start, impel_place_name(impel_best()));
  draw(argv[2], motion);
  impel_free(motion, points);
  return 0;
}
