// Messages of many pieces.
#include "world.h"

IMPEL_MAP(uint32_t, scrambled, (int64_t i), { return (uint32_t)((uint64_t)i * 0x9e3779b97f4a7c15U >> 32); });

// Each call here moves more than the 4 MiB of a piece between two ranks.
TEST(long_messages_go_in_pieces) {
  const part own = part_in(ALL_ON_LAST, 1100000 * (size_t)ranks);
  const impel_range whole = impel_map(scrambled, impel_iota(own.length));
  impel_range even;
  OK(impel_mpi_rebalance(&even, impel_slice(whole, own.begin, own.end), WORLD, .on = place));
  const part after = part_of(owned(even));
  EXPECT_ELEMENTS(even, fetched(impel_slice(whole, after.begin, after.end)), impel_length(even));

  enum { MANY = 550000 };
  const impel_range out = owned(impel_alloc(place, int64_t, MANY));
  OK(impel_mpi_top_k(out, impel_sequence(rank, ranks, MANY), WORLD, .on = place));
  EXPECT_ELEMENTS(out, fetched(impel_sequence(MANY * ranks - 1, -1, MANY)), MANY);
  OK(impel_mpi_histogram(out, impel_iota(MANY), 0, MANY, WORLD, .on = place));
  EXPECT_ELEMENTS(out, fetched(impel_constant((int64_t)ranks, MANY)), MANY);
}

// It takes two ranks or more, and 2.2 GB of memory for each.
TEST(a_message_passes_2_to_the_31_bytes) {
  const size_t share = ((size_t)1 << 31) / sizeof(int64_t) + 1000;
  impel_range even;
  OK(impel_mpi_rebalance(&even, impel_iota(rank == 0 ? share * (size_t)ranks : 0), WORLD, .on = place));
  bool is_intact = false;
  OK(impel_equal(&is_intact, owned(even), impel_sequence((int64_t)share * rank, 1, share)));
  EXPECT(is_intact && ranks > 1);
}
