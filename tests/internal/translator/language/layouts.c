// Packed and aligned types, flexible arrays, bit-fields and enums, as the compiler of this file lays them out.
#include "probes.h"

#pragma GCC diagnostic ignored "-Waddress-of-packed-member"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wbool-operation"
#endif

// clang-format off
#pragma pack(push, 2)
IMPEL_SHARED(
  typedef struct { uint8_t kind; uint32_t length; uint64_t bits : 50; double when; } header;
  _Pragma("pack(push, 1)") typedef struct { char tag; int value; } tight; _Pragma("pack(pop)")
  typedef struct { char tag; int value; } less_tight;
);
IMPEL_STRUCT(reading, { uint8_t kind; double value; });
IMPEL_MAP_WITH(double, weighed, (uint8_t kind; double factor;), (reading r), {
  return r.kind == env.kind ? r.value * env.factor : 0;
});
#pragma pack(pop)

IMPEL_SHARED(
  typedef __attribute__((aligned(1), may_alias)) uint32_t unaligned32;
  typedef float wide_float __attribute__((aligned(16)));
  typedef struct { int32_t x; double y; } inner;
  typedef inner loose_inner __attribute__((aligned(1)));
  struct __attribute__((packed)) record { char tag; uint32_t words[2]; inner part, parts[2]; const char *name; };
  struct spaced { char tag; wide_float value; unaligned32 last; };
  static const struct record known = {1, {2, 3}, {4, 5}, {[1] = {6, 7}}, "name"};
  static inline double sum_of(inner part) { return part.x + part.y; }
  static inline uint32_t bumped(uint32_t *word) { return ++*word; }

  struct message { int16_t count; int64_t items[]; };
  struct entry { uint64_t offset : 40, tag : 24; int64_t delta : 33; unsigned small : 3; bool seen : 1; };
  union flags { unsigned low : 5; uint32_t all; };
  static const union flags preset = {21};
  enum { TOP = 0x8000000000000000U, BOTTOM = 1 };
  enum { MINUS = -1, HIGH_BIT = 0x80000000 };
);

PROBE(pragmas,
  const uint8_t bytes[32] = {7, 1, 100, (uint8_t)i, 0, 0, 9, 8, 7, 6, 5, 4, 3};
  header h;
  memcpy(&h, bytes, sizeof h);
  NOTE(h.length); NOTE((uint64_t)h.bits); NOTE(sizeof h); NOTE(_Alignof(header)); NOTE(offsetof(header, when));
  NOTE(sizeof(tight)); NOTE(sizeof(less_tight)); NOTE(sizeof(struct { char tag; int value; }));
);

PROBE(misaligned,
  struct record all[3] = {known, known, {.words = {(uint32_t)i}}};
  struct record *one = &all[(i + 3) % 3];
  one->words[i & 1] += 5; one->part.y *= i; one->parts[0] = one->part; one->parts[i & 1].x++;
  NOTE(one->words[0]); NOTE(*(one->words + 1)); NOTE(sum_of(one->parts[0])); NOTE(sum_of(one->parts[1]));
  NOTE(all[1].name[i & 3]); NOTE(known.parts[i & 1].y); NOTE(_Alignof(__typeof__(one->part)));
  uint8_t bytes[40] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  *(unaligned32 *)(bytes + 9 + (i & 3)) = *(const unaligned32 *)(bytes + (i & 3)) + 1;
  loose_inner *far = (loose_inner *)(bytes + 17 + (i & 3));
  *far = one->part;
  NOTE(bytes[12]); NOTE(far->y); NOTE(sizeof(struct spaced)); NOTE(offsetof(struct spaced, last));
  struct __attribute__((packed, aligned(4))) { int16_t tag; int32_t value; int16_t end; } two[2] = {{1, i, 2}, {3, 4, 5}}, kept;
  two[i >> 1 & 1].end++;
  kept = two[i & 1];
  NOTE(kept.value + kept.end);
  wide_float local = 1;
  NOTE((uintptr_t)&local % 16);
);

PROBE(escaping,
  struct record all[2] = {known, known};
  NOTE(bumped(&all[i & 1].words[1])); NOTE(all[0].words[1]);
);

PROBE(flexible,
  int64_t room[4] = {0, 10, 20, 30};
  struct message *m = (struct message *)room;
  m->items[1] += i;
  NOTE(m->items[(i + 3) % 3]); NOTE(sizeof *m); NOTE((char *)m->items - (char *)m); NOTE(offsetof(struct message, items));
);

PROBE(bit_fields,
  struct entry e = {0xABCDEF0123 + i, 5, i, 1, i & 1}, *at = &e;
  NOTE((uint64_t)(e.offset << 8) >> 12); NOTE((uint64_t)(e.tag - e.offset) >> 12); NOTE(e.offset > -1); NOTE(-1L < e.offset); NOTE(e.delta / 2u);
  NOTE((e.small = i) - 9 < 0); NOTE((e.small += i) - 9 < 0); NOTE(++e.small - 9 < 0); NOTE(e.small++ - 9 < 0);
  NOTE((e.tag++, e.small) - 9 < 0); NOTE(({ e.small; }) - 9 < 0); NOTE(e.small /= -1);
  NOTE(at++->seen++); NOTE(e.seen); NOTE(e.seen--); NOTE(--e.seen); NOTE(at - &e);
  const union flags none = {0};
  NOTE(preset.low); NOTE(none.all);
  NOTE(TOP >> 62); NOTE(sizeof BOTTOM); NOTE(HIGH_BIT > MINUS); NOTE(sizeof HIGH_BIT); NOTE(-HIGH_BIT);
);
// clang-format on

static void test_packed_elements(void) {
  const reading readings[] = {{1, 0.5}, {2, 8}, {1, 2}};
  double found[3];
  FETCH(double, found, impel_map(impel_bind(weighed, 1, 4), impel_wrap(reading, readings, 3)));
  EXPECT(found[0] == 2 && found[1] == 0 && found[2] == 8);
}

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  CHECK_PROBE(pragmas, 0);
  CHECK_PROBE(misaligned, 0);
  CHECK_PROBE(escaping, 0);
  CHECK_PROBE(flexible, 0);
  CHECK_PROBE(bit_fields, 0);
  test_packed_elements();
}
