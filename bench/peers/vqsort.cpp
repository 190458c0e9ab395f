// Highway's vectorised quicksort, on one thread.
#include "common.h"

#include <hwy/contrib/sort/vqsort.h>

#include <vector>

namespace {

template <class T> void sort(T *keys, int length) {
  static const hwy::Sorter sorter;
  sorter(keys, length, hwy::SortAscending{});
}

// vqsort is not stable, so each key carries its position, by which the values are then fetched.
void sort_pairs(arrays<uint32_t> a) {
  static std::vector<uint64_t> packed;
  packed.resize(a.out.length);
  for (int i = 0; i < a.out.length; i++) packed[i] = uint64_t{a.out.begin[i]} << 32 | i;
  sort(packed.data(), a.out.length);
  for (int i = 0; i < a.out.length; i++) {
    a.out.begin[i] = packed[i] >> 32;
    a.out2.begin[i] = a.in2.begin[static_cast<uint32_t>(packed[i])];
  }
}

bool run(peer_job &job) {
  if (job.kind == SORT_PAIRS) return with_arrays<uint32_t>(job, sort_pairs);
  return job.kind == SORT &&
         with_arrays<uint16_t, uint32_t, uint64_t, float, double>(job, [](auto a) { sort(a.out.begin, a.out.length); });
}

} // namespace

EXPORT_PEERS(nullptr, {"vqsort", guarded<run>});
