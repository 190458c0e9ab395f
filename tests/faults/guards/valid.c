// Pointers of every kind that is allowed give no report, and the results that C gives.
#include "arrays.h"

#include <assert.h>
#include <dlfcn.h>
#include <math.h>

enum { LENGTH = 70, MANY_ARRAYS = 40 };

// clang-format off
IMPEL_SHARED(
  typedef struct pair { int items[2]; } pair;
  typedef struct large { int items[40]; } large;
  typedef struct flags { unsigned low : 3, high : 9; char tag; } flags;
  typedef struct __attribute__((packed)) tight { char tag; int64_t value; } tight;
  typedef struct named { const char *name; const int *table; } named;

  static const int primes[] = {2, 3, 5, 7};
  static const named catalogue[] = {{"primes", primes}, {"ones", (const int[]){1, 1, 1, 1}}};

  static pair pair_of(int x) { return (pair){{x, x + 1}}; }
  static int twice(int x) { return 2 * x; }
  static int last_of(large all) { const int *end = all.items + 40; return end[-1]; }
  static void set_flags(flags *to, int x) { to->low = x & 7; to->high = x & 511; }
  static int depth_of(const int *outer, int levels) {
    const int own = *outer + 1;
    return levels == 0 ? own : depth_of(&own, levels - 1);
  }
);
// clang-format on

IMPEL_OP(int, add, (int a, int b), { return a + b; });

IMPEL_MAP_WITH(int, everything, (int own[3];), (int x), {
  assert(x >= 0);
  int exponent, sum, grid[2][3] = {{x, 1, 2}, {3, 4, 5}};
  flags bits;
  tight squeezed = {'t', x}, *indirect = &squeezed;
  large big = {.items[39] = x};
  char text[8];
  volatile pair watched = pair_of(x);
  int (*const steps[])(int) = {twice, abs};
  set_flags(&bits, x);
  frexp(x, &exponent);
  strcpy(text, catalogue[x % 2].name);
  memmove(text + 1, text, 4);
  memcpy(&sum, env.own + x % 3, sizeof sum);
  impel_atomic_add(&sum, 1);
  __builtin_add_overflow(sum, exponent, &sum);
  watched.items[x % 2]++;
  const pair seen = watched;
  sum += impel_local_reduce(impel_span_of_array(grid[x % 2], 3), add, 0) + pair_of(x).items[x % 2] + seen.items[1];
  sum += catalogue[x % 2].table[x % 4] + text[2] + "abc"[x % 3] + (int[]){7, 8}[x % 2] + last_of(big);
  return sum + (int)indirect->value + bits.low + bits.high + steps[x % 2](x) + depth_of(&x, x % 20);
});

TEST(variables_constants_literals_and_the_library) {
  int results[LENGTH];
  OK(impel_transform(impel_wrap(int, results, LENGTH), impel_bind(everything, {10, 20, 30}),
                     impel_cast(int, impel_iota(LENGTH)), .on = place));
  for (int x = 0; x < LENGTH; x++) EXPECT_EQ(results[x], impel_call_with(everything, ({10, 20, 30}), x));
}

IMPEL_MAP(named, entry_at, (int64_t i), { return catalogue[i % 2]; });
IMPEL_MAP(int, initial_of, (named entry), { return entry.name[0] + entry.table[3]; });

TEST(a_constant_passes_from_one_function_to_another) {
  int results[2];
  OK(impel_transform(impel_wrap(int, results, 2), initial_of, impel_map(entry_at, impel_iota(2)), .on = place));
  EXPECT(results[0] == 'p' + 7 && results[1] == 'o' + 1);
}

TEST(a_constant_passes_from_one_call_to_another) {
  int results[2];
  const impel_range entries = ROOM(named, 2);
  OK(impel_transform(entries, entry_at, impel_iota(2)));
  OK(impel_transform(impel_wrap(int, results, 2), initial_of, entries, .on = place));
  EXPECT(results[0] == 'p' + 7 && results[1] == 'o' + 1);
}

