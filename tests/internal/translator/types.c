// What the library makes of each spelling of a type.
#include "check.h"

#include "translator/units.h"

typedef float real;
typedef enum { OFF, ON } state;
typedef short unlearned;
typedef struct foreign {
  int a, b;
} foreign;
typedef struct {
  real mass;
  char name[6];
  foreign hidden;
} particle;
IMPEL_ADOPT(particle, (real, mass), (char[6], name), (foreign, hidden));

// clang-format off
IMPEL_STRUCT(point, { int32_t x, y; });
IMPEL_STRUCT(y1, { int lines; });
IMPEL_SHARED(
  enum { ROWS = 2, COLUMNS = (ROWS << 1) - 1 };
  typedef point vertex;
  typedef const float *floats;
  typedef float vector[3];
  typedef struct { unsigned char tag, *rest; point corners[ROWS][COLUMNS]; _Alignas(32) size_t count; } mixed;
  struct nested { struct { real u; state v; }; struct part { impel_span values; } part; union { int i; float f; } either; };
  union number { int i; float f; };
  struct bits { int a : 3; };
  struct unreadable { unlearned a; };
  struct hiding { unlearned a; struct part part; };
  static int counter IMPEL_UNUSED;
);
#pragma pack(push, 1)
IMPEL_STRUCT(squeezed, { char a; int b; });
#pragma pack(pop)

IMPEL_MAP_WITH(state, signature, (real scale; FILE *log; impel_writable_span out;), (const vertex v, floats f), { return ON; });
IMPEL_MAP_WITH(int, vague, (unlearned a;), (int x), { return x; });
IMPEL_MAP_WITH(int, hides_span, (struct hiding a;), (int x), { return x; });
IMPEL_MAP_WITH(int, span_in_union, (union { impel_span s; int i; } a;), (int x), { return x; });
// clang-format on

#define CHECK_FIELD(T, k, member, item, items) \
  check_field(&impel_type_of(T)->fields[k], #member, offsetof(T, member), impel_type_of(item), items)

static void check_field(const field *found, const char *name, size_t offset, const impel_type *type, size_t count) {
  EXPECT(strcmp(found->name, name) == 0 && found->offset == offset && found->type == type);
  EXPECT(found->count == count && found->is_array == (count > 1));
}

static void test_spellings(void) {
  const impel_type *type = impel_type_of(point);
  EXPECT(type->class == TYPE_STRUCT && strcmp(type->name, "point") == 0 && type->has_order);
  EXPECT(type == impel_type_of(struct point) && type == impel_type_of(const point) && type == impel_type_of(vertex));
  EXPECT(impel_type_of(y1)->class == TYPE_STRUCT);
  EXPECT(impel_type_of(unlearned) == impel_type_of(int16_t));
  EXPECT(impel_type_of(foreign *) == type_of_pointer() && impel_type_of(floats) == type_of_pointer());
  EXPECT(impel_type_of(impel_span) == type_of_span(false));
  EXPECT(impel_type_of(struct impel_writable_span) == type_of_span(true));
  EXPECT(IMPEL_NAMELESS_TYPE((point){0})->class == TYPE_NAMELESS);
  EXPECT(impel_type_of(foreign) == impel_type_of(const struct foreign));

  const impel_type *const opaque[] = {impel_type_of(foreign), impel_type_of(union number), impel_type_of(struct bits),
                                      impel_type_of(struct unreadable), impel_type_of(vector)};
  for (size_t i = 0; i < COUNT_OF(opaque); i++) EXPECT(opaque[i]->class == TYPE_OPAQUE);
  EXPECT(impel_type_of(squeezed)->size == sizeof(squeezed));
  {
    struct point {
      double other[3];
    };
    EXPECT(impel_type_of(struct point)->class == TYPE_OPAQUE);
  }
  EXPECT(impel_type_of(struct point) == type);
}

static void test_fields(void) {
  EXPECT(impel_type_of(mixed)->field_count == 4 && impel_type_of(mixed)->has_addresses);
  CHECK_FIELD(mixed, 0, tag, uint8_t, 1);
  CHECK_FIELD(mixed, 1, rest, void *, 1);
  CHECK_FIELD(mixed, 2, corners, point, 6);
  CHECK_FIELD(mixed, 3, count, uint64_t, 1);
  CHECK_FIELD(struct nested, 0, u, float, 1);
  CHECK_FIELD(struct nested, 1, v, state, 1);
  CHECK_FIELD(struct nested, 2, part, struct part, 1);
  EXPECT(impel_type_of(struct nested)->fields[3].type->class == TYPE_OPAQUE);
  CHECK_FIELD(struct part, 0, values, impel_span, 1);
  CHECK_FIELD(squeezed, 1, b, int, 1);
  CHECK_FIELD(particle, 0, mass, float, 1);
  CHECK_FIELD(particle, 1, name, char, 6);
  CHECK_FIELD(particle, 2, hidden, foreign, 1);
}

static void test_signatures(void) {
  failure why = {.status = IMPEL_OK};
  const user_function *found = user_function_of(signature.declaration, &why);
  EXPECT(found && found == user_function_at(found->id) && found->arity == 2 && found->result == impel_type_of(state));
  EXPECT(found->parameters[0] == impel_type_of(point) && found->parameters[1] == type_of_pointer());
  const field *captures = found->captures->fields;
  EXPECT(captures[0].type == impel_type_of(float) && captures[1].type == type_of_pointer());
  EXPECT(captures[2].type == type_of_span(true));
  EXPECT(user_function_of(vague.declaration, &why)->captures->class == TYPE_OPAQUE);
  EXPECT(!user_function_at(0) && !user_function_at(UINT32_MAX));

  EXPECT(!user_function_of(hides_span.declaration, &why) && why.status == IMPEL_ERROR_TYPE);
  EXPECT(strstr(why.message, "`hides_span`") && strstr(why.message, "`unlearned`"));
  why.status = IMPEL_OK;
  EXPECT(!user_function_of(span_in_union.declaration, &why) && strstr(why.message, "union"));
}

int main(void) {
  test_spellings();
  test_fields();
  test_signatures();
}
