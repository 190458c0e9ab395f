// Each kind of code that touches memory: local variables, constants, helpers, the C library, atomics and the
// algorithms.
#include "planted.h"

#include <stdio.h>

IMPEL_STRUCT(word, { const char *letters; });
IMPEL_STRUCT(row, { impel_writable_span items; });
IMPEL_STRUCT(action, { int (*apply)(int); });

// clang-format off
IMPEL_SHARED(
  static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

  static int sum_of(const int *items, int64_t count) {
    int sum = 0;
    while (count-- > 0) sum += *items++;
    return sum;
  }

  static void remember(const int **where, int value) {
    const int own = value;
    const int *volatile address = &own;
    *where = address;
  }

  static int negated(int x) { return -x; }

  static int ackermann(int m, int n) { return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1)); }
);
// clang-format on

IMPEL_MAP(int, tally_digit, (int64_t digit), {
  int counts[10] = {0};
  counts[digit]++;
  return counts[3];
});

IMPEL_MAP(int, sum_of_first, (int64_t count), {
  const int three[] = {1, 2, 3}, more[] = {4, 5, 6};
  return sum_of(three, count) + sum_of(more, 3);
});

IMPEL_MAP(int, recall, (int64_t is_dangling), {
  const int own = 4, *address = &own;
  if (is_dangling) remember(&address, 5);
  return *address;
});

IMPEL_MAP(int, days_in, (int64_t month), { return days[month]; });

IMPEL_MAP(int, capitalise, (int64_t is_literal), {
  char own[] = "word";
  char *text = is_literal ? "word" : own;
  text[0] = 'W';
  return text[0];
});

static impel_status run_on(impel_function function, int64_t first, size_t count) {
  return impel_transform(ROOM(count), function, impel_sequence(first, 1, count));
}

BAD_POINTER(local_index, "An index past a local array", "invalid write of 4 bytes", "at `counts[digit]++`, element 10",
            "is 0 bytes past the end of the local variable `counts`, which has 40 bytes") {
  return run_on(tally_digit, 0, 10 + is_faulty);
}

BAD_POINTER(local_in_helper, "A helper that runs past its caller's array", "in `sum_of` (",
            "reached from `sum_of_first`, at `sum += *items++`, element 4",
            "past the end of the local variable `three`") {
  return run_on(sum_of_first, 0, 4 + is_faulty);
}

BAD_POINTER(dangling_local, "A pointer to a variable of a helper that has returned", "at `return *address`",
            "local variable") {
  return run_on(recall, is_faulty, 1);
}

BAD_POINTER(constant_index, "An index past a constant table", "element 11", "past the end of the constant `days`") {
  return run_on(days_in, is_faulty, 12);
}

BAD_POINTER(write_to_literal, "A write to a string literal", "invalid write of 1 byte in",
            "is in a literal, which cannot be changed") {
  return run_on(capitalise, is_faulty, 1);
}

IMPEL_MAP(int, grow, (int64_t m), { return ackermann((int)m, m > 2 ? 100000 : 5); });

PLANTED(deep_recursion, "Recursion that overflows the stack", IMPEL_ERROR_LIMIT,
        {"stack overflow in `ackermann` (", "reached from `grow`", "element 2", "Write it as a loop"}) {
  return run_on(grow, is_faulty, 3);
}

// ---- The C library

IMPEL_SHARED(enum {COPY, CLEAR, MEASURE, PRINT};);

IMPEL_EFFECT_WITH(use_library, (int routine; char *to;), (word from, int count), {
  if (env.routine == COPY) memcpy(env.to, from.letters, (size_t)count);
  if (env.routine == CLEAR) memset(env.to, 0, (size_t)count);
  if (env.routine == MEASURE) env.to[0] = (char)strlen(from.letters);
  if (env.routine == PRINT) printf("%d%% %.2s %s\n", count, "it is", from.letters);
});

static const char *text_of(const char *letters, size_t count) {
  return impel_address(kept(impel_clone(DEVICE, impel_wrap(char, letters, count))));
}

static impel_status call_library(int routine, const char *letters, int count) {
  return impel_for_each(impel_bind(use_library, routine, impel_address(ROOM(LENGTH))), LIST(word, {letters}),
                        LIST(int, count));
}

