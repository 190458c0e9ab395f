// Plain loops on one thread, with no branch that depends on random data. Floats are added in order, as doubles.
#include "standard_jobs.h"

#include <cstring>
#include <numeric>

namespace {

template <class T> using accumulator = std::conditional_t<std::is_same_v<T, float>, double, T>;

template <class T> void scan(arrays<T> a) {
  accumulator<T> total = a.out.begin[0] = a.in.begin[0];
  for (int i = 1; i < a.in.length; i++) a.out.begin[i] = total = add{}(total, accumulator<T>(a.in.begin[i]));
}

template <class T> int copy_if(arrays<T> a, low_byte_under keeps) {
  int count = 0;
  for (int i = 0; i < a.in.length; i++) {
    const T x = a.in.begin[i];
    a.out.begin[count] = x;
    count += keeps(x);
  }
  return count;
}

// Compilers turn `starts ? 0 : total` on floats into a branch.
float unless(bool starts, float total) {
  uint32_t bits = 0;
  std::memcpy(&bits, &total, sizeof bits);
  bits &= uint32_t{starts} - 1;
  std::memcpy(&total, &bits, sizeof bits);
  return total;
}

// Calls `write(i, run, total)` with the running total of each element's run, and returns the number of runs.
template <class Write> int scan_runs(arrays<uint32_t, float> a, Write write) {
  int run = 0;
  float total = 0;
  for (int i = 0; i < a.in.length; i++) {
    const bool starts = a.in.begin[i] != a.in.begin[std::max(i - 1, 0)];
    run += starts;
    total = unless(starts, total) + a.in2.begin[i];
    write(i, run, total);
  }
  return run + 1;
}

void histogram(const peer_job &job) {
  const typed_array<uint32_t> counts = job.out[0];
  std::fill(counts.begin, counts.end, 0);
  with_arrays<uint8_t, float>(job, [&](auto a) {
    const int scale = job.type == U8 ? 1 : counts.length;
    std::for_each(a.in.begin, a.in.end, [&](auto x) { counts.begin[static_cast<int>(x * scale)]++; });
  });
}

void merge(arrays<uint32_t> a) {
  uint32_t *left = a.in.begin, *right = a.in2.begin, *out = a.out.begin;
  while (left != a.in.end && right != a.in2.end) {
    const uint32_t x = *left, y = *right;
    *out++ = std::min(x, y);
    left += x <= y;
    right += x > y;
  }
  std::copy(right, a.in2.end, std::copy(left, a.in.end, out));
}

uint32_t lower_bound(typed_array<uint32_t> keys, uint32_t query) {
  uint32_t first = 0;
  for (uint32_t length = keys.length; length > 1; length -= length / 2)
    first += -uint32_t{keys.begin[first + length / 2 - 1] < query} & length / 2;
  return first + (keys.begin[first] < query);
}

struct library {
  template <class... Arguments> static void transform(Arguments... all) { std::transform(all...); }
  template <class... Arguments> static void stable_sort(Arguments... all) { std::stable_sort(all...); }
};

bool run(peer_job &job) {
  const arrays<double> d(job);
  const arrays<float> f(job);
  const arrays<uint32_t> u(job);
  const arrays<uint32_t, float> keyed(job);
  const typed_array<int> offsets = job.in[1];
  switch (job.kind) {
  case TRANSFORM: std::transform(d.in.begin, d.in.end, d.in2.begin, d.out.begin, add{}); break;
  case REDUCE: job.sum = std::accumulate(f.in.begin, f.in.end, 0.0); break;
  case DOT: job.sum = std::inner_product(f.in.begin, f.in.end, f.in2.begin, 0.0); break;
  case ARGMAX: job.count = std::max_element(f.in.begin, f.in.end) - f.in.begin; break;
  case SCAN: return with_scanned(job, [](auto a) { scan(a); });
  case COPY_IF: return with_filtered(job, [&](auto a) { job.count = copy_if(a, low_byte_under(job)); });
  case REDUCE_BY_KEY:
    job.count = scan_runs(keyed, [&](int i, int run, float total) {
      keyed.out.begin[run] = keyed.in.begin[i];
      keyed.out2.begin[run] = total;
    });
    break;
  case SCAN_BY_KEY: scan_runs(keyed, [&](int i, int, float total) { f.out.begin[i] = total; }); break;
  case HISTOGRAM: histogram(job); break;
  case SEGMENTED_SUM:
    for (int k = 0; k < f.out.length; k++)
      f.out.begin[k] = std::accumulate(f.in.begin + offsets.begin[k], f.in.begin + offsets.begin[k + 1], 0.0);
    break;
  case SEGMENTED_SORT:
    for (int k = 1; k < offsets.length; k++)
      std::sort(u.out.begin + offsets.begin[k - 1], u.out.begin + offsets.begin[k]);
    break;
  case SORT: {
    const auto sort = [](auto a) { std::sort(a.out.begin, a.out.end); };
    return with_numbers(job, sort) || with_arrays<double>(job, sort) ||
           with_records(job, [](auto a) { std::stable_sort(a.out.begin, a.out.end, by_key{}); });
  }
  case SORT_PAIRS: sort_pairs<library>(u); break;
  case TOP_K: std::partial_sort_copy(f.in.begin, f.in.end, f.out.begin, f.out.end, std::greater<float>{}); break;
  case MERGE: merge(u); break;
  case SET_UNION:
    job.count = std::set_union(u.in.begin, u.in.end, u.in2.begin, u.in2.end, u.out.begin) - u.out.begin;
    break;
  case LOWER_BOUND:
    for (int i = 0; i < u.in2.length; i++) u.out.begin[i] = lower_bound(u.in, u.in2.begin[i]);
    break;
  default: return false;
  }
  return true;
}

} // namespace

EXPORT_PEERS(nullptr, {"serial loop", guarded<run>});
