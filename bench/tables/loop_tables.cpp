// The peers on the CPU that are written by hand: OpenMP loops for groups and for two queries, and IPS4o for strings.
#include "problem.h"

#include <algorithm>
#include <cstring>
#include <omp.h>
#include <string_view>
#include <utility>
#include <vector>

template <class T> static const T *column(const problem *job, int which) {
  return static_cast<const T *>(job->in[which]);
}

// Open addressing, with the key -1 reserved. The first bits of the hash are left to choose a partition.
struct sum_table {
  static constexpr int PARTITION_BITS = 8;
  struct slot {
    int32_t key;
    int64_t sum;
  };
  std::vector<slot> slots;
  int bits = 12;

  explicit sum_table(int64_t groups) {
    while (int64_t(1) << bits < 2 * groups) bits++;
    slots.assign(size_t(1) << bits, {-1, 0});
  }
  static uint64_t hash(int32_t key) { return uint64_t(key) * 0x9e3779b97f4a7c15U; }
  static size_t partition(int32_t key) { return hash(key) >> (64 - PARTITION_BITS); }

  void add(int32_t key, int64_t term) {
    size_t at = hash(key) << PARTITION_BITS >> (64 - bits);
    for (; slots[at].key != key; at = (at + 1) & (slots.size() - 1)) {
      if (slots[at].key != -1) continue;
      slots[at].key = key;
      break;
    }
    slots[at].sum += term;
  }

  void empty_into(problem *job) {
    const int64_t count = std::count_if(slots.begin(), slots.end(), [](slot each) { return each.key != -1; });
    int64_t next = __atomic_fetch_add(&job->count, count, __ATOMIC_RELAXED);
    for (slot &each : slots) {
      if (each.key == -1) continue;
      job->out[0][next] = each.key;
      reinterpret_cast<int64_t *>(job->out[1])[next++] = each.sum;
      each = {-1, 0};
    }
  }
};

static void sum_few_groups(problem *job, const int32_t *keys, const int32_t *terms, int64_t length) {
  sum_table all(job->groups);
#pragma omp parallel
  {
    sum_table own(job->groups);
#pragma omp for nowait
    for (int64_t i = 0; i < length; i++) own.add(keys[i], terms[i]);
#pragma omp critical
    for (const sum_table::slot each : own.slots)
      if (each.key != -1) all.add(each.key, each.sum);
  }
  all.empty_into(job);
}

static void sum_by_partitions(problem *job, const int32_t *keys, const int32_t *terms, int64_t length) {
  constexpr size_t PARTS = 1 << sum_table::PARTITION_BITS;
  static std::vector<std::pair<int32_t, int32_t>> rows;
  rows.resize(length);
  std::vector<int64_t> counts(PARTS * omp_get_max_threads()), starts(PARTS + 1);
#pragma omp parallel
  {
    int64_t *own = &counts[PARTS * omp_get_thread_num()];
#pragma omp for schedule(static)
    for (int64_t i = 0; i < length; i++) own[sum_table::partition(keys[i])]++;
#pragma omp single
    for (size_t part = 0; part < PARTS; part++) {
      starts[part + 1] = starts[part];
      for (size_t k = part; k < counts.size(); k += PARTS)
        starts[part + 1] += std::exchange(counts[k], starts[part + 1]);
    }
#pragma omp for schedule(static)
    for (int64_t i = 0; i < length; i++) rows[own[sum_table::partition(keys[i])]++] = {keys[i], terms[i]};
    sum_table table(std::min(job->groups, length) / int64_t(PARTS));
#pragma omp for schedule(dynamic)
    for (size_t part = 0; part < PARTS; part++) {
      for (int64_t i = starts[part]; i < starts[part + 1]; i++) table.add(rows[i].first, rows[i].second);
      table.empty_into(job);
    }
  }
}

// The groups come in any order.
EXPORT void group_sum(problem *job) {
  job->count = 0;
  (job->groups <= 4096 ? sum_few_groups : sum_by_partitions)(job, column<int32_t>(job, LABELS),
                                                             column<int32_t>(job, TERMS), job->lengths[LABELS]);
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
