// Thrust on whichever system THRUST_DEVICE_SYSTEM names, called as its manual shows.
#pragma once

#include "common.h"

#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/merge.h>
#include <thrust/mismatch.h>
#include <thrust/partition.h>
#include <thrust/random.h>
#include <thrust/reduce.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/shuffle.h>
#include <thrust/sort.h>
#include <thrust/swap.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#ifndef THRUST_POLICY
#define THRUST_POLICY thrust::device
#endif

namespace {

const auto device = THRUST_POLICY;

// Working memory, which is kept from run to run.
template <class T, int Slot = 0> T *scratch(int length) {
  static auto &kept = *new thrust::device_vector<T>; // Never destroyed: CUDA may be gone by then.
  kept.resize(length);
  return thrust::raw_pointer_cast(kept.data());
}

// For the calls that Thrust can only make by sorting.
template <class T> T *copy_of(typed_array<T> array) {
  T *data = scratch<T>(array.length);
  thrust::copy(device, array.begin, array.end, data);
  return data;
}

uint32_t last_of(const uint32_t *array, int length) { return *thrust::device_pointer_cast(array + length - 1); }

struct advance_state {
  ON_BOTH void operator()(uint32_t &state) const { state = state * 1664525U + 1013904223U; }
};

struct matched_position {
  const uint32_t *ends, *upper;
  ON_BOTH uint32_t operator()(uint32_t source, uint32_t pair) const { return upper[source] - (ends[source] - pair); }
};

struct continues_segment {
  ON_BOTH bool operator()(uint8_t, uint8_t is_head) const { return !is_head; }
};

const thrust::counting_iterator<uint32_t> counting(0);

// Element i gives sizes[i] outputs. Writes where those end and each output's source, and returns their number.
int expand(uint32_t *sources, uint32_t *ends, const uint32_t *sizes, int length) {
  thrust::inclusive_scan(device, sizes, sizes + length, ends);
  const int total = static_cast<int>(last_of(ends, length));
  thrust::upper_bound(device, ends, ends + length, counting, counting + total, sources);
  return total;
}

int join(const arrays<uint32_t> &u) {
  const int n = u.in.length;
  uint32_t *const ends = scratch<uint32_t, 0>(n), *const upper = scratch<uint32_t, 1>(n);
  thrust::lower_bound(device, u.in2.begin, u.in2.end, u.in.begin, u.in.end, ends);
  thrust::upper_bound(device, u.in2.begin, u.in2.end, u.in.begin, u.in.end, upper);
  thrust::transform(device, upper, upper + n, ends, ends, cuda::std::minus<uint32_t>{});
  const int pairs = expand(u.out.begin, ends, ends, n);
  thrust::transform(device, u.out.begin, u.out.begin + pairs, counting, u.out2.begin, matched_position{ends, upper});
  return pairs;
}

int run_length_decode(const arrays<uint32_t> &u) {
  const int total = expand(u.out.begin, scratch<uint32_t>(u.in.length), u.in2.begin, u.in.length);
  thrust::gather(device, u.out.begin, u.out.begin + total, u.in.begin, u.out.begin);
  return total;
}

void histogram_by_edges(const arrays<uint32_t> &u) {
  uint32_t *const sorted = copy_of(u.in), *const below = scratch<uint32_t, 1>(u.in2.length);
  thrust::sort(device, sorted, sorted + u.in.length);
  thrust::lower_bound(device, sorted, sorted + u.in.length, u.in2.begin, u.in2.end, below);
  thrust::transform(device, below + 1, below + u.in2.length, below, u.out.begin, cuda::std::minus<uint32_t>{});
}

void segmented_scan(const arrays<uint32_t> &u) {
  uint8_t *const heads = scratch<uint8_t>(u.in.length + 1);
  const auto ones = thrust::make_constant_iterator<uint8_t>(1);
  thrust::fill_n(device, heads, u.in.length, 0);
  thrust::scatter(device, ones, ones + u.in2.length, u.in2.begin, heads);
  thrust::inclusive_scan_by_key(device, heads, heads + u.in.length, u.in.begin, u.out.begin, continues_segment{});
}

bool run_family(peer_job &job) {
  const arrays<uint32_t> u(job);
  uint32_t *const in = u.in.begin, *const end = u.in.end, *const out = u.out.begin;
  const auto value = static_cast<uint32_t>(job.parameter);
  const int n = u.in.length;
  switch (job.kind) {
  case FILL: thrust::fill(device, out, u.out.end, value); break;
  case SEQUENCE: thrust::sequence(device, out, u.out.end); break;
  case GATHER: thrust::gather(device, u.in2.begin, u.in2.end, in, out); break;
  case SCATTER: thrust::scatter(device, in, end, u.in2.begin, out); break;
  case REVERSE: thrust::reverse(device, out, u.out.end); break;
  case ROTATE: {
    uint32_t *const copy = copy_of(u.out);
    thrust::copy(device, copy, copy + n / 3, thrust::copy(device, copy + n / 3, copy + n, out));
    break;
  }
  case SWAP: thrust::swap_ranges(device, out, u.out.end, u.out2.begin); break;
  case SHUFFLE: thrust::shuffle_copy(device, in, end, out, thrust::default_random_engine(value)); break;
  case REPLACE_IF: thrust::replace_if(device, out, u.out.end, low_byte_under(job), 0U); break;
  case ADJACENT_DIFFERENCE: thrust::adjacent_difference(device, in, end, out); break;
  case COUNT_IF: job.count = thrust::count_if(device, in, end, low_byte_under(job)); break;
  case MINMAX: {
    const auto found = thrust::minmax_element(device, in, end);
    job.count = (found.first - in) * n + (found.second - in);
    break;
  }
  case FIND: job.count = thrust::find(device, in, end, static_cast<uint32_t>(n / 2)) - in; break;
  case MISMATCH: job.count = thrust::mismatch(device, in, end, u.in2.begin).first - in; break;
  case IS_SORTED: job.count = thrust::is_sorted_until(device, in, end) - in; break;
  case EXCLUSIVE_SCAN: thrust::exclusive_scan(device, in, end, out); break;
  case UNIQUE: job.count = thrust::unique_copy(device, in, end, out) - out; break;
  case PARTITION: job.count = thrust::stable_partition(device, out, u.out.end, low_byte_under(job)) - out; break;
  case RUN_LENGTH_ENCODE:
    job.count =
        thrust::reduce_by_key(device, in, end, thrust::make_constant_iterator(1U), out, u.out2.begin).first - out;
    break;
  case REDUCE_BY_UNSORTED_KEY: {
    uint32_t *const keys = copy_of(u.in);
    const arrays<uint32_t, float> keyed(job);
    float *const values = copy_of(keyed.in2);
    // Moved as words, the values share the code of the other sorts of pairs.
    thrust::stable_sort_by_key(device, keys, keys + n, reinterpret_cast<uint32_t *>(values));
    job.count = thrust::reduce_by_key(device, keys, keys + n, values, out, keyed.out2.begin).first - out;
    break;
  }
  case SET_INTERSECTION:
    job.count = thrust::set_intersection(device, in, end, u.in2.begin, u.in2.end, out) - out;
    break;
  case SET_DIFFERENCE: job.count = thrust::set_difference(device, in, end, u.in2.begin, u.in2.end, out) - out; break;
  case ARGSORT: {
    if (job.type != U32) return false;
    uint32_t *const keys = copy_of(u.in);
    thrust::sequence(device, out, u.out.end);
    thrust::stable_sort_by_key(device, keys, keys + n, out);
    break;
  }
  case PARTIAL_SORT:
  case NTH_ELEMENT: thrust::sort(device, out, u.out.end); break;
  case FOR_EACH: thrust::for_each(device, out, u.out.end, advance_state{}); break;
  case JOIN: job.count = join(u); break;
  case INCLUDES: {
    const auto nowhere = thrust::make_discard_iterator();
    job.count = thrust::set_difference(device, u.in2.begin, u.in2.end, in, end, nowhere) == nowhere;
    break;
  }
  case RUN_LENGTH_DECODE: job.count = run_length_decode(u); break;
  case HISTOGRAM_BY_EDGES: histogram_by_edges(u); break;
  case UPPER_BOUND: thrust::upper_bound(device, in, end, u.in2.begin, u.in2.end, out); break;
  case SORT_ZIP: {
    const auto rows = thrust::make_zip_iterator(out, u.out2.begin);
    thrust::stable_sort(device, rows, rows + n);
    break;
  }
  case SEGMENTED_SCAN: segmented_scan(u); break;
  default: return false;
  }
  return true;
}

template <class T> void scan(arrays<T> a) {
  // Thrust picks its tuning by the operator's type.
  using sum = std::conditional_t<std::is_arithmetic_v<T>, cuda::std::plus<T>, add>;
  thrust::inclusive_scan(device, a.in.begin, a.in.end, a.out.begin, sum{});
}

bool run_job(peer_job &job) {
  const arrays<double> d(job);
  const arrays<float> f(job);
  const arrays<uint32_t> u(job);
  switch (job.kind) {
  case TRANSFORM:
    thrust::transform(device, d.in.begin, d.in.end, d.in2.begin, d.out.begin, cuda::std::plus<double>{});
    break;
  case REDUCE: job.sum = thrust::reduce(device, f.in.begin, f.in.end); break;
  case DOT: job.sum = thrust::inner_product(device, f.in.begin, f.in.end, f.in2.begin, 0.0F); break;
  case ARGMAX: job.count = thrust::max_element(device, f.in.begin, f.in.end) - f.in.begin; break;
  case SCAN: return with_scanned(job, [](auto a) { scan(a); });
  case COPY_IF:
    return with_filtered(job, [&](auto a) {
      job.count = thrust::copy_if(device, a.in.begin, a.in.end, a.out.begin, low_byte_under(job)) - a.out.begin;
    });
  case REDUCE_BY_KEY:
    job.count =
        thrust::reduce_by_key(device, u.in.begin, u.in.end, f.in2.begin, u.out.begin, f.out2.begin).first - u.out.begin;
    break;
  case SCAN_BY_KEY: thrust::inclusive_scan_by_key(device, u.in.begin, u.in.end, f.in2.begin, f.out.begin); break;
  case SORT:
    return with_numbers(job, [](auto a) { thrust::sort(device, a.out.begin, a.out.end); }) ||
           with_records(job, [](auto a) { thrust::stable_sort(device, a.out.begin, a.out.end, by_key{}); });
  case SORT_PAIRS:
    if (job.type != U32) return false;
    thrust::stable_sort_by_key(device, u.out.begin, u.out.end, u.out2.begin);
    break;
  case TOP_K: {
    float *const copy = copy_of(f.in);
    thrust::sort(device, copy, copy + f.in.length, cuda::std::greater<float>{});
    job.out[0].data = copy;
    break;
  }
  case MERGE: thrust::merge(device, u.in.begin, u.in.end, u.in2.begin, u.in2.end, u.out.begin); break;
  case SET_UNION:
    job.count = thrust::set_union(device, u.in.begin, u.in.end, u.in2.begin, u.in2.end, u.out.begin) - u.out.begin;
    break;
  case LOWER_BOUND: thrust::lower_bound(device, u.in.begin, u.in.end, u.in2.begin, u.in2.end, u.out.begin); break;
  default: return run_family(job);
  }
  return true;
}

} // namespace
