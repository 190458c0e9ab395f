// The plan of TPC-H's third query by sorting and merging: three filters, two joins, a sum by order, and the top ten.
#include "columns.h"

enum { LINES = 12000000, ORDERS = LINES / 4, CUSTOMERS = ORDERS / 10, DAYS = 2400, TOP = 10 };
IMPEL_SHARED(enum {TODAY = 1200};);

IMPEL_STRUCT(order_row, { int32_t key, customer; });
IMPEL_STRUCT(line_row, {
  int32_t order;
  double revenue;
});
IMPEL_STRUCT(result_row, {
  double revenue;
  int32_t order;
});
IMPEL_MAP(bool, is_in_segment, (int32_t segment), { return segment == 1; });
IMPEL_MAP(bool, is_early, (int32_t day), { return day < TODAY; });
IMPEL_MAP(bool, is_late, (int32_t day), { return day > TODAY; });
IMPEL_MAP(double, revenue_of, (int32_t price, int32_t discount), { return price * (100.0 - discount); });

typedef struct tables {
  column customer, segment, order, order_customer, order_day, line_order, line_day, price, discount;
} tables;

static impel_range first(impel_range range, size_t count) { return impel_slice(range, 0, count); }

// The positions of the keys that `others` has. Both are sorted, and `others` has no key twice.
static impel_range matches(impel_range keys, impel_range others) {
  const impel_range positions = ROOM(int64_t, impel_length(keys));
  size_t count;
  IMPEL_CHECK(impel_join(positions, ROOM(int64_t, impel_length(keys)), &count, keys, others));
  return first(positions, count);
}

static impel_range open_orders(const tables *data) {
  const impel_range customers = ROOM(int32_t, CUSTOMERS), keys = ROOM(int32_t, ORDERS), buyers = ROOM(int32_t, ORDERS);
  size_t customer_count, count;
  IMPEL_CHECK(
      impel_copy_if(customers, &customer_count, data->customer.range, is_in_segment, .keys = data->segment.range));
  IMPEL_CHECK(impel_copy_if(impel_zip(order_row, keys, buyers), &count,
                            impel_zip(order_row, data->order.range, data->order_customer.range), is_early,
                            .keys = data->order_day.range));
  IMPEL_CHECK(impel_sort(first(buyers, count), .values = first(keys, count)));
  const impel_range kept =
      impel_clone(impel_best(), impel_permute(keys, matches(first(buyers, count), first(customers, customer_count))));
  IMPEL_CHECK(impel_sort(kept));
  return kept;
}

static result_row best_order(const tables *data) {
  const impel_range keys = ROOM(int32_t, LINES), revenues = ROOM(double, LINES);
  size_t count;
  IMPEL_CHECK(impel_copy_if(
      impel_zip(line_row, keys, revenues), &count,
      impel_zip(line_row, data->line_order.range, impel_map(revenue_of, data->price.range, data->discount.range)),
      is_late, .keys = data->line_day.range));
  IMPEL_CHECK(impel_sort(first(keys, count), .values = first(revenues, count)));
  const impel_range lines = matches(first(keys, count), open_orders(data));

  const impel_range orders = ROOM(int32_t, ORDERS), sums = ROOM(double, ORDERS), top = ROOM(result_row, TOP);
  IMPEL_CHECK(impel_reduce_by_key(orders, sums, &count, impel_permute(keys, lines), impel_permute(revenues, lines)));
  IMPEL_CHECK(impel_top_k(top, first(impel_zip(result_row, sums, orders), count)));
  result_row best;
  IMPEL_CHECK(impel_get(&best, top, 0));
  return best;
}

// Revenues are whole numbers, so their sums are exact.
static bool is_best(const tables *data, result_row found) {
  static double sums[ORDERS];
  double most = 0;
  for (size_t i = 0; i < LINES; i++) {
    const int32_t order = data->line_order.host[i];
    if (data->line_day.host[i] <= TODAY || data->order_day.host[order] >= TODAY ||
        data->segment.host[data->order_customer.host[order]] != 1)
      continue;
    sums[order] += data->price.host[i] * (100.0 - data->discount.host[i]);
    if (sums[order] > most) most = sums[order];
  }
  return found.revenue == most && sums[found.order] == most;
}

int main(void) {
  const tables data = {random_column(CUSTOMERS, 0),      random_column(CUSTOMERS, 5),  random_column(ORDERS, 0),
                       random_column(ORDERS, CUSTOMERS), random_column(ORDERS, DAYS),  random_column(LINES, ORDERS),
                       random_column(LINES, DAYS),       random_column(LINES, 100000), random_column(LINES, 11)};
  return verdict(is_best(&data, best_order(&data)));
}
