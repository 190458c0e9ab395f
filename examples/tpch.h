// Generated tables with the columns, shapes and selectivities that three queries of TPC-H need.
// Days count from 1 January 1992. Each order has four lines, which stand together.
#ifndef TPCH_H
#define TPCH_H

#include <impel.h>

typedef struct database {
  struct {
    impel_range key, segment;
  } customers;
  struct {
    impel_range key, customer, day;
  } orders;
  struct {
    impel_range order, ship_day, return_flag, status, quantity, price, discount, tax;
  } lines;
} database;

// clang-format off
IMPEL_SHARED(
  enum { LINES_IN_ORDER = 4, ORDERS_OF_CUSTOMER = 10, SEGMENTS = 5, LAST_ORDER_DAY = 2405, TODAY = 1263 };

  static inline int32_t draw(int column, int64_t row, int32_t low, int32_t high) {
    impel_random stream = impel_random_stream(column, row);
    return (int32_t)impel_next_integer(&stream, low, high);
  }

  // As in TPC-H, eight keys of every 32 are in use.
  static inline int32_t order_key(int64_t order) { return (int32_t)(order / 8 * 32 + order % 8 + 1); }
  static inline int32_t order_day(int64_t order) { return draw(1, order, 0, LAST_ORDER_DAY); }
);
// clang-format on

IMPEL_STRUCT(customer_row, {
  int32_t key;
  uint8_t segment;
});
IMPEL_STRUCT(order_row, { int32_t key, customer, day; });
IMPEL_STRUCT(line_row, {
  int32_t order, ship_day;
  uint8_t return_flag, status;
  double quantity, price, discount, tax;
});

IMPEL_MAP(customer_row, make_customer, (int64_t row), {
  return (customer_row){(int32_t)row + 1, (uint8_t)draw(4, row, 0, SEGMENTS - 1)};
});
IMPEL_MAP_WITH(order_row, make_order, (int32_t customers;), (int64_t row), {
  return (order_row){order_key(row), draw(5, row, 1, env.customers), order_day(row)};
});
IMPEL_MAP(line_row, make_line, (int64_t row), {
  const int32_t shipped = order_day(row / LINES_IN_ORDER) + draw(2, row, 1, 121), quantity = draw(3, row, 1, 50);
  return (line_row){.order = order_key(row / LINES_IN_ORDER),
                    .ship_day = shipped,
                    .return_flag = shipped + draw(6, row, 1, 30) > TODAY ? 'N'
                                   : draw(7, row, 0, 1)                  ? 'R'
                                                                         : 'A',
                    .status = shipped > TODAY ? 'O' : 'F',
                    .quantity = quantity,
                    .price = quantity * draw(8, row, 90000, 200000) / 100.0,
                    .discount = draw(9, row, 0, 10) / 100.0,
                    .tax = draw(10, row, 0, 8) / 100.0};
});

static inline database generate(impel_place place, size_t lines) {
  const size_t orders = (lines + LINES_IN_ORDER - 1) / LINES_IN_ORDER, customers = orders / ORDERS_OF_CUSTOMER + 1;
  const database db = {
      {impel_alloc(place, int32_t, customers), impel_alloc(place, uint8_t, customers)},
      {impel_alloc(place, int32_t, orders), impel_alloc(place, int32_t, orders), impel_alloc(place, int32_t, orders)},
      {impel_alloc(place, int32_t, lines), impel_alloc(place, int32_t, lines), impel_alloc(place, uint8_t, lines),
       impel_alloc(place, uint8_t, lines), impel_alloc(place, double, lines), impel_alloc(place, double, lines),
       impel_alloc(place, double, lines), impel_alloc(place, double, lines)}};
  IMPEL_CHECK(impel_transform(impel_zip(customer_row, db.customers.key, db.customers.segment), make_customer,
                              impel_iota(customers)));
  IMPEL_CHECK(impel_transform(impel_zip(order_row, db.orders.key, db.orders.customer, db.orders.day),
                              impel_bind(make_order, (int32_t)customers), impel_iota(orders)));
  IMPEL_CHECK(
      impel_transform(impel_zip(line_row, db.lines.order, db.lines.ship_day, db.lines.return_flag, db.lines.status,
                                db.lines.quantity, db.lines.price, db.lines.discount, db.lines.tax),
                      make_line, impel_iota(lines)));
  return db;
}

static inline void free_database(const database *db) {
  impel_free(db->customers.key, db->customers.segment, db->orders.key, db->orders.customer, db->orders.day);
  impel_free(db->lines.order, db->lines.ship_day, db->lines.return_flag, db->lines.status, db->lines.quantity,
             db->lines.price, db->lines.discount, db->lines.tax);
}

#endif
