// Initialisers, tables and layouts.
#include "probes.h"

#include <math.h>

// Braces are left out, and values set twice, on purpose.
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Woverride-init"

typedef float real;
enum { DIMENSIONS = 3 };
typedef struct atom {
  real mass, position[DIMENSIONS];
  struct atom *next;
} atom;
IMPEL_ADOPT(struct atom, (real, mass), (real[DIMENSIONS], position), (struct atom *, next));

// clang-format off
IMPEL_STRUCT(point, { int x, y; });
IMPEL_SHARED(
  enum { LOW = 1, HIGH = LOW + 2 * sizeof(short) };
  typedef struct { point from, to; char name[4]; } line;
  typedef union { float number; uint32_t bits; unsigned char bytes[4]; } pun;
  struct outer { struct inner { int a; } first; struct { int b; union { int c; double d; }; }; const int e; };
  struct flags { unsigned low : 3, : 2; int middle : 5; bool on : 1; unsigned : 0; uint8_t last : 7; };
  struct __attribute__((packed)) tight { char tag; int32_t value; };
  struct roomy { char tag; _Alignas(32) short value; long double unused; };
  struct node; struct list { struct node *head; }; struct node { struct list rest; int value; };

  static const double weights[] = {[HIGH] = 1.0 / 3, [LOW] = -INFINITY, 2, NAN};
  static const line lines[2] = {{.to.y = 4, "ab"}, 1, 2, 3, 4, {'x'}};
  static const char *const words[] = {"zero", "one", NULL};
  static const char grid[][3] = {"ab", "cde"};
  static const int offset = 3, *const second = &lines[1].from.y;
  static const point *const origin = &(const point){.y = 9};
  static const pun one = {.bits = 0x3f800000};

  static int sum(const int *numbers, int count) { return count == 0 ? 0 : *numbers + numbers[count - 1]; }
  static int corner(int n, int rows[n][2]) { return rows[n - 1][1]; }
  static int (*row_of(int rows[][2], int k))[2] { return &rows[k]; }
  static int squared(int n) { static const int squares[] = {0, 1, 4, 9}; return squares[n & 3]; }
);

PROBE(initializers,
  point p = {.y = i, .x = 1};
  p = (point){p.y, p.x};
  NOTE(p.x); NOTE(p.y); NOTE((point){.y = 3}.x); NOTE(((int[]){4, 5, 6})[(i + 3) % 3]); NOTE(sum((int[]){i, 2, 3}, 3));
  point *kept = &(point){i, 2};
  kept->y += 5;
  NOTE(kept->x + kept->y); NOTE(sizeof (int[]){1, 2, 3}); NOTE((int){i}); NOTE(++(point){i, 0}.x);
  int sparse[] = {[5] = i, 7, [1] = 2, [1] = 3};
  NOTE(sizeof sparse); NOTE(sparse[0]); NOTE(sparse[1]); NOTE(sparse[5]); NOTE(sparse[6]);
  const line flat = {1, 2, 3, i, "xyz"}, mixed = {p, 8}, jumpy = {.to.x = 1, 2, .from = p, .name[2] = 'k', 'l'};
  NOTE(flat.to.y); NOTE(flat.name[2]); NOTE(mixed.from.x); NOTE(mixed.to.x); NOTE(mixed.to.y); NOTE(jumpy.to.y);
  NOTE(jumpy.name[3]); NOTE(jumpy.name[1]); NOTE(jumpy.from.x);
  int rows[][2] = {1, 2, {3}, [2][1] = i, 8};
  NOTE(sizeof rows); NOTE(corner(3, rows)); NOTE((*row_of(rows, 3))[0]); NOTE(rows[1][1]);
  char text[] = "abc", exact[3] = {"abc"}, padded[6] = "a";
  NOTE(sizeof text); NOTE(exact[2]); NOTE(padded[5]);
  const pun zero = {0}, last = {.number = 2, .bytes = {1, i}};
  NOTE(zero.bits); NOTE(last.bits); NOTE((pun){i}.bits);
  struct outer nested = {.c = i, .b = 2, .e = 3, .first = {4}}, unset;
  const struct inner inside = nested.first;
  unset.d = 0.5;
  NOTE(nested.b + nested.c * nested.e); NOTE(inside.a); NOTE(unset.d); NOTE(offsetof(struct outer, d));
);

PROBE(tables,
  NOTE(sizeof weights); NOTE(weights[(i + 3) % 6]); NOTE(lines[0].to.y); NOTE(lines[0].name[1]); NOTE(lines[1].name[0]);
  NOTE(words[i & 1][2]); NOTE(!words[2]); NOTE(sizeof grid); NOTE(grid[i & 1][2]); NOTE(offset + *second);
  NOTE(origin->y); NOTE(one.number); NOTE(squared(i));
  const line *chosen = i > 0 ? &lines[1] : &(line){{5}};
  NOTE(chosen->from.x);
);

PROBE(layouts,
  struct flags set = {i, -i, i & 2, 99};
  set.low += 7;
  NOTE(sizeof set); NOTE(set.low); NOTE(set.low - 8); NOTE(set.middle); NOTE(set.on); NOTE(set.last);
  NOTE(i > 0 ? set.low : -1);
  struct tight packed[2] = {{1, i}, {2, 3 * i}};
  NOTE(sizeof packed); NOTE(packed[i & 1].value);
  struct roomy aligned = {.value = 2};
  _Alignas(64) char buffer[3] = {1};
  NOTE(sizeof aligned); NOTE(aligned.value); NOTE((uintptr_t)buffer % 64);
  struct node tail = {.value = i}, head = {{&tail}, 1};
  NOTE(head.rest.head->value);
  atom foreign = {.position = {[2] = i}, .mass = 0.1F};
  const real product = foreign.mass * foreign.position[2];
  NOTE(product); NOTE(sizeof(struct atom));
);
// clang-format on

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  CHECK_PROBE(initializers, 0);
  CHECK_PROBE(tables, 0);
  CHECK_PROBE(layouts, 0);
}
