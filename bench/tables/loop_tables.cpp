// The peers on the CPU that are written by hand: OpenMP loops for two queries, and IPS4o for strings.
#include "problem.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

template <class T> static const T *column(const problem *job, int which) {
  return static_cast<const T *>(job->in[which]);
}

EXPORT void tpch_q1(problem *job) {
  const int32_t *day = column<int32_t>(job, SHIP_DAY);
  const uint8_t *flag = column<uint8_t>(job, RETURN_FLAG), *status = column<uint8_t>(job, STATUS);
  const double *quantity = column<double>(job, QUANTITY), *price = column<double>(job, PRICE);
  const double *discount = column<double>(job, DISCOUNT), *tax = column<double>(job, TAX);
  double sums[ANSWERS] = {};
#pragma omp parallel for reduction(+ : sums)
  for (int64_t i = 0; i < job->lengths[SHIP_DAY]; i++) {
    if (day[i] > 2436) continue;
    const double discounted = price[i] * (1 - discount[i]);
    const double terms[TOTALS] = {quantity[i], price[i], discounted, discounted * (1 + tax[i]), discount[i], 1};
    const int group = 2 * ((flag[i] > 'A') + (flag[i] > 'N')) + (status[i] == 'O');
    for (int k = 0; k < TOTALS; k++) sums[group * TOTALS + k] += terms[k];
  }
  std::copy_n(sums, job->count = ANSWERS, job->answers);
}

EXPORT void tpch_q6(problem *job) {
  const int32_t *day = column<int32_t>(job, SHIP_DAY);
  const double *quantity = column<double>(job, QUANTITY), *price = column<double>(job, PRICE),
               *discount = column<double>(job, DISCOUNT);
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int64_t i = 0; i < job->lengths[SHIP_DAY]; i++)
    sum += ((day[i] >= 731) & (day[i] < 1096) & (discount[i] >= 0.05) & (discount[i] <= 0.07) & (quantity[i] < 24)) *
           price[i] * discount[i];
  job->answers[0] = sum;
  job->count = 1;
}

#if __has_include(<ips4o.hpp>)
#include <ips4o.hpp>

// The first eight bytes settle many comparisons without a look at the strings.
struct sort_item {
  uint64_t prefix;
  const char *bytes;
  uint32_t length;
  int32_t position;

  bool operator<(const sort_item &other) const {
    if (prefix != other.prefix) return prefix < other.prefix;
    const int order = std::string_view(bytes, length).compare({other.bytes, other.length});
    return order != 0 ? order < 0 : position < other.position;
  }
};

EXPORT void argsort_strings(problem *job) {
  static std::vector<sort_item> items;
  const int64_t *offsets = column<int64_t>(job, OFFSETS), count = job->count = job->lengths[OFFSETS] - 1;
  items.resize(count);
#pragma omp parallel for
  for (int64_t i = 0; i < count; i++) {
    sort_item item = {0, column<char>(job, BYTES) + offsets[i], uint32_t(offsets[i + 1] - offsets[i]), int32_t(i)};
    std::memcpy(&item.prefix, item.bytes, std::min(item.length, 8U));
    item.prefix = __builtin_bswap64(item.prefix);
    items[i] = item;
  }
  ips4o::parallel::sort(items.begin(), items.end());
#pragma omp parallel for
  for (int64_t i = 0; i < count; i++) job->out[0][i] = items[i].position;
}
#endif
