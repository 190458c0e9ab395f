// The fastest sum on the CPU that is not exact: OpenMP threads, each with enough lanes to hide an addition's latency.
#include "spread_terms.h"

#include <numeric>

namespace {

template <class T> T sum_by_lanes(typed_array<T> terms) {
  constexpr int width = 256 / sizeof(T);
  const int whole = terms.length / width * width;
  T total = std::accumulate(terms.begin + whole, terms.end, T{0});
#pragma omp parallel reduction(+ : total)
  {
    T lanes[width] = {};
#pragma omp for schedule(static) nowait
    for (int first = 0; first < whole; first += width)
      for (int k = 0; k < width; k++) lanes[k] += terms.begin[first + k];
    total += std::accumulate(lanes, lanes + width, T{0});
  }
  return total;
}

bool run_inexact(peer_job &job) {
  return job.kind == EXACT_SUM && with_arrays<float, double>(job, [&](auto a) { job.sum = sum_by_lanes(a.in); });
}

bool run_fixed_point(peer_job &job) {
  return job.kind == EXACT_SUM && with_arrays<float, double>(job, [&](auto a) {
           __int128 total = 0;
           for (int i = 0; i < a.in.length; i++) total += to_fixed_point{}(a.in.begin[i]);
           job.sum = from_fixed_point<typename decltype(a)::type>(total);
         });
}

} // namespace

EXPORT_PEERS(nullptr, {"fixed point", guarded<run_fixed_point>}, {"inexact OpenMP", guarded<run_inexact>});
