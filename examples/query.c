// query LINES: queries 1, 3 and 6 of TPC-H, on generated tables with this many order lines.
#include "example.h"
#include "tpch.h"

// ---- Query 1: totals of the shipped lines, by return flag and status

IMPEL_SHARED(enum {LAST_SHIP_DAY = 2436, NOT_SHIPPED = UINT16_MAX};);
IMPEL_STRUCT(totals, { double quantity, price, discounted, charged, discount, lines; });

IMPEL_MAP(uint16_t, group_of, (int32_t ship_day, uint8_t return_flag, uint8_t status),
          { return ship_day <= LAST_SHIP_DAY ? return_flag << 8 | status : NOT_SHIPPED; });
IMPEL_MAP(totals, totals_of, (double quantity, double price, double discount, double tax), {
  return (totals){quantity, price, price * (1 - discount), price * (1 - discount) * (1 + tax), discount, 1};
});

static impel_status pricing_summary(impel_range *groups, impel_range *sums, const database *db) {
  size_t count;
  return impel_reduce_by_unsorted_key(
      groups, sums, &count, impel_map(group_of, db->lines.ship_day, db->lines.return_flag, db->lines.status),
      impel_map(totals_of, db->lines.quantity, db->lines.price, db->lines.discount, db->lines.tax));
}

// ---- Query 3: the most valuable orders of one market segment that were placed, but not shipped, by a day

IMPEL_SHARED(enum {SEGMENT = 1, DAY = 1169, SHOWN_ORDERS = 10};);
IMPEL_STRUCT(open_order, {
  double revenue;
  int32_t day, key;
});

IMPEL_MAP(bool, is_in_segment, (uint8_t segment), { return segment == SEGMENT; });
IMPEL_MAP(bool, is_placed, (int32_t day, int64_t buyer), { return day < DAY && buyer >= 0; });
IMPEL_MAP(bool, is_unshipped, (int32_t ship_day, int64_t order), { return ship_day > DAY && order >= 0; });
IMPEL_MAP(double, revenue_of, (double price, double discount), { return price * (1 - discount); });
IMPEL_LESS(is_less_urgent, (open_order a, open_order b),
           { return a.revenue != b.revenue ? a.revenue < b.revenue : a.day > b.day; });

static impel_status shipping_priority(impel_range *best, const database *db) {
  IMPEL_SCOPED impel_range buyers = {0}, orders = {0}, lines = {0}, open = {0}, revenues = {0};
  IMPEL_SCOPED impel_table by_buyer = {0}, by_order = {0};
  size_t n;
  IMPEL_TRY(impel_copy_if(&buyers, &n, db->customers.key, is_in_segment, .keys = db->customers.segment));
  IMPEL_TRY(impel_table_create(&by_buyer, buyers));
  IMPEL_TRY(impel_copy_if(&orders, &n, impel_iota(impel_length(db->orders.key)), impel_is_true,
                          .keys = impel_map(is_placed, db->orders.day, impel_lookup(by_buyer, db->orders.customer))));
  IMPEL_TRY(impel_table_create(&by_order, impel_permute(db->orders.key, orders)));
  IMPEL_TRY(
      impel_copy_if(&lines, &n, impel_iota(impel_length(db->lines.order)), impel_is_true,
                    .keys = impel_map(is_unshipped, db->lines.ship_day, impel_lookup(by_order, db->lines.order))));
  IMPEL_TRY(impel_reduce_by_unsorted_key(
      &open, &revenues, &n, impel_permute(orders, impel_lookup(by_order, impel_permute(db->lines.order, lines))),
      impel_permute(impel_map(revenue_of, db->lines.price, db->lines.discount), lines)));
  return impel_top_k(
      best, impel_zip(open_order, revenues, impel_permute(db->orders.day, open), impel_permute(db->orders.key, open)),
      .k = SHOWN_ORDERS, .less = is_less_urgent);
}

// ---- Query 6: what the small discounts on small lines cost in 1994

IMPEL_MAP(double, forgone, (int32_t ship_day, double quantity, double price, double discount), {
  const bool counts = (ship_day >= 731) & (ship_day < 1096) & (discount >= 0.05) & (discount <= 0.07) & (quantity < 24);
  return counts * price * discount;
});

static impel_status revenue_change(double *sum, const database *db) {
  return impel_reduce(sum,
                      impel_map(forgone, db->lines.ship_day, db->lines.quantity, db->lines.price, db->lines.discount));
}

#ifndef QUERIES_ONLY // the benchmark has its own
int main(int argc, char **argv) {
  char *end = NULL;
  const long long lines = argc == 2 ? strtoll(argv[1], &end, 10) : 0;
  if (lines < 1 || lines > INT32_MAX - 32 || *end) quit("Usage: query LINES, with from 1 to 2 billion lines");
  const database db = generate(impel_best(), (size_t)lines);

  IMPEL_SCOPED impel_range groups = {0}, sums = {0}, best = {0};
  double change;
  IMPEL_CHECK(pricing_summary(&groups, &sums, &db));
  IMPEL_CHECK(shipping_priority(&best, &db));
  IMPEL_CHECK(revenue_change(&change, &db));

  for (size_t i = 0; i < impel_length(groups); i++) {
    uint16_t group;
    totals all;
    IMPEL_CHECK(impel_get(&group, groups, i));
    IMPEL_CHECK(impel_get(&all, sums, i));
    if (group != NOT_SHIPPED)
      printf("Q1 %c %c %.0f %.2f %.2f %.2f %.6f %.0f\n", group >> 8, group & UINT8_MAX, all.quantity, all.price,
             all.discounted, all.charged, all.discount / all.lines, all.lines);
  }
  for (size_t i = 0; i < impel_length(best); i++) {
    open_order order;
    IMPEL_CHECK(impel_get(&order, best, i));
    printf("Q3 %d %.4f %d\n", order.key, order.revenue, order.day);
  }
  printf("Q6 %.4f\n", change);
  free_database(&db);
  return 0;
}
#endif
