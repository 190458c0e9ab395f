// The engines that carry something from chunk to chunk, with operators that do not commute, on more threads than cores.
#include "harness.h"

// x -> scale * x + shift. The wide one is too large for the loops that hold elements.
IMPEL_STRUCT(affine, { uint32_t scale, shift; });
IMPEL_STRUCT(wide_affine, { uint32_t scale, shift, unused[70]; });
IMPEL_OP(affine, then, (affine a, affine b), { return (affine){a.scale * b.scale, a.shift * b.scale + b.shift}; });
IMPEL_OP(wide_affine, wide_then, (wide_affine a, wide_affine b), {
  return (wide_affine){a.scale * b.scale, a.shift * b.scale + b.shift, {0}};
});

IMPEL_STRUCT(record, { uint32_t id, kind, filling[4]; });
IMPEL_MAP(bool, is_wanted, (record r), { return r.kind % 3 == 0; });

static const wide_affine init = {3, 7, {0}}, empty = {5, 11, {0}};

typedef struct sample {
  function op;
  int threads;
  int64_t length, run_count;
  view in, keys;
  int64_t *offsets; // of the runs
} sample;

static affine *at(view range, int64_t i) { return (affine *)(range.data + i * range.step); }
static bool holds(view range, int64_t i, affine value) { return memcmp(at(range, i), &value, sizeof value) == 0; }
static affine start_of(const wide_affine *value) {
  return value ? (affine){value->scale, value->shift} : (affine){1, 0};
}

static view copy_of(view range) {
  void *data = new_array(range.length, range.type->size);
  return stored(range.type, memcpy(data, range.data, (size_t)range.length * range.type->size), range.length);
}

static affine folded(const sample *data, const wide_affine *first, int64_t begin, int64_t end) {
  affine total = start_of(first);
  for (int64_t i = begin; i < end; i++) total = impel_call(then, total, *at(data->in, i));
  return total;
}

static void test_scan(const sample *data, const wide_affine *first, bool exclusive, bool by_key) {
  const function equal = builtin(FUNCTION_EQUAL, data->keys.type);
  const view out = copy_of(data->in);
  RUN(scan, data->threads, &out, &out, &data->op, first, exclusive, .runs = {by_key ? &data->keys : NULL, &equal});
  affine running = start_of(first);
  for (int64_t i = 0, run = 0; i < data->length; i++) {
    if (by_key && i == data->offsets[run] && ++run) running = start_of(first);
    const affine next = impel_call(then, running, *at(data->in, i));
    EXPECT(holds(out, i, exclusive ? running : next));
    running = next;
  }
  free(out.data);
}

static void test_runs(const sample *data, int64_t room) {
  const function equal = builtin(FUNCTION_EQUAL, data->keys.type);
  const view keys = copy_of(data->keys), values = copy_of(data->in);
  const view out_keys = stored(keys.type, keys.data, room), out_values = stored(values.type, values.data, room);
  int64_t count;
  RUN(reduce_runs, data->threads, &out_keys, &out_values, COUNT(count), {&keys, &equal}, &values, &data->op);
  EXPECT(count == data->run_count);
  for (int64_t run = 0; run < count && run < room; run++) {
    EXPECT(((int32_t *)keys.data)[run] == run);
    EXPECT(holds(values, run, folded(data, NULL, data->offsets[run], data->offsets[run + 1])));
  }
  for (int64_t i = count < room ? count : room; i < data->length; i++) EXPECT(holds(values, i, *at(data->in, i)));
  free(keys.data);
  free(values.data);
}

// The segments are runs from the second on, with empty ones among them.
static void test_segments(const sample *data, const wide_affine *first) {
  int64_t *offsets = new_array(2 * data->run_count + 2, sizeof *offsets), count = 0;
  for (int64_t run = 1; run <= data->run_count; run++) {
    offsets[count++] = data->offsets[run];
    if (random_word() % 4 == 0 || run == 1) offsets[count++] = data->offsets[run];
  }
  const view cuts = stored(impel_type_of(int64_t), offsets, count);
  const view out = stored(data->in.type, new_array(count - 1, data->in.type->size), count - 1);
  RUN(reduce_segments, data->threads, .out = &out, .in = &data->in, .offsets = &cuts, .op = &data->op, .init = first,
      .empty = &empty);
  for (int64_t s = 0; s < count - 1; s++)
    EXPECT(holds(out, s,
                 offsets[s] < offsets[s + 1] ? folded(data, first, offsets[s], offsets[s + 1]) : start_of(&empty)));
  free(out.data);
  free(offsets);
}

