// A program written against release 0.2, for grouping on two ranks. It must keep working, so never edit it.
#include <impel_mpi.h>

#include <stdlib.h>

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define INTS(...) impel_wrap(int, ((int[]){__VA_ARGS__}), sizeof((int[]){__VA_ARGS__}) / sizeof(int))

static bool holds(impel_range range, impel_range wanted) {
  bool same;
  IMPEL_CHECK(impel_equal(&same, range, wanted));
  return same;
}

int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  impel_range keys, totals;
  IMPEL_CHECK(impel_mpi_reduce_by_unsorted_key(&keys, &totals, INTS(7, rank), INTS(10, 3), MPI_COMM_WORLD));
  EXPECT(holds(keys, INTS(0, 1, 7)) && holds(totals, INTS(3, 3, 20)));
  impel_free(keys, totals);
  MPI_Finalize();
  return 0;
}