IMPEL_STRUCT(stretch, {
  const int *first;
  int length;
});
IMPEL_MAP(int, ends_of, (stretch s), { return s.first[0] + s.first[s.length - 1]; });

TEST(the_first_and_last_elements_of_many_arrays) {
  const impel_place places[] = {place, impel_managed(place.device), impel_pinned()};
  stretch stretches[MANY_ARRAYS];
  int numbers[MANY_ARRAYS + 1], results[MANY_ARRAYS];
  for (int i = 0; i <= MANY_ARRAYS; i++) numbers[i] = i + 1;
  for (int i = 0; i < MANY_ARRAYS; i++)
    stretches[i] =
        (stretch){impel_address(owned(impel_clone(places[i % 3], impel_wrap(int, numbers, (size_t)i + 1)))), i + 1};
  OK(impel_transform(impel_wrap(int, results, MANY_ARRAYS), ends_of, impel_wrap(stretch, stretches, MANY_ARRAYS),
                     .on = place));
  for (int i = 0; i < MANY_ARRAYS; i++) EXPECT_EQ(results[i], i + 2);
}

IMPEL_MAP(int, last_before, (stretch s), { return s.first[-1]; });
IMPEL_MAP_WITH(int, back_from, (const int *end;), (int64_t i), { return env.end[-1 - i]; });

TEST(a_pointer_to_the_end_of_an_array) {
  enum { WHOLE_BLOCK = 128 }; // so that the next array may begin there
  const impel_range numbers = owned(impel_clone(place, impel_cast(int, impel_iota(WHOLE_BLOCK))));
  ROOM(int, WHOLE_BLOCK);
  const int *end = (int *)impel_address(numbers) + WHOLE_BLOCK;
  int sum;
  OK(impel_reduce(&sum, impel_map(impel_bind(back_from, end), impel_iota(2))));
  EXPECT_EQ(sum, 127 + 126);
  OK(impel_reduce(&sum, impel_map(last_before, LIST(stretch, {end, 0}, {end - 1, 0}))));
  EXPECT_EQ(sum, 127 + 126);
}

#define DRIVER(name, ...) (__extension__(int (*)(__VA_ARGS__)) dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))

TEST(cuda_memory_that_impel_was_never_shown) {
  void *context;
  int *memory[3], sum;
  EXPECT(DRIVER("cuDevicePrimaryCtxRetain", void **, int)(&context, place.device) == 0 &&
         DRIVER("cuCtxPushCurrent_v2", void *)(context) == 0);
  EXPECT(DRIVER("cuMemAlloc_v2", int **, size_t)(&memory[0], sizeof(int)) == 0);
  EXPECT(DRIVER("cuMemAllocManaged", int **, size_t, unsigned)(&memory[1], sizeof(int), 1) == 0);
  EXPECT(DRIVER("cuMemHostAlloc", int **, size_t, unsigned)(&memory[2], sizeof(int), 1) == 0);
  for (int k = 0; k < 3; k++)
    EXPECT(DRIVER("cuMemcpyAsync", int *, int *, size_t, void *)(memory[k], &(int){1 << k}, sizeof(int), NULL) == 0 &&
           DRIVER("cuStreamSynchronize", void *)(NULL) == 0);
  OK(impel_reduce(&sum, impel_map(ends_of, LIST(stretch, {memory[0], 1}, {memory[1], 1}, {memory[2], 1}))));
  EXPECT_EQ(sum, 14);
  for (int k = 0; k < 3; k++) EXPECT(DRIVER(k < 2 ? "cuMemFree_v2" : "cuMemFreeHost", int *)(memory[k]) == 0);
  EXPECT(DRIVER("cuCtxPopCurrent_v2", void **)(&context) == 0);
}

