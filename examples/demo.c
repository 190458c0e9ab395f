// Bins ten million particles into cells and finds the heaviest cell, on the best place that this machine has.
#include <impel.h>

#include <stdio.h>
#include <time.h>

#define CELLS_PER_SIDE 64

IMPEL_STRUCT(particle, { float x, y, mass; });

IMPEL_SHARED(static inline float noise(uint64_t seed) {
  seed = (seed ^ seed >> 31) * 0x9e3779b97f4a7c15U;
  seed = (seed ^ seed >> 29) * 0x9e3779b97f4a7c15U;
  return (float)(seed >> 40) / (1 << 24);
});

IMPEL_MAP(particle, make_particle, (int64_t i), {
  return (particle){(noise(5 * i) + noise(5 * i + 1)) / 2, (noise(5 * i + 2) + noise(5 * i + 3)) / 2, noise(5 * i + 4)};
});
IMPEL_MAP_WITH(bool, heavier_than, (float mass;), (particle p), { return p.mass > env.mass; });
IMPEL_MAP(uint32_t, cell_of, (particle p),
          { return (uint32_t)(p.y * CELLS_PER_SIDE) * CELLS_PER_SIDE + (uint32_t)(p.x * CELLS_PER_SIDE); });

// Prints the time since the step before, unless this round only warms up.
static void step_done(bool is_timed, const char *step) {
  static struct timespec last;
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  if (is_timed)
    printf("  %-16s %8.2f ms\n", step,
           (double)(now.tv_sec - last.tv_sec) * 1e3 + (double)(now.tv_nsec - last.tv_nsec) / 1e6);
  last = now;
}

int main(void) {
  const size_t n = 10000000;
  const impel_place place = impel_best();
  printf("%zu particles on %s\n", n, impel_place_name(place));
  impel_range particles = impel_alloc(place, particle, n);
  impel_range cells = impel_alloc(place, uint32_t, n);
  impel_range masses = impel_alloc(place, double, CELLS_PER_SIDE *CELLS_PER_SIDE);

  size_t kept = 0, occupied = 0, heaviest = 0;
  // On a GPU, the first round also compiles the kernels.
  for (int round = 0; round < 2; round++) {
    IMPEL_CHECK(impel_transform(particles, make_particle, impel_iota(n)));
    step_done(round, "generate");
    IMPEL_CHECK(impel_copy_if(particles, &kept, particles, impel_bind(heavier_than, .mass = 0.25F)));
    step_done(round, "filter");
    impel_range heavy = impel_slice(particles, 0, kept), their_cells = impel_slice(cells, 0, kept);
    IMPEL_CHECK(impel_transform(their_cells, cell_of, heavy));
    IMPEL_CHECK(impel_sort(their_cells, .values = heavy));
    step_done(round, "sort by cell");
    IMPEL_CHECK(impel_reduce_by_key(cells, masses, &occupied, their_cells, impel_field(heavy, mass)));
    IMPEL_CHECK(impel_max_element(&heaviest, impel_slice(masses, 0, occupied)));
    step_done(round, "reduce by cell");
  }
  uint32_t cell;
  double mass;
  IMPEL_CHECK(impel_get(&cell, cells, heaviest));
  IMPEL_CHECK(impel_get(&mass, masses, heaviest));
  printf("%zu kept in %zu cells; the heaviest is (%u, %u), with mass %.1f\n", kept, occupied, cell % CELLS_PER_SIDE,
         cell / CELLS_PER_SIDE, mass);

  impel_range stale = impel_slice(masses, 0, occupied);
  impel_free(masses);
  if (impel_reduce(&mass, stale) != IMPEL_OK) printf("\nA mistake, caught:\n  %s\n", impel_last_error());

  impel_free(cells, particles);
  return 0;
}
