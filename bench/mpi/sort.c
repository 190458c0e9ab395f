// mpirun -n RANKS --bind-to none impel-bench-mpi [MIB_ON_A_RANK [FEWEST_RANKS [CASE...]]]
//
// Times impel_mpi_sort on RANKS ranks of one thread, then on half as many, and so on. Beside it, in the same run, one
// process sorts the same keys with as many threads. Ranks that have nothing to do sleep.
#include <impel_mpi.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RUNS = 5, DEFAULT_MEBIBYTES = 16, NAP_NANOSECONDS = 2000000 };

IMPEL_STRUCT(record, { uint64_t key, position; });
IMPEL_LESS(by_key, (record a, record b), { return a.key < b.key; });

IMPEL_MAP(uint64_t, uniform_u64, (int64_t i), {
  uint64_t bits = ((uint64_t)i + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
  return bits ^ bits >> 32;
});
IMPEL_MAP(uint32_t, uniform_u32, (int64_t i), { return (uint32_t)impel_call(uniform_u64, i); });
// Each bit length is as likely as any other, so the small keys come up very often.
IMPEL_MAP(uint32_t, skewed_u32, (int64_t i), {
  const uint64_t bits = impel_call(uniform_u64, i);
  return (uint32_t)bits >> (bits >> 59);
});
IMPEL_MAP(record, tied_record, (int64_t i), { return (record){impel_call(uniform_u64, i) >> 44, (uint64_t)i}; });

typedef struct trial {
  const char *name;
  impel_function keys, less;
} trial;

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The first time is that of a warm-up.
static double median_of(double *times) {
  qsort(times + 1, RUNS, sizeof *times, compare_times);
  return times[1 + RUNS / 2];
}

// MPI's own barrier spins, which would take cores from the threads being timed.
static void sleep_until_all_arrive(MPI_Comm comm) {
  MPI_Request barrier;
  MPI_Ibarrier(comm, &barrier);
  for (int has_passed = 0; MPI_Test(&barrier, &has_passed, MPI_STATUS_IGNORE), !has_passed;)
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
}

static double time_threads(const trial *each, impel_range sorted, impel_range keys, int threads) {
  double times[RUNS + 1];
  for (int run = 0; run <= RUNS; run++) {
    IMPEL_CHECK(impel_copy(sorted, keys, .threads = threads));
    const double start = MPI_Wtime();
    IMPEL_CHECK(impel_sort(sorted, .less = each->less, .threads = threads));
    times[run] = MPI_Wtime() - start;
  }
  return median_of(times);
}

// A run lasts from a barrier until the slowest rank returns.
static double time_ranks(const trial *each, impel_range *sorted, impel_range part, MPI_Comm comm) {
  double times[RUNS + 1];
  for (int run = 0; run <= RUNS; run++) {
    if (run > 0) impel_free(*sorted);
    MPI_Barrier(comm);
    const double start = MPI_Wtime();
    IMPEL_CHECK(impel_mpi_sort(sorted, part, comm, .less = each->less, .threads = 1));
    times[run] = MPI_Wtime() - start;
  }
  MPI_Allreduce(MPI_IN_PLACE, times, RUNS + 1, MPI_DOUBLE, MPI_MAX, comm);
  return median_of(times);
}

// Changes with any word of the array, and with its position in the whole.
static uint64_t checksum(impel_range array, size_t first) {
  const size_t words = impel_type_size(impel_element_type(array)) / sizeof(uint32_t);
  const uint32_t *data = impel_address(array);
  uint64_t sum = 0;
  for (size_t i = 0, end = impel_length(array) * words; i < end; i++)
    sum += data[i] * (impel_call(uniform_u64, (int64_t)(first * words + i)) | 1);
  return sum;
}

static void measure(const trial *each, size_t bytes, MPI_Comm comm) {
  const size_t length = bytes / impel_type_size(impel_result_type(each->keys));
  int rank, ranks;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  const impel_range keys = impel_map(each->keys, impel_iota(length * (size_t)ranks));
  const impel_range part = impel_alloc_like(keys, length);
  IMPEL_CHECK(impel_copy(part, impel_slice(keys, length * (size_t)rank, length * (size_t)(rank + 1)), .threads = 1));
  impel_range sorted;
  const double ranks_time = time_ranks(each, &sorted, part, comm);

  size_t held = impel_length(sorted), end, most_held;
  MPI_Scan(&held, &end, 1, MPI_UINT64_T, MPI_SUM, comm);
  MPI_Allreduce(&held, &most_held, 1, MPI_UINT64_T, MPI_MAX, comm);
  uint64_t sum = checksum(sorted, end - held);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, comm);
  impel_free(part);
  impel_free(sorted);
  if (rank != 0) return;

  const impel_range whole = impel_alloc_like(keys, impel_length(keys));
  const double threads_time = time_threads(each, whole, keys, ranks);
  if (checksum(whole, 0) != sum) {
    fprintf(stderr, "%s: the two sorts differ.\n", each->name);
    MPI_Abort(comm, EXIT_FAILURE);
  }
  impel_free(whole);
  printf("| `%s` | %d | %.1f ms | %.1f ms | %.2f | %.3f |\n", each->name, ranks, ranks_time * 1e3, threads_time * 1e3,
         ranks_time / threads_time, (double)most_held / (double)length);
  fflush(stdout);
}

static bool is_chosen(const trial *each, int count, char **names) {
  for (int i = 0; i < count; i++)
    if (strcmp(each->name, names[i]) == 0) return true;
  return count <= 0;
}

int main(int argc, char **argv) {
  int provided, rank, all_ranks;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &all_ranks);
  const long mebibytes = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_MEBIBYTES;
  const long fewest_ranks = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
  if (mebibytes < 1 || mebibytes > INT32_MAX || fewest_ranks < 1) {
    fputs("Usage: impel-bench-mpi [MIB_ON_A_RANK [FEWEST_RANKS [CASE...]]]\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  const trial trials[] = {{"u32", .keys = uniform_u32},
                          {"u32_skewed", .keys = skewed_u32},
                          {"u64", .keys = uniform_u64},
                          {"struct16", tied_record, by_key}};
  if (rank == 0) puts("| Keys | Ranks | MPI | Threads | Ratio | Largest part / mean |\n|---|---|---|---|---|---|");
  for (int ranks = all_ranks; ranks >= fewest_ranks; ranks /= 2) {
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, rank < ranks, rank, &comm);
    for (const trial *each = trials; each < trials + sizeof trials / sizeof *trials; each++) {
      if (rank < ranks && is_chosen(each, argc - 3, argv + 3)) measure(each, (size_t)mebibytes << 20, comm);
      sleep_until_all_arrive(MPI_COMM_WORLD);
    }
    MPI_Comm_free(&comm);
  }
  MPI_Finalize();
}
