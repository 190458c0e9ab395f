// IMPEL_ADOPT builds a twin of the foreign struct from the fields given, and holds the two against each other.
#ifndef IMPEL_DETAIL_ADOPT_H
#define IMPEL_DETAIL_ADOPT_H

#include <impel/detail/declare.h>

#define IMPEL_ADOPT_AS(twin, T, ...)                                                                                  \
  IMPEL_BEGIN_DECLARATION typedef T IMPEL_JOIN(twin, _original);                                                      \
  struct twin {                                                                                                       \
    IMPEL_EACH(IMPEL_TWIN_FIELD, twin, __VA_ARGS__)                                                                   \
  };                                                                                                                  \
  IMPEL_EACH(IMPEL_CHECK_FIELD, twin, __VA_ARGS__)                                                                    \
  _Static_assert(sizeof(struct twin) == sizeof(T), "IMPEL_ADOPT: the sizes differ. List every field of the struct."); \
  static const impel_member IMPEL_JOIN(twin, _fields)[] = {IMPEL_EACH(IMPEL_DESCRIBE_FIELD, twin, __VA_ARGS__)};      \
  IMPEL_DECLARE(twin, .form = IMPEL_FORM_ADOPTED, .name = IMPEL_TEXT(T), .type = IMPEL_SPELLING(IMPEL_TEXT(T), T),    \
                .members = IMPEL_JOIN(twin, _fields), .member_count = IMPEL_COUNT(__VA_ARGS__))                       \
  IMPEL_END_DECLARATION

#define IMPEL_TWIN_FIELD(twin, k, field) IMPEL_TWIN_FIELD_NOW field
#define IMPEL_TWIN_FIELD_NOW(F, name) __typeof__(F) name;

#define IMPEL_CHECK_FIELD(twin, k, field) IMPEL_APPLY(IMPEL_CHECK_FIELD_NOW, twin, IMPEL_UNWRAP field)
#define IMPEL_CHECK_FIELD_NOW(twin, F, name)                                                       \
  _Static_assert(__builtin_types_compatible_p(F, __typeof__(((twin##_original *)0)->name)),        \
                 "IMPEL_ADOPT: field " #name " has another type. Copy the type from the header."); \
  _Static_assert(offsetof(struct twin, name) == offsetof(twin##_original, name),                   \
                 "IMPEL_ADOPT: field " #name " is at another offset. List every field, in order.");

#define IMPEL_DESCRIBE_FIELD(twin, k, field) IMPEL_APPLY(IMPEL_DESCRIBE_FIELD_NOW, twin, IMPEL_UNWRAP field)
#define IMPEL_DESCRIBE_FIELD_NOW(twin, F, name) {IMPEL_SPELLING(#F, F), #name, offsetof(struct twin, name)},

#endif