BAD_POINTER(long_memcpy, "`memcpy` from too short a source", "invalid read of 40 bytes in `use_library`",
            "at `memcpy(env.to, from.letters, (size_t)count)`", "is only 8 bytes from the end") {
  return call_library(COPY, text_of("letters", 8), is_faulty ? 40 : 8);
}

BAD_POINTER(long_memset, "`memset` of too many bytes", "invalid write of 401 bytes", "at `memset(") {
  return call_library(CLEAR, NULL, LENGTH * (int)sizeof(int) + is_faulty);
}

BAD_POINTER(unterminated, "`strlen` of a text with no terminator", "invalid read of 1 byte", "strlen(from.letters)`",
            "is 0 bytes past the end of the array of 4 bytes") {
  return call_library(MEASURE, text_of("text", is_faulty ? 4 : 5), 0);
}

BAD_POINTER(printed_host_string, "`printf` of a host string", "at `printf(\"%d%% %.2s %s\\n\"",
            "is host static memory") {
  return call_library(PRINT, is_faulty ? "text" : text_of("text", 5), 1);
}

// ---- Atomics and loops

IMPEL_EFFECT_WITH(count_in, (int *bins;), (int64_t bin), { impel_atomic_add(&env.bins[bin], 1); });

IMPEL_EFFECT_WITH(add_under_lock, (int *lock; volatile int *total;), (int64_t i), {
  while (impel_atomic_exchange(env.lock, 1) != 0) continue;
  *env.total += (int)i;
  impel_atomic_exchange(env.lock, 0);
});

IMPEL_MAP_WITH(int, position_of, (const int *items;), (int64_t wanted), {
  int i = 0;
  while (env.items[i] != wanted) i++;
  return i;
});

BAD_POINTER(atomic_past_end, "An atomic past the end", "invalid atomic update of 4 bytes",
            "at `impel_atomic_add(&env.bins[bin], 1)`, element 100") {
  return impel_for_each(impel_bind(count_in, impel_address(NUMBERS(LENGTH))), impel_iota(LENGTH + is_faulty));
}

BAD_POINTER(lock_left_taken, "A null pointer while others wait for a lock", "at `*env.total += (int)i`", "is null") {
  return impel_for_each(
      impel_bind(add_under_lock, impel_address(NUMBERS(1)), is_faulty ? NULL : impel_address(NUMBERS(1))),
      impel_iota(8));
}

BAD_POINTER(missing_sentinel, "A search for a value that is not there", "at `env.items[i] != wanted`, element 1",
            "is 0 bytes past the end") {
  return run_on(impel_bind(position_of, impel_address(NUMBERS(LENGTH))), LENGTH - 2 + is_faulty, 2);
}

// ---- Local algorithms, function pointers and operators

IMPEL_EFFECT(sort_row, (row r), { impel_local_sort(int, r.items); });

IMPEL_MAP(int, act, (action given), {
  int (*const apply)(int) = given.apply ? given.apply : negated;
  return apply(3);
});

IMPEL_OP(word, first_in_alphabet, (word a, word b), { return strcmp(b.letters, a.letters) < 0 ? b : a; });

BAD_POINTER(stale_stored_span, "A local sort of a stored span whose array was freed", "in `sort_row`",
            "at `impel_local_sort(...)`", "is freed memory") {
  const impel_range items = counting(DEVICE, LENGTH), rows = LIST(row, {impel_writable_span_of(items)});
  if (is_faulty) impel_free(items);
  const impel_status status = impel_for_each(sort_row, rows);
  if (!is_faulty) impel_free(items);
  return status;
}

BAD_POINTER(host_function, "A call through a stored pointer to host code", "invalid call in `act`",
            "is no function of this kernel") {
  return impel_transform(ROOM(1), act, LIST(action, {is_faulty ? negated : NULL}));
}

BAD_POINTER(host_string_in_operator, "An operator that compares a host string", "impel_reduce",
            "in `first_in_alphabet`", "b : a`: address 0x", "is host static memory") {
  word first;
  return impel_reduce(&first, LIST(word, {text_of("pear", 5)}, {is_faulty ? "apple" : text_of("apple", 6)}),
                      .op = first_in_alphabet);
}
