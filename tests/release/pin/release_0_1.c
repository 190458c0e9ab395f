// A program written against release 0.1, with every public name of it. It must keep working, so never edit it.
#include <impel.h>

#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define INTS(...) impel_wrap(int, ((int[]){__VA_ARGS__}), sizeof((int[]){__VA_ARGS__}) / sizeof(int))
#define GIVES(call, range, ...) (IMPEL_CHECK(call), expect_start(__LINE__, range, INTS(__VA_ARGS__)))
#define HOLDS(range, ...) expect_start(__LINE__, range, INTS(__VA_ARGS__))
#define ANSWERS(call, condition) (IMPEL_CHECK(call), EXPECT(condition))

static void expect_start(int line, impel_range range, impel_range wanted) {
  bool same;
  IMPEL_CHECK(impel_equal(&same, impel_slice(range, 0, impel_length(wanted)), wanted, .on = impel_host()));
  if (same) return;
  printf("line %d: ", line);
  IMPEL_CHECK(impel_print(stdout, range));
  exit(1);
}

struct foreign {
  int id;
  float weights[2];
};
IMPEL_ADOPT(struct foreign, (int, id), (float[2], weights));
IMPEL_STRUCT(pair, { int key, value; });
IMPEL_SHARED(enum {TWO = 2};);
IMPEL_BEGIN_SHARED();
static inline int doubled(int x) { return 2 * x; }
IMPEL_END_SHARED();

IMPEL_MAP(int, twice, (int x), { return doubled(x); });
IMPEL_MAP(bool, is_odd, (int x), { return x % TWO; });
IMPEL_OP(int, add, (int a, int b), { return a + b; });
IMPEL_LESS(greater, (int a, int b), { return a > b; });
IMPEL_EQUAL(same_parity, (int a, int b), { return impel_call(is_odd, a) == impel_call(is_odd, b); });
IMPEL_MAP_WITH(int, scaled, (int factor;), (int x), { return env.factor * x; });
IMPEL_OP_WITH(int, add_modulo, (int modulus;), (int a, int b), { return (a + b) % env.modulus; });
IMPEL_LESS_WITH(less_modulo, (int modulus;), (int a, int b), { return a % env.modulus < b % env.modulus; });
IMPEL_EQUAL_WITH(equal_modulo, (int modulus;), (int a, int b), { return (a - b) % env.modulus == 0; });

IMPEL_EFFECT(sort_row, (impel_writable_span row), { impel_local_sort(int, row); });
IMPEL_MAP(int, row_sum, (impel_span row), { return impel_local_reduce(row, add, 0); });
IMPEL_EFFECT_WITH(update, (impel_writable_span cells;), (int x), {
  int expected = 0;
  impel_atomic_add(&impel_at(int, env.cells, 0), x);
  impel_atomic_min(&impel_at(int, env.cells, 1), -x);
  impel_atomic_max(&impel_at(int, env.cells, 2), x);
  impel_atomic_exchange(&impel_at(int, env.cells, 3), 7);
  impel_atomic_compare_exchange(&impel_at(int, env.cells, 4), &expected, 9);
});
IMPEL_MAP_WITH(int, work_locally, (impel_span in;), (int x), {
  int room[2];
  const impel_writable_span two = impel_writable_span_of_array(room, 2);
  impel_local_transform(two, twice, impel_subspan(env.in, 0, 2)); // 2, 4
  impel_local_inclusive_scan(two, two, add);                      // 2, 6
  impel_local_exclusive_scan(two, two, add, x);                   // x, x + 2
  const int64_t rising = impel_local_lower_bound(int, impel_span_of_array(room, 2), x + 1);
  impel_local_sort_by(two, greater);
  const int64_t falling = impel_local_lower_bound_by(impel_read_only(two), x - 1, greater);
  return impel_call_with(scaled, (.factor = 100), room[0]) + (int)(10 * rising + falling) * (env.in.length == 3);
});

static void *take_memory(size_t bytes, void *count) {
  ++*(int *)count;
  return aligned_alloc(64, (bytes + 63) / 64 * 64);
}

static void return_memory(void *memory, size_t bytes, void *count) {
  *(int *)count -= bytes > 0;
  free(memory);
}

