// heat SIDE PICTURE.pgm: heat flows from three hot pipes through a square plate with a cold rim, until it settles.
#include "example.h"

#include <impel.h>

#include <math.h>

IMPEL_SHARED(static inline bool is_in_pipe(float x, float y) {
  static const float pipes[][3] = {{0.3F, 0.3F, 0.08F}, {0.72F, 0.45F, 0.05F}, {0.42F, 0.75F, 0.03F}};
  for (int k = 0; k < 3; k++) {
    const float dx = x - pipes[k][0], dy = y - pipes[k][1];
    if (dx * dx + dy * dy < pipes[k][2] * pipes[k][2]) return true;
  }
  return false;
});

// One Jacobi sweep. It returns the largest change.
static float sweep(float *next, const float *now, const float *source, int side) {
  float change = 0;
  IMPEL_CHECK(impel_for_2d(r, 1, side - 1, c, 1, side - 1, (next, now, source, side), impel_max_of(change), {
    const int64_t at = r * side + c;
    next[at] = fmaxf(source[at], (now[at - 1] + now[at + 1] + now[at - side] + now[at + side]) / 4);
    change = fmaxf(change, fabsf(next[at] - now[at]));
  }));
  return change;
}

// Every second band of temperature is darker, which draws the isotherms.
static void write_picture(const char *path, const float *heat, int side, impel_place place) {
  const size_t cells = (size_t)side * (size_t)side;
  uint8_t *pixels = malloc(cells);
  IMPEL_CHECK(impel_for(i, cells, (heat, impel_inout(pixels, cells)), (.on = place),
                        { pixels[i] = (uint8_t)(30 + 225 * heat[i] - (int)(16 * heat[i]) % 2 * 30); }));
  FILE *file = fopen(path, "wb");
  if (!file || fprintf(file, "P5 %d %d 255\n", side, side) < 0 || fwrite(pixels, 1, cells, file) != cells ||
      fclose(file) != 0)
    quit("Cannot write %s.", path);
  free(pixels);
}

int main(int argc, char **argv) {
  char *end = NULL;
  const long wanted = argc == 3 ? strtol(argv[1], &end, 10) : 0;
  if (wanted < 3 || wanted > 30000 || *end) quit("Usage: heat SIDE PICTURE.pgm, with a side from 3 to 30000");
  const int side = (int)wanted, cells = side * side;
  const impel_place place = impel_best();
  const impel_range plates = impel_alloc(place, float, 3 * (size_t)cells);
  IMPEL_CHECK(impel_fill(plates, 0));
  float *source = impel_address(plates), *now = source + cells, *next = now + cells;
  IMPEL_CHECK(impel_for_2d(r, 0, side, c, 0, side, (source, side),
                           { source[r * side + c] = is_in_pipe((float)c / (float)side, (float)r / (float)side); }));

  const double start = seconds_now();
  int sweeps = 0;
  for (float change = 1; change > 1e-5F; sweeps++) {
    change = sweep(next, now, source, side);
    float *const older = now;
    now = next;
    next = older;
  }
  fprintf(stderr, "%.6f s on %s\n", seconds_now() - start, impel_place_name(place));
  printf("settled after %d sweeps\n", sweeps);
  write_picture(argv[2], now, side, place);
  impel_free(plates);
  return 0;
}
