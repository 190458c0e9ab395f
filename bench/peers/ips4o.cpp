// The parallel sample sort IPS4o: as it comes, and with vqsort for its buckets, which is faster on numbers.
#include "common.h"

#include <hwy/contrib/sort/vqsort.h>
#include <ips4o.hpp>

#include <vector>

namespace {

// The order's type selects the specialisations below.
struct less_by_vqsort : std::less<> {};

// Buckets go to vqsort once they fit in the second cache.
using long_leaves = ips4o::Config<true, 1 << 16>;

template <class T> void vqsort(T *begin, T *end) {
  thread_local const hwy::Sorter sorter;
  sorter(begin, end - begin, hwy::SortAscending{});
}

} // namespace

// IPS4o passes its order in three ways.
#define LEAF(T, Order)                                                                                               \
  template <> void ips4o::detail::baseCaseSort<T *, Order>(T * begin, T * end, std::add_rvalue_reference_t<Order>) { \
    vqsort(begin, end);                                                                                              \
  }
#define LEAVES_BY_VQSORT(T) LEAF(T, less_by_vqsort) LEAF(T, less_by_vqsort &) LEAF(T, const less_by_vqsort &)

LEAVES_BY_VQSORT(uint32_t)
LEAVES_BY_VQSORT(uint64_t)
LEAVES_BY_VQSORT(float)
LEAVES_BY_VQSORT(double)

namespace {

// IPS4o is not stable, so each key carries its position, by which the values are then fetched.
template <class Config, class Less> void sort_pairs(arrays<uint32_t> a) {
  static std::vector<uint64_t> kept;
  kept.resize(a.out.length);
  uint64_t *const packed = kept.data();
#pragma omp parallel for
  for (int i = 0; i < a.out.length; i++) packed[i] = uint64_t{a.out.begin[i]} << 32 | i;
  ips4o::parallel::sort<Config>(packed, packed + a.out.length, Less{}, omp_get_max_threads());
#pragma omp parallel for
  for (int i = 0; i < a.out.length; i++) {
    a.out.begin[i] = packed[i] >> 32;
    a.out2.begin[i] = a.in2.begin[static_cast<uint32_t>(packed[i])];
  }
}

template <class Config, class Less> bool run(peer_job &job) {
  if (job.kind == SORT_PAIRS) return with_arrays<uint32_t>(job, sort_pairs<Config, Less>);
  return job.kind == SORT && with_arrays<uint32_t, uint64_t, float, double>(job, [](auto a) {
           ips4o::parallel::sort<Config>(a.out.begin, a.out.end, Less{}, omp_get_max_threads());
         });
}

} // namespace

EXPORT_PEERS(nullptr, {"IPS4o + vqsort", guarded<run<long_leaves, less_by_vqsort>>},
             {"IPS4o", guarded<run<ips4o::Config<>, std::less<>>>});