static void places(void) {
  const impel_place all[] = {impel_host(), impel_pinned(), impel_best(), impel_managed(1), impel_sharded()};
  const impel_place_kind kinds[] = {IMPEL_PLACE_HOST, IMPEL_PLACE_PINNED, IMPEL_PLACE_DEVICE, IMPEL_PLACE_MANAGED,
                                    IMPEL_PLACE_SHARDED};
  for (int k = 0; k < 5; k++) EXPECT(all[k].kind == kinds[k]);
  EXPECT(impel_place_of(impel_iota(1)).kind == IMPEL_PLACE_NONE && impel_device(1).device == 1);
  EXPECT(impel_device_count() == 2 && strcmp(impel_place_name(impel_device(1)), "device 1") == 0);
  char about[4096];
  EXPECT(impel_describe(about, sizeof about) > 0 && strstr(about, IMPEL_VERSION));

  int blocks = 0;
  IMPEL_CHECK(impel_set_allocator(impel_host(), &(impel_allocator){take_memory, return_memory, &blocks}));
  const impel_range lent = impel_alloc(impel_host(), int, 1);
  ANSWERS(impel_set_allocator(impel_host(), NULL), blocks == 1);
  ANSWERS(impel_free(lent), blocks == 0);
  IMPEL_CHECK(impel_set_memory_limit(impel_device(0), SIZE_MAX));
  impel_release_scratch();

  const impel_range cut =
      impel_alloc_shards(((impel_place[]){impel_device(1), impel_device(0)}), int, ((size_t[]){1, 2}), 2);
  GIVES(impel_copy(cut, INTS(4, 5, 6)), impel_shard(cut, 1), 5, 6);
  EXPECT(impel_shard_count(cut) == 2);
  impel_free(cut);
}

static void arrays_and_types(void) {
  impel_range array = impel_clone(impel_host(), INTS(1, 2)), other = impel_alloc_like(array, 1);
  GIVES(impel_append(&array, INTS(3, 4)), array, 1, 2, 3, 4);
  ANSWERS(impel_resize(&array, 3), impel_length(array) == 3);
  int *pointer, got;
  IMPEL_CHECK(impel_set(array, 1, 8));
  ANSWERS(impel_get(&got, array, 1), got == 8);
  ANSWERS(impel_host_pointer(&pointer, array), pointer == impel_address(array));
  impel_free(array, other);
  EXPECT(impel_validate(array) == IMPEL_ERROR_FREED);

  const impel_type *type = impel_type_of(pair);
  EXPECT(strcmp(impel_type_name(type), "pair") == 0 && impel_type_size(impel_type_of(struct foreign)) == 12);
  EXPECT(impel_element_type(other) == impel_type_of_kind(IMPEL_KIND_INT32) &&
         impel_type_kind(type) == IMPEL_KIND_OTHER);
  const impel_value value = impel_value_at(type, &(pair){1, 2});
  HOLDS(impel_field(impel_constant(value, 2), value), 2, 2);
}

static void lazy_ranges(impel_range out) {
  HOLDS(impel_reversed(impel_stride(impel_iota(5), 2)), 4, 2, 0);
  HOLDS(impel_permute(impel_sequence(10, -1, 3), INTS(2, 0)), 8, 10);
  HOLDS(impel_field(impel_zip(pair, INTS(1), INTS(2)), key), 1);
  HOLDS(impel_cast(uint8_t, INTS(257)), 1);
  GIVES(impel_copy(impel_mapped_output(twice, out), INTS(4)), out, 8);
  IMPEL_CHECK(impel_copy(impel_discard(int, 1), INTS(4)));

  const impel_function builtins[] = {impel_plus,   impel_times,   impel_min,         impel_max,        impel_bit_and,
                                     impel_bit_or, impel_bit_xor, impel_logical_and, impel_logical_or, impel_minus};
  const impel_builtin numbers[] = {IMPEL_BUILTIN_PLUS,    IMPEL_BUILTIN_TIMES,       IMPEL_BUILTIN_MIN,
                                   IMPEL_BUILTIN_MAX,     IMPEL_BUILTIN_BIT_AND,     IMPEL_BUILTIN_BIT_OR,
                                   IMPEL_BUILTIN_BIT_XOR, IMPEL_BUILTIN_LOGICAL_AND, IMPEL_BUILTIN_LOGICAL_OR,
                                   IMPEL_BUILTIN_MINUS};
  const int results[] = {9, 18, 3, 6, 2, 7, 5, 1, 1, 3};
  for (int k = 0; k < 10; k++) {
    HOLDS(impel_map(builtins[k], INTS(6), INTS(3)), results[k]);
    HOLDS(impel_map(impel_builtin_function(numbers[k]), INTS(6), INTS(3)), results[k]);
  }
  EXPECT(!impel_function_name(impel_builtin_function(IMPEL_BUILTIN_NONE)) &&
         impel_result_type(add) == impel_type_of(int));
}

