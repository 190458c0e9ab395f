// The same as release_0_1.c for libimpel_mpi, on two ranks. It must keep working, so never edit it.
#include <impel_mpi.h>

int main(int argc, char **argv) {
  int provided, sum, out[2], right = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int mine[] = {3, 1}, edges[] = {0, 4, 8};
  const impel_range in = impel_wrap(int, mine, 2), two = impel_wrap(int, out, 2);
  impel_range part;

  IMPEL_CHECK(impel_mpi_reduce(&sum, in, MPI_COMM_WORLD));
  right += sum == 8;
  IMPEL_CHECK(impel_mpi_inclusive_scan(two, in, MPI_COMM_WORLD));
  right += out[0] % 4 == 3;
  IMPEL_CHECK(impel_mpi_exclusive_scan(two, in, MPI_COMM_WORLD));
  right += out[1] % 4 == 3;
  IMPEL_CHECK(impel_mpi_histogram(two, in, 0, 4, MPI_COMM_WORLD));
  right += out[0] == 2;
  IMPEL_CHECK(impel_mpi_histogram_by_edges(two, in, impel_wrap(int, edges, 3), MPI_COMM_WORLD));
  right += out[0] == 4;
  IMPEL_CHECK(impel_mpi_top_k(two, in, MPI_COMM_WORLD));
  right += out[1] == 3;
  IMPEL_CHECK(impel_mpi_rebalance(&part, in, MPI_COMM_WORLD));
  right += impel_length(part) == 2;
  impel_free(part);
  IMPEL_CHECK(impel_mpi_sort(&part, in, MPI_COMM_WORLD));
  IMPEL_CHECK(impel_copy(two, part));
  right += out[0] == out[1];
  impel_free(part);
  MPI_Finalize();
  return right != 8;
}