static void test_operator(function op, int64_t length, uint32_t mean_run, int threads) {
  note_case("%d %s in runs of %u, %d threads., at SIMD level %d", (int)length, op.result->name, mean_run, threads,
            (int)simd_level());
  int32_t *keys = new_array(length, sizeof *keys);
  sample data = {.op = op, .threads = threads, .length = length, .offsets = new_array(length + 1, sizeof(int64_t))};
  data.in = stored(op.result, new_array(length, op.result->size), length);
  data.keys = stored(impel_type_of(int32_t), keys, length);
  for (int64_t i = 0; i < length; i++) {
    *at(data.in, i) = (affine){random_word() | 1, random_word()};
    if (i == 0 || random_word() % mean_run == 0) data.offsets[data.run_count++] = i;
    keys[i] = (int32_t)data.run_count - 1;
  }
  data.offsets[data.run_count] = length;

  wide_affine total;
  RUN(reduce, threads, .result = SCALAR(data.in.type, &total), .in = &data.in, .op = &op, .init = &init);
  EXPECT(holds(stored(op.result, &total, 1), 0, folded(&data, &init, 0, length)));
  for (int by_key = 0; by_key < 2; by_key++) {
    test_scan(&data, NULL, false, by_key);
    test_scan(&data, &init, false, by_key);
    test_scan(&data, &init, true, by_key);
  }
  test_runs(&data, length);
  test_runs(&data, data.run_count / 2);
  test_segments(&data, NULL);
  test_segments(&data, &init);
  free(keys);
  free(data.in.data);
  free(data.offsets);
}

static void test_select(size_t size, int64_t length, uint32_t kept_in_eight, int threads) {
  note_case("%d elements of %zu bytes, %d threads., at SIMD level %d", (int)length, size, threads, (int)simd_level());
  const impel_type type = {.class = TYPE_OPAQUE, .size = size, .alignment = 1};
  const view in = stored(&type, new_array(length, size), length);
  bool *flags = new_array(length, 1);
  int64_t kept = 0, count;
  for (size_t i = 0; i < (size_t)length * size; i++) in.data[i] = (char)random_word();
  for (int64_t i = 0; i < length; i++) kept += flags[i] = random_word() % 8 < kept_in_eight;
  const view out = copy_of(in), keep = stored(impel_type_of(bool), flags, length);
  const view rejected = stored(&type, new_array(length - kept, size), length - kept);
  RUN(select, threads, &out, &rejected, COUNT(count), &out, &keep);
  EXPECT(count == kept);
  const char *next[] = {rejected.data, out.data};
  for (int64_t i = 0; i < length; next[flags[i++]] += size) EXPECT(memcmp(next[flags[i]], at(in, i), size) == 0);
  free(in.data);
  free(out.data);
  free(rejected.data);
  free(flags);
}

// A predicate of structs has a loop of its own. It must leave the rest of the output alone, be that short or the input.
static void test_fused_select(int64_t length, int threads) {
  note_case("%d records, %d threads., at SIMD level %d", (int)length, threads, (int)simd_level());
  record *records = new_array(length, sizeof *records);
  for (int64_t i = 0; i < length; i++) records[i] = (record){(uint32_t)i, random_word(), {[3] = random_word()}};
  const view before = stored(impel_type_of(record), records, length);
  const function wanted = users(is_wanted, NULL);
  for (int64_t room = length; room > 0; room /= 5) {
    view in = copy_of(before);
    const view out = stored(in.type, in.data, room), keep = mapped(&wanted, &in, NULL);
    int64_t count, kept = 0;
    RUN(select, threads, &out, NULL, COUNT(count), &in, &keep);
    for (int64_t i = 0; i < length; i++)
      if (records[i].kind % 3 == 0 && kept++ < room) EXPECT(memcmp(at(in, kept - 1), &records[i], sizeof(record)) == 0);
    EXPECT(count == kept);
    for (int64_t i = kept < room ? kept : room; i < length; i++) EXPECT(((record *)in.data)[i].id == i);
    free(in.data);
  }
  free(records);
}

int main(void) {
  static const int64_t lengths[] = {1, 2, 33, 1024, 2080, 2081, 8192, 8321, 32768, 150001};
  static const uint32_t mean_runs[] = {1, 5, 300, 70000};
  static const size_t sizes[] = {1, 2, 3, 4, 6, 8, 12, 16, 31, 200};
  for (int threads = 1; threads <= 7; threads += 6) {
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
      test_fused_select(lengths[i], threads);
      for (size_t run = 0; run < COUNT_OF(mean_runs); run++) {
        test_operator(users(then, NULL), lengths[i], mean_runs[run], threads);
        test_operator(users(wide_then, NULL), lengths[i] / 36 + 1, mean_runs[run], threads);
      }
    }
    EACH_SIMD_LEVEL {
      for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (uint32_t kept = 0; kept <= 8; kept += 4) test_select(sizes[i], 1100003 / (int64_t)sizes[i], kept, threads);
    }
  }
  return 0;
}