static void random_numbers(void) {
  uint64_t bits;
  int64_t integer;
  double uniform, normal;
  impel_random streams[4];
  for (int k = 0; k < 4; k++) streams[k] = impel_random_stream(0, 0);
  ANSWERS(impel_get(&bits, impel_random_bits(0, 1), 0), bits == 0xe169c58d6627e8d5);
  EXPECT(bits == impel_bits_at(0, 0) && bits == impel_next_bits(&streams[0]));
  ANSWERS(impel_get(&integer, impel_random_integers(0, 1, 100, 1), 0), integer == 89);
  EXPECT(integer == impel_integer_at(0, 0, 1, 100) && integer == impel_next_integer(&streams[1], 1, 100));
  ANSWERS(impel_get(&uniform, impel_random_uniform(0, 0, 1, 1), 0), (int)(100 * uniform) == 88);
  EXPECT(uniform == impel_uniform_at(0, 0) && uniform == impel_next_uniform(&streams[2]));
  ANSWERS(impel_get(&normal, impel_random_normal(0, 0, 1, 1), 0), (float)normal == (float)impel_normal_at(0, 0));
  EXPECT((float)normal == (float)impel_next_normal(&streams[3]));
}

static void transforms(impel_range out, impel_range more) {
  GIVES(impel_fill(more, 0), more, 0, 0);
  GIVES(impel_for_each(impel_bind(update, .cells = impel_writable_span_of(more)), INTS(2, 3)), more, 5, -3, 3, 7, 9);
  GIVES(impel_transform(out, impel_bind(work_locally, .in = impel_span_of(INTS(1, 2, 3))), INTS(1)), out, 312);
  GIVES(impel_transform(out, impel_bind(scaled, .factor = 3), INTS(1, 2, 3), .threads = 1), out, 3, 6, 9);
  GIVES(impel_copy_where(out, INTS(0, 0), impel_map(is_odd, INTS(2, 1))), out, 3, 0, 9);
  GIVES(impel_replace(out, 0, 4), out, 3, 4, 9);
  GIVES(impel_replace_if(out, is_odd, 1), out, 1, 4, 1);
  GIVES(impel_adjacent_difference(out, INTS(1, 4, 9)), out, 1, 3, 5);
  GIVES(impel_gather(out, INTS(7, 8, 9), INTS(1, 2, 0)), out, 8, 9, 7);
  GIVES(impel_scatter(out, INTS(7, 8, 9), INTS(1, 2, 0)), out, 9, 7, 8);
  GIVES(impel_reverse(impel_slice(out, 0, 3)), out, 8, 7, 9);
  GIVES(impel_rotate(impel_slice(out, 0, 3), 1), out, 7, 9, 8);
  GIVES(impel_swap(out, more), more, 7, 9, 8);
  GIVES(impel_shuffle(out, INTS(5, 5), 1), out, 5, 5);
}

static void reductions_and_scans(impel_range out, impel_range more) {
  size_t n, m;
  int sum;
  ANSWERS(impel_reduce(&sum, INTS(4, 5), .op = impel_bind(add_modulo, 7), .init = impel_value(int, 1)), sum == 3);
  GIVES(impel_reduce_by_key(out, more, &n, INTS(1, 3, 2), INTS(4, 5, 6), .equal = same_parity), more, 9, 6);
  GIVES(impel_reduce_by_unsorted_key(out, more, &n, INTS(2, 1, 2), INTS(4, 5, 6)), more, 5, 10);
  ANSWERS(impel_count(&n, INTS(1, 4, 2), 1, .equal = impel_bind(equal_modulo, 3)), n == 2);
  ANSWERS(impel_count_if(&n, INTS(1, 4, 2), is_odd), n == 1);
  ANSWERS(impel_min_element(&n, INTS(2, 4), .less = impel_bind(less_modulo, 3)), n == 1);
  ANSWERS(impel_max_element(&n, INTS(2, 4)), n == 1);
  ANSWERS(impel_minmax_element(&n, &m, INTS(2, 4, 1)), n == 2 && m == 1);
  GIVES(impel_histogram(impel_slice(out, 0, 2), INTS(0, 2, 3), 0, 4), out, 1, 2);
  GIVES(impel_histogram_by_edges(impel_slice(out, 0, 2), INTS(0, 2, 3), INTS(0, 3, 9)), out, 2, 1);
  GIVES(impel_inclusive_scan(out, INTS(1, 2, 3), .keys = INTS(0, 0, 1)), out, 1, 3, 3);
  GIVES(impel_exclusive_scan(out, INTS(1, 2, 3), .segments = INTS(0, 1, 3)), out, 0, 0, 2);
  GIVES(impel_offsets(out, INTS(2, 3)), out, 0, 2, 5);

  impel_range values, offsets;
  const int *rows[] = {(int[]){2, 1}, (int[]){4}};
  IMPEL_CHECK(impel_jagged(&values, &offsets, impel_host(), int, rows, ((size_t[]){2, 1}), 2));
  GIVES(impel_for_each(sort_row, impel_writable_segments(values, offsets)), values, 1, 2, 4);
  HOLDS(impel_map(row_sum, impel_segments(values, offsets)), 3, 4);
  impel_free(values, offsets);
}

