// One rank sends another more than 2^31 bytes. It takes two ranks and 2.2 GB of memory for each.
#include "world.h"

TEST(a_message_passes_2_to_the_31_bytes) {
  const size_t share = ((size_t)1 << 31) / sizeof(int64_t) + 1000;
  impel_range even;
  OK(impel_mpi_rebalance(&even, impel_iota(rank == 0 ? share * (size_t)ranks : 0), WORLD, .on = place));
  bool is_intact = false;
  OK(impel_equal(&is_intact, owned(even), impel_sequence((int64_t)share * rank, 1, share)));
  EXPECT(is_intact && ranks > 1);
}
