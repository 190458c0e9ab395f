// What impel_find_in and impel_find_by expand to. Only the library knows how a table is laid out in its arrays.
#ifndef IMPEL_DETAIL_TABLE_ACCESS_H
#define IMPEL_DETAIL_TABLE_ACCESS_H

#include <impel/span.h>

// clang-format off
IMPEL_LIBRARY_CODE(impel_table_types,
  struct impel_table {
    uint8_t tag; // tells it from a range
    uint8_t form;
    uint16_t key_type;
    uint32_t key_element; // an IMPEL_ELEMENT_CODE
    uint32_t hash, equal; // the ids of a user's functions, or 0
    int64_t length, distinct;
    struct impel_span buckets, keys, parts;
  };

  // A key that may be the one sought, as a string or as its bytes. The position is -1 if there are no more.
  typedef struct impel_candidate {
    int64_t position;
    struct impel_span key;
  } impel_candidate;
);
// clang-format on

IMPEL_API int64_t impel_find_key(const struct impel_table *table, const void *key, uint64_t element, bool is_string);
IMPEL_API impel_candidate impel_find_candidate(const struct impel_table *table, uint64_t hash, uint64_t turn,
                                               uint64_t element);

// Only ever named, in the branch that the translator picks. It knows them as the functions of src/core/table_code.h.
int64_t impel_device_find_signed(struct impel_table table, ...), impel_device_find_real(struct impel_table table, ...);
int64_t impel_device_find_unsigned(struct impel_table table, ...);
int64_t impel_device_find_string(struct impel_table table, ...),
    impel_device_find_struct(struct impel_table table, ...);
impel_candidate impel_device_find_candidate(struct impel_table table, ...);

#define IMPEL_TABLE_ADDRESS(table) _Generic((table), struct impel_table : &(table))

// clang-format off
#define IMPEL_FIND_IN(table, key) __extension__({ \
  const __auto_type impel_key = (key); \
  enum { impel_code = IMPEL_ELEMENT_CODE(__typeof__(impel_key)), impel_key_kind = impel_code & 0xff }; \
  IMPEL_NATIVE_ELSE( \
      impel_find_key(IMPEL_TABLE_ADDRESS(table), &impel_key, impel_code, IMPEL_HAS_TYPE(impel_key, struct impel_span)), \
      __builtin_choose_expr(IMPEL_KEY_IS(BOOL, INT64), impel_device_find_signed, \
      __builtin_choose_expr(IMPEL_KEY_IS(UINT64, UINT64), impel_device_find_unsigned, \
      __builtin_choose_expr(IMPEL_KEY_IS(FLOAT, DOUBLE), impel_device_find_real, \
      _Generic(impel_key, struct impel_span: impel_device_find_string, default: impel_device_find_struct))))( \
          table, \
          __builtin_choose_expr(IMPEL_KEY_IS(BOOL, DOUBLE), impel_key, \
                                _Generic(impel_key, struct impel_span: impel_key, default: &impel_key)), \
          impel_code)); })
#define IMPEL_KEY_IS(FIRST, LAST) ((int)impel_key_kind >= IMPEL_KIND_##FIRST && (int)impel_key_kind <= IMPEL_KIND_##LAST)

#define IMPEL_FIND_BY(table, sought, hash, equal) __extension__({ \
  typedef __typeof__(((struct equal##_impel_parameters *)0)->impel_1) impel_key_type; \
  const impel_key_type impel_key = (sought); \
  const uint64_t impel_hash = (uint64_t)impel_call(hash, impel_key), impel_code = IMPEL_ELEMENT_CODE(impel_key_type); \
  impel_candidate impel_found; \
  uint64_t impel_turn = 0; \
  do \
    impel_found = IMPEL_NATIVE_ELSE(impel_find_candidate(IMPEL_TABLE_ADDRESS(table), impel_hash, impel_turn++, impel_code), \
                                    impel_device_find_candidate(table, impel_hash, impel_turn++, impel_code)); \
  while (impel_found.position >= 0 && \
         !impel_call(equal, _Generic(impel_key, struct impel_span: impel_found.key, \
                                     default: *(const impel_key_type *)impel_found.key.memory.data), impel_key)); \
  impel_found.position; })
// clang-format on

#endif
