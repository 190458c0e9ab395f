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
  static inline int32_t ship_day(int64_t line) { return order_day(line / LINES_IN_ORDER) + draw(2, line, 1, 121); }
  static inline int32_t quantity(int64_t line) { return draw(3, line, 1, 50); }
);
// clang-format on

IMPEL_MAP(int32_t, make_customer_key, (int64_t row), { return (int32_t)row + 1; });
IMPEL_MAP(uint8_t, make_segment, (int64_t row), { return (uint8_t)draw(4, row, 0, SEGMENTS - 1); });
IMPEL_MAP(int32_t, make_order_key, (int64_t row), { return order_key(row); });
IMPEL_MAP_WITH(int32_t, make_buyer, (int32_t customers;), (int64_t row), { return draw(5, row, 1, env.customers); });
IMPEL_MAP(int32_t, make_order_day, (int64_t row), { return order_day(row); });
IMPEL_MAP(int32_t, make_line_order, (int64_t row), { return order_key(row / LINES_IN_ORDER); });
IMPEL_MAP(int32_t, make_ship_day, (int64_t row), { return ship_day(row); });
IMPEL_MAP(uint8_t, make_return_flag, (int64_t row), {
  return ship_day(row) + draw(6, row, 1, 30) > TODAY ? 'N' : draw(7, row, 0, 1) ? 'R' : 'A';
});
IMPEL_MAP(uint8_t, make_status, (int64_t row), { return ship_day(row) > TODAY ? 'O' : 'F'; });
IMPEL_MAP(double, make_quantity, (int64_t row), { return quantity(row); });
IMPEL_MAP(double, make_price, (int64_t row), { return quantity(row) * draw(8, row, 90000, 200000) / 100.0; });
IMPEL_MAP(double, make_discount, (int64_t row), { return draw(9, row, 0, 10) / 100.0; });
IMPEL_MAP(double, make_tax, (int64_t row), { return draw(10, row, 0, 8) / 100.0; });

static inline impel_range make_column(impel_place place, impel_function make, size_t rows) {
  const impel_range column = impel_clone(place, impel_map(make, impel_iota(rows)));
  IMPEL_CHECK(impel_validate(column));
  return column;
}

static inline database generate(impel_place place, size_t lines) {
  const size_t orders = (lines + LINES_IN_ORDER - 1) / LINES_IN_ORDER, customers = orders / ORDERS_OF_CUSTOMER + 1;
  return (database){{make_column(place, make_customer_key, customers), make_column(place, make_segment, customers)},
                    {make_column(place, make_order_key, orders),
                     make_column(place, impel_bind(make_buyer, (int32_t)customers), orders),
                     make_column(place, make_order_day, orders)},
                    {make_column(place, make_line_order, lines), make_column(place, make_ship_day, lines),
                     make_column(place, make_return_flag, lines), make_column(place, make_status, lines),
                     make_column(place, make_quantity, lines), make_column(place, make_price, lines),
                     make_column(place, make_discount, lines), make_column(place, make_tax, lines)}};
}

static inline void free_database(const database *db) {
  impel_free(db->customers.key, db->customers.segment, db->orders.key, db->orders.customer, db->orders.day);
  impel_free(db->lines.order, db->lines.ship_day, db->lines.return_flag, db->lines.status, db->lines.quantity,
             db->lines.price, db->lines.discount, db->lines.tax);
}

#endif