static void finds_and_filters(impel_range out, impel_range more) {
  const int numbers[] = {1, 3, 3, 2};
  const impel_range in = impel_wrap(int, numbers, 4);
  size_t n;
  bool truth;
  ANSWERS(impel_find(&n, in, 3), n == 1);
  ANSWERS(impel_find_if(&n, in, is_odd), n == 0);
  ANSWERS(impel_any_of(&truth, in, is_odd), truth);
  ANSWERS(impel_all_of(&truth, in, is_odd), !truth);
  ANSWERS(impel_none_of(&truth, in, is_odd), !truth);
  ANSWERS(impel_is_partitioned(&truth, in, is_odd), truth);
  ANSWERS(impel_mismatch(&n, in, INTS(1, 3, 4)), n == 2);
  ANSWERS(impel_is_sorted_until(&n, in), n == 3);
  ANSWERS(impel_is_sorted(&truth, in), !truth);
  GIVES(impel_copy_if(out, &n, in, impel_is_true, .keys = INTS(0, 1, 0, 1)), out, 3, 2);
  GIVES(impel_remove_if(out, &n, in, is_odd), out, 2);
  GIVES(impel_remove(out, &n, in, 3), out, 1, 2);
  GIVES(impel_partition(out, &n, INTS(2, 1), is_odd), out, 1, 2);
  GIVES(impel_partition_copy(out, more, &n, in, is_odd), more, 2);
  GIVES(impel_unique(out, &n, in), out, 1, 3, 2);
  GIVES(impel_run_length_encode(out, more, &n, in), more, 1, 2, 1);
  GIVES(impel_run_length_decode(out, &n, INTS(7, 8), INTS(2, 1)), out, 7, 7, 8);
}

static void orders(impel_range out, impel_range more) {
  int keys[] = {2, 3, 1}, values[] = {0, 1, 2};
  const impel_range in = impel_wrap(int, keys, 3), carried = impel_wrap(int, values, 3);
  size_t n;
  bool truth;
  GIVES(impel_argsort(out, in), out, 2, 0, 1);
  GIVES(impel_top_k(impel_slice(out, 0, 2), in), out, 3, 2);
  GIVES(impel_sort(in, .values = carried, .descending = true), carried, 1, 0, 2);
  GIVES(impel_partial_sort(in, 1), in, 1);
  GIVES(impel_nth_element(in, 1), in, 1, 2, 3);
  ANSWERS(impel_lower_bound(&n, in, 2), n == 1);
  GIVES(impel_upper_bound(out, in, INTS(2, 0)), out, 2, 0);
  ANSWERS(impel_binary_search(&truth, in, 2), truth);
  GIVES(impel_merge(out, in, INTS(2, 4)), out, 1, 2, 2, 3, 4);
  GIVES(impel_set_union(out, &n, in, INTS(2, 4)), out, 1, 2, 3, 4);
  GIVES(impel_set_intersection(out, &n, in, INTS(2, 4)), out, 2);
  GIVES(impel_set_difference(out, &n, in, INTS(2, 4)), out, 1, 3);
  GIVES(impel_set_symmetric_difference(out, &n, in, INTS(2, 4)), out, 1, 3, 4);
  ANSWERS(impel_includes(&truth, in, INTS(1, 3)), truth);
  GIVES(impel_join(out, more, &n, in, INTS(2, 2)), out, 1, 1);
}

