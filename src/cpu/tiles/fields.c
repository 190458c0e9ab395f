#include "cpu/tiles/fields.h"

#include "core/halves.h"

#include <string.h>

typedef enum question { ASCENDING, DESCENDING, EQUALITY } question;

// For equality, any difference counts as A_FIRST.
enum { TIED, A_FIRST, B_FIRST };

typedef struct comparison {
  element_pairs pairs;
  question asked;
  unsigned char verdicts[MOST_COMPARED];
} comparison;

// What C's operators say about two numbers, as the sum of these.
enum { A_IS_LESS = 1, B_IS_LESS = 2, A_IS_NAN = 4, B_IS_NAN = 8, RELATIONS = 16 };

// NaNs go last in either direction.
static const unsigned char verdict_on[][RELATIONS] = {
    [ASCENDING] = {[A_IS_LESS] = A_FIRST, [B_IS_LESS] = B_FIRST, [A_IS_NAN] = B_FIRST, [B_IS_NAN] = A_FIRST},
    [DESCENDING] = {[A_IS_LESS] = B_FIRST, [B_IS_LESS] = A_FIRST, [A_IS_NAN] = B_FIRST, [B_IS_NAN] = A_FIRST},
};

// An earlier field's verdict stays. This has no branch.
IMPEL_INLINE void settle(unsigned char *verdict, question asked, bool differ, int relation) {
  if (asked == EQUALITY)
    *verdict |= differ;
  else
    *verdict |= verdict_on[asked][relation] & -(*verdict == TIED);
}

#define IS_NAN(number) ((number) != (number))
#define COMPARE_AS(KIND, T, Value, get)                                                                \
  case IMPEL_KIND_##KIND:                                                                              \
    for (size_t i = 0; i < pairs.count; i++) {                                                         \
      T first, second;                                                                                 \
      memcpy(&first, pairs.a + i * pairs.a_step + offset, sizeof first);                               \
      memcpy(&second, pairs.b + i * pairs.b_step + offset, sizeof second);                             \
      const Value a = get(first), b = get(second);                                                     \
      settle(&verdicts[i], asked, a != b,                                                              \
             (a < b) * A_IS_LESS + (b < a) * B_IS_LESS + IS_NAN(a) * A_IS_NAN + IS_NAN(b) * B_IS_NAN); \
    }                                                                                                  \
    break;
#define COMPARE_NUMBERS(KIND, T) COMPARE_AS(KIND, T, T, )
#define COMPARE_HALVES(KIND, name) COMPARE_AS(KIND, impel_##name, float, impel_from_##name)

// Compares one field of every pair. What is no number compares as bytes.
IMPEL_INLINE void compare_leaves(unsigned char *verdicts, element_pairs pairs, question asked, const impel_type *type,
                                 size_t offset) {
  switch (type_is_number(type) ? type->kind : IMPEL_KIND_OTHER) {
    EACH_NUMBER_KIND(COMPARE_NUMBERS)
    EACH_HALF_KIND(COMPARE_HALVES)
  default:
    for (size_t i = 0; i < pairs.count; i++) {
      const int sign = memcmp(pairs.a + i * pairs.a_step + offset, pairs.b + i * pairs.b_step + offset, type->size);
      settle(&verdicts[i], asked, sign != 0, (sign < 0) * A_IS_LESS + (0 < sign) * B_IS_LESS);
    }
  }
}

// Returns whether any pair is still tied. Equality, which needs far less, gets loops of its own.
static bool compare_field(comparison *state, const impel_type *type, size_t offset) {
  if (state->asked == EQUALITY)
    compare_leaves(state->verdicts, state->pairs, EQUALITY, type, offset);
  else
    compare_leaves(state->verdicts, state->pairs, state->asked == DESCENDING ? DESCENDING : ASCENDING, type, offset);
  return state->verdicts[0] == TIED || memchr(state->verdicts, TIED, state->pairs.count);
}

// Stops, and returns false, once no pair is tied.
static bool compare_part(comparison *state, const impel_type *type, size_t offset) {
  if (type->field_count == 0) return compare_field(state, type, offset);
  for (const field *part = type->fields; part < type->fields + type->field_count; part++)
    for (size_t item = 0; item < part->count; item++)
      if (!compare_part(state, part->type, offset + part->offset + item * part->type->size)) return false;
  return true;
}

static void compare(bool *out, const impel_type *type, element_pairs pairs, question asked, unsigned wanted) {
  comparison state;
  state.pairs = pairs;
  state.asked = asked;
  memset(state.verdicts, TIED, pairs.count);
  compare_part(&state, type, 0);
  for (size_t i = 0; i < pairs.count; i++) out[i] = state.verdicts[i] == wanted;
}

void order_by_fields(bool *out, const impel_type *type, bool descending, element_pairs pairs) {
  compare(out, type, pairs, descending ? DESCENDING : ASCENDING, A_FIRST);
}

void equate_by_fields(bool *out, const impel_type *type, element_pairs pairs) {
  compare(out, type, pairs, EQUALITY, TIED);
}