TEST(host_pointers_where_the_device_reaches_them) {
  enum { PAGEABLE_MEMORY_ACCESS = 88 };
  static int in_static[] = {1, 2};
  int reaches = 0, sum, *on_heap = HOST(int, 2);
  on_heap[0] = on_heap[1] = 10;
  const impel_range stored = LIST(stretch, {in_static, 2}, {on_heap, 2});
  EXPECT(DRIVER("cuDeviceGetAttribute", int *, int, int)(&reaches, PAGEABLE_MEMORY_ACCESS, place.device) == 0);
  EXPECT_EQ(impel_reduce(&sum, impel_map(ends_of, stored)), reaches ? IMPEL_OK : IMPEL_ERROR_ACCESS);
  EXPECT(!reaches || sum == 23);
}

// ---- After a fault

// clang-format off
IMPEL_SHARED(
  typedef struct vast { char filler[1 << 20]; int last; } vast;
  static vast *vast_at(impel_writable_span all, int64_t i) { return (vast *)&impel_at(int, all, i); }
  static char *byte_at(impel_writable_span all, int64_t i) { return (char *)&impel_at(int, all, i); }
);

IMPEL_EFFECT_WITH(goes_on, (impel_writable_span all; impel_span stretches;), (int64_t way), {
  static const char filler[1 << 12] = {1};
  if (way == 0) vast_at(env.all, -1)->last = 1;
  if (way == 1) byte_at(env.all, -1)[1L << 40] = 1;
  if (way == 2) impel_at(int, env.all, 0) = impel_at(stretch, env.stretches, -1).first[0];
  if (way == 3) memcpy(byte_at(env.all, -1), filler, sizeof filler);
  if (way == 4) impel_atomic_add(&vast_at(env.all, -1)->last, 1);
  if (way == 5) for (char *at = byte_at(env.all, 0); at[at == byte_at(env.all, 0) ? 0 : 1L << 40] != 9;) at = byte_at(env.all, -1);
});
// clang-format on

TEST(the_statement_of_a_span_fault_reaches_no_bad_address) {
  const impel_writable_span all = impel_writable_span_of(LIST(int, 0));
  const impel_span stretches = impel_span_of(owned(impel_clone(place, impel_wrap(stretch, &(stretch){0}, 1))));
  for (int way = 0; way <= 5; way++) {
    const impel_function faulty = impel_bind(goes_on, all, stretches);
    REFUSED(impel_for_each(faulty, impel_sequence(way, 1, 1)), BOUNDS, "index -1");
    REFUSED(impel_for_each(faulty, impel_sequence(way, 1, 1), .check = IMPEL_CHECK_UNGUARDED), BOUNDS, "index -1");
  }
}

TEST(a_loop_is_guarded_too) {
  const impel_range numbers = owned(impel_clone(place, impel_cast(int, impel_sequence(1, 1, 6))));
  int *x = impel_address(numbers), total = 0;
  REFUSED(impel_for_2d(r, 0, 2, c, 0, 4, (x), { x[r * 4 + c] += 0; }), ACCESS,
          "element 1:", "past the end of the array of 24 bytes");
  OK(impel_for(i, 6, (x), impel_sum_of(total), { total += x[i]; }));
  EXPECT_EQ(total, 21);
}

// The first element waits for the last, which is in another block. It gives up if its read is hoisted from the loop.
IMPEL_EFFECT_WITH(hand_over, (volatile int *flag; int *seen; int64_t last;), (int64_t i), {
  if (i == env.last) *env.flag = 1;
  for (int tries = 0; i == 0 && tries < 1 << 28; tries++) {
    if (!*env.flag) continue;
    *env.seen = 1;
    return;
  }
});

TEST(a_volatile_read_sees_the_write_of_another_element) {
  enum { ELEMENTS = 600 };
  const impel_range words = LIST(int, 0, 0);
  int *const flag = impel_address(words), seen;
  OK(impel_for_each(impel_bind(hand_over, flag, flag + 1, ELEMENTS - 1), impel_iota(ELEMENTS)));
  OK(impel_get(&seen, words, 1));
  EXPECT_EQ(seen, 1);
}
