#include "world.h"

int rank, ranks;

static void leave_world(void) { MPI_Finalize(); }

__attribute__((constructor)) static void enter_world(void) {
  int provided;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  atexit(leave_world);
}

static size_t weight_in(layout shape, int of_rank) {
  switch (shape) {
  case UNEVEN: return 1 + random_below(1 << random_below(10));
  case ALL_ON_FIRST: return of_rank == 0;
  case ALL_ON_LAST: return of_rank == ranks - 1;
  case EVERY_OTHER_EMPTY: return (ranks - of_rank) % 2;
  default: return 1;
  }
}

part part_in(layout shape, size_t length) {
  size_t before = 0, through = 0, total = 0;
  for (int each = 0; each < ranks; each++) {
    if (each == rank) before = total;
    total += weight_in(shape, each);
    if (each == rank) through = total;
  }
  return (part){length, length * before / total, length * through / total};
}

bool next_part(part *own, size_t *turn, size_t element_size) {
  const size_t lengths[] = {1, 7, 300, long_length(element_size)};
  end_case();
  if (*turn > LAYOUTS * (sizeof lengths / sizeof *lengths)) return false;
  const layout shape = (layout)(*turn % LAYOUTS);
  *own = part_in(shape, *turn == 0 ? 0 : lengths[(*turn - 1) / LAYOUTS]);
  note_case("rank %d, layout %d, %zu elements of %zu bytes", rank, shape, own->length, element_size);
  ++*turn;
  return true;
}

impel_range placed_part(const impel_type *type, const void *whole, part own) {
  return placed(type, (const char *)whole + own.begin * impel_type_size(type), own.end - own.begin);
}

part part_of(impel_range array) {
  const size_t length = impel_length(array);
  part own;
  MPI_Scan(&length, &own.end, 1, MPI_UINT64_T, MPI_SUM, WORLD);
  MPI_Allreduce(&length, &own.length, 1, MPI_UINT64_T, MPI_SUM, WORLD);
  own.begin = own.end - length;
  return own;
}