static void queues(impel_range out) {
  impel_queue *first, *second;
  impel_event event;
  const impel_range count = impel_alloc(impel_host(), size_t, 1);
  IMPEL_CHECK(impel_queue_create(&first, impel_host()));
  IMPEL_CHECK(impel_queue_create(&second, impel_host()));
  IMPEL_CHECK(impel_copy_if(out, count, impel_cast(int, impel_iota(4)), is_odd, .queue = first));
  IMPEL_CHECK(impel_event_record(&event, first));
  IMPEL_CHECK(impel_queue_follow(second, event));
  IMPEL_CHECK(impel_sort(impel_take(out, count), .less = greater, .queue = second));
  IMPEL_CHECK(impel_event_wait(event));
  GIVES(impel_queue_wait(second), out, 3, 1);
  EXPECT(!impel_queue_stream(first));
  IMPEL_CHECK(impel_queue_free(first));
  IMPEL_CHECK(impel_queue_free(second));
  EXPECT(impel_queue_wrap(&first, impel_host(), NULL) != IMPEL_OK);
  impel_free(count);
}

// DLPack is optional, so these are the outcomes that both kinds of build share.
static void exchange(void) {
  struct DLManagedTensorVersioned *tensor;
  struct DLManagedTensor *legacy;
  const impel_handover handovers[] = {IMPEL_LEND, IMPEL_GIVE};
  EXPECT(impel_to_dlpack(&tensor, impel_iota(1), handovers[0]) && impel_validate(impel_from_dlpack(NULL)));
  EXPECT(impel_to_legacy_dlpack(&legacy, impel_iota(1), handovers[1]) &&
         impel_validate(impel_from_legacy_dlpack(NULL)));
}

static impel_status merge_unsorted(impel_range out, impel_check_level level) {
  IMPEL_TRY(impel_merge(out, INTS(2, 1), INTS(3), .check = level));
  return IMPEL_OK;
}

static void errors(impel_range out) {
  const impel_status statuses[] = {
      IMPEL_ERROR_ARGUMENT,   IMPEL_ERROR_TYPE,     IMPEL_ERROR_BOUNDS,    IMPEL_ERROR_PLACE,     IMPEL_ERROR_FREED,
      IMPEL_ERROR_READ_ONLY,  IMPEL_ERROR_OVERLAP,  IMPEL_ERROR_MEMORY,    IMPEL_ERROR_LIMIT,     IMPEL_ERROR_COMPILE,
      IMPEL_ERROR_NO_DEVICE,  IMPEL_ERROR_DEVICE,   IMPEL_ERROR_ASSERTION, IMPEL_ERROR_ACCESS,    IMPEL_ERROR_UNSORTED,
      IMPEL_ERROR_COMPARATOR, IMPEL_ERROR_OPERATOR, IMPEL_ERROR_COLLISION, IMPEL_ERROR_UNWRITTEN, IMPEL_ERROR_MPI};
  for (size_t k = 0; k < sizeof statuses / sizeof *statuses; k++)
    EXPECT(strstr(impel_status_name(statuses[k]), "_ERROR_"));
  EXPECT(merge_unsorted(out, IMPEL_CHECK_FULL) == IMPEL_ERROR_UNSORTED && !merge_unsorted(out, IMPEL_CHECK_DEFAULT));
  EXPECT(impel_compile_functions(1) != IMPEL_OK);
  const impel_site site = {.file = "app.c", .arguments = "x", .line = 7};
  EXPECT(impel_report_error(IMPEL_ERROR_LIMIT, "mine", &site, "no.") &&
         !strcmp(impel_last_error(), "app.c:7: mine: no."));

  int keys[] = {1, 2};
  const impel_range range = impel_wrap_typed(impel_type_of_kind(IMPEL_KIND_INT32), keys, 2, false);
  const impel_options options = {.size = sizeof options, .site = site, .descending = true};
  if ((impel_sort)(&range, &options) != IMPEL_OK) impel_exit_with_error();
  EXPECT(keys[0] == 2);
}

// Run with IMPEL_DEVICES=sim:2.
int main(void) {
  places();
  arrays_and_types();
  random_numbers();
  exchange();
  const impel_range out = impel_clone(impel_host(), impel_constant(0, 8)), more = impel_clone(impel_host(), out);
  lazy_ranges(out);
  transforms(out, more);
  reductions_and_scans(out, more);
  finds_and_filters(out, more);
  orders(out, more);
  queues(out);
  errors(out);
  return impel_free(out, more);
}
