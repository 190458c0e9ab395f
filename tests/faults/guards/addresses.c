// Each kind of address that a function may not touch.
#include "planted.h"

IMPEL_STRUCT(point, { int x, y; });
IMPEL_STRUCT(cell, {
  const point *points;
  int count;
});
IMPEL_STRUCT(link, {
  const struct link *next;
  int value;
});
IMPEL_STRUCT(reference, { const int *target; });

IMPEL_MAP(int, check_point, (cell c), {
  const point *points = c.points;
  int sum = 0;
  for (int i = 0; i < c.count; i++) {
    const point p0 = points[i];
    sum += p0.x * p0.y;
  }
  return sum;
});
IMPEL_MAP(int, next_value, (link node), { return node.next->value; });
IMPEL_MAP(int, look_up, (reference r), { return *r.target; });
IMPEL_MAP_WITH(int, read_at, (const int *items;), (int64_t i), { return env.items[i]; });
IMPEL_EFFECT_WITH(add_one_at, (int *items;), (int64_t i), { env.items[i] += 1; });
IMPEL_MAP_WITH(int, peek_behind, (impel_span items;), (int64_t i), { return (&impel_at(int, env.items, i))[1]; });

static int *address_of(impel_range array) { return impel_address(array); }

// The pointer lies in device memory, where no check before the work sees it.
static impel_status follow(const int *target) {
  return impel_transform(ROOM(2), look_up, LIST(reference, {address_of(NUMBERS(1))}, {target}));
}

static impel_status read_all(const int *items, int64_t first, size_t count) {
  return impel_transform(ROOM(count), impel_bind(read_at, items), impel_sequence(first, 1, count));
}

BAD_POINTER(host_heap, "Host heap pointers stored in a device array",
            "impel_transform: invalid read of 8 bytes in `check_point` (",
            "addresses.c:", "at `const point p0 = points[i]`, element 0: address 0x",
            "is host heap memory, which device 0 cannot reach. Capture a span instead.", "the lowest of 100 faults") {
  point *points = calloc(LENGTH, sizeof *points);
  const point *moved = impel_address(kept(impel_clone(DEVICE, impel_wrap(point, points, LENGTH))));
  cell cells[LENGTH];
  for (int i = 0; i < LENGTH; i++) cells[i] = (cell){is_faulty ? points : moved, i + 1};
  const impel_status status =
      impel_transform(ROOM(LENGTH), check_point, kept(impel_clone(DEVICE, impel_wrap(cell, cells, LENGTH))));
  free(points);
  return status;
}

BAD_POINTER(host_stack, "A stored pointer to the host's stack", "`look_up`", "at `return *r.target`, element 1",
            "is host stack memory") {
  const int seven = 7;
  return follow(is_faulty ? &seven : address_of(LIST(int, seven)));
}

BAD_POINTER(host_static, "A stored pointer to a static variable", "is host static memory") {
  static int counter;
  return follow(is_faulty ? &counter : address_of(kept(counting(impel_pinned(), 1))));
}

PLANTED(other_device, "A stored pointer to another device", IMPEL_ERROR_ACCESS,
        {"is memory of device 1, in the array of 400 bytes", "which device 0 cannot reach"}, .least_devices = 2) {
  return follow(address_of(kept(counting(is_faulty ? impel_device(1) : impel_managed(1), LENGTH))));
}

BAD_POINTER(null_pointer, "A null pointer", "invalid read of 4 bytes", "address 0x0 is null") {
  return read_all(is_faulty ? NULL : address_of(NUMBERS(1)), 0, 1);
}

BAD_POINTER(end_of_list, "A field behind the end of a linked list", "at `return node.next->value`, element 1",
            "is 8 bytes from null") {
  const link *last = impel_address(LIST(link, {NULL, 5}));
  return impel_transform(ROOM(2), next_value, LIST(link, {last, 1}, {is_faulty ? NULL : last, 2}));
}

BAD_POINTER(never_set, "A pointer that was never set", "address 0xdeadbeefcafe00 is in no allocation") {
  return follow(is_faulty ? (const int *)0xdeadbeefcafe00 : address_of(NUMBERS(1)));
}

BAD_POINTER(misaligned, "A misaligned `int`", "is misaligned: its type needs a multiple of 4") {
  return follow((const void *)((char *)address_of(NUMBERS(LENGTH)) + (is_faulty ? 6 : 8)));
}

STALE_POINTER(freed, "A pointer to a freed array", "is freed memory, in the array of 400 bytes on device 0",
              "allocated at ", "runner.c:", " and freed at ", "addresses.c:") {
  const impel_range array = counting(DEVICE, LENGTH);
  const int *items = address_of(array);
  if (is_faulty) impel_free(array);
  const impel_status status = read_all(items, 0, 1);
  if (!is_faulty) impel_free(array);
  return status;
}

STALE_POINTER(freed_and_replaced, "The same, after another array of its size was allocated", "is freed memory") {
  const impel_range old = counting(DEVICE, LENGTH);
  const int *stale = address_of(old);
  impel_free(old);
  const int *fresh = address_of(NUMBERS(LENGTH));
  return follow(is_faulty ? stale : fresh);
}

STALE_POINTER(moved_by_resize, "A pointer from before a resize", "is freed memory", " and resized at ") {
  impel_range array = counting(DEVICE, LENGTH);
  const int *before = address_of(array);
  IMPEL_TRY(impel_resize(&array, 100 * LENGTH));
  kept(array);
  return follow(is_faulty ? before : address_of(array));
}

BAD_POINTER(read_past_end, "A read of one element too many", "at `return env.items[i]`, element 100",
            "is 0 bytes past the end of the array of 400 bytes on device 0 that was allocated at ", "runner.c:") {
  return read_all(address_of(NUMBERS(LENGTH)), 0, LENGTH + is_faulty);
}

BAD_POINTER(read_before_start, "A read before the start", "element 0", "is 8 bytes before the array of 400 bytes",
            "the lowest of 2 faults") {
  return read_all(address_of(NUMBERS(LENGTH)), is_faulty ? -2 : 0, LENGTH);
}

BAD_POINTER(write_past_end, "Writes past the end, by many blocks", "invalid write of 4 bytes in `add_one_at`",
            "at `env.items[i] += 1`, element 1500", "the lowest of 700 faults") {
  return impel_for_each(impel_bind(add_one_at, address_of(NUMBERS(1500))), impel_iota(is_faulty ? 2200 : 1500));
}

BAD_POINTER(into_neighbour, "A write past the end, into the next array", "element 128", "is 0 bytes past the end") {
  int *first = address_of(NUMBERS(128));
  NUMBERS(128);
  return impel_for_each(impel_bind(add_one_at, first), impel_iota(128 + is_faulty));
}

BAD_POINTER(across_the_end, "A struct that starts inside and ends outside", "invalid read of 8 bytes",
            "is only 4 bytes from the end of the array of 12 bytes") {
  return impel_transform(ROOM(1), check_point, LIST(cell, {impel_address(NUMBERS(is_faulty ? 3 : 4)), 2}));
}

BAD_POINTER(past_shrunk, "A read past an array that was shortened", "element 90",
            "past the end of the array of 360 bytes") {
  impel_range array = counting(DEVICE, LENGTH);
  IMPEL_TRY(impel_resize(&array, 90));
  return read_all(address_of(kept(array)), 0, is_faulty ? LENGTH : 90);
}

BAD_POINTER(past_managed, "A read past managed memory", "past the end of the array of 400 bytes on managed") {
  return read_all(address_of(kept(counting(impel_managed(0), LENGTH))), 0, LENGTH + is_faulty);
}

BAD_POINTER(past_pinned, "A read past pinned memory", "past the end of the array of 400 bytes on pinned") {
  return read_all(address_of(kept(counting(impel_pinned(), LENGTH))), 0, LENGTH + is_faulty);
}

PLANTED(span_in_guarded_call, "A span index that is too large for many elements", IMPEL_ERROR_BOUNDS,
        {"used index 100 of a span of length 100", "at `return (&impel_at(int, env.items, i))[1]`, element 0",
         "the lowest of 50 faults"}) {
  return impel_transform(ROOM(50), impel_bind(peek_behind, impel_span_of(NUMBERS(LENGTH))),
                         impel_sequence(is_faulty ? LENGTH : 0, 1, 50));
}

BAD_POINTER(past_moved_span, "A read past a span that `.on` moved", "at `return (&impel_at(int, env.items, i))[1]`",
            "past the end of the device's copy of a captured span of 400 bytes") {
  static int items[LENGTH];
  return impel_transform(ROOM(LENGTH), impel_bind(peek_behind, impel_span_of(impel_wrap(int, items, LENGTH))),
                         impel_iota(is_faulty ? LENGTH : LENGTH - 1), .on = DEVICE);
}

BAD_POINTER(streamed, "Null pointers in data that is streamed in pieces", "element 17001: address 0x0 is null") {
  enum { COUNT = 30000, FIRST_NULL = 17001, DEVICE_BYTES = 1 << 18 };
  static reference references[COUNT];
  static int values[COUNT];
  const int *valid = address_of(NUMBERS(1));
  for (int i = 0; i < COUNT; i++) references[i].target = is_faulty && i >= FIRST_NULL ? NULL : valid;
  impel_release_scratch();
  IMPEL_TRY(impel_set_memory_limit(DEVICE, DEVICE_BYTES));
  const impel_status status =
      impel_transform(impel_wrap(int, values, COUNT), look_up, impel_wrap(reference, references, COUNT), .on = DEVICE);
  IMPEL_TRY(impel_set_memory_limit(DEVICE, SIZE_MAX));
  return status;
}

BAD_POINTER(on_a_queue, "A read past the end, on a queue", "element 100", "is 0 bytes past the end") {
  impel_queue *queue = NULL;
  IMPEL_TRY(impel_queue_create(&queue, DEVICE));
  const size_t count = LENGTH + is_faulty;
  const impel_status queued = impel_transform(ROOM(count), impel_bind(read_at, address_of(NUMBERS(LENGTH))),
                                              impel_sequence(0, 1, count), .queue = queue);
  const impel_status late = impel_queue_free(queue);
  return queued != IMPEL_OK ? queued : late;
}

BAD_POINTER(past_foreign, "A read past memory from `cudaMalloc`",
            "is 0 bytes past the end of a CUDA allocation of 400 bytes on device 0") {
  int *memory = cuda_allocate(LENGTH);
  const impel_status status = read_all(memory, 0, LENGTH + is_faulty);
  cuda_free(memory);
  return status;
}

BAD_POINTER(freed_foreign, "A stored pointer after `cudaFree`", "is freed memory, in a CUDA allocation of 400 bytes") {
  int *memory = cuda_allocate(LENGTH);
  const impel_range out = ROOM(1), references = LIST(reference, {memory});
  IMPEL_TRY(impel_copy(impel_wrap(int, memory, LENGTH), NUMBERS(LENGTH)));
  IMPEL_TRY(impel_transform(out, look_up, references));
  if (is_faulty) cuda_free(memory);
  const impel_status status = impel_transform(out, look_up, references);
  if (!is_faulty) cuda_free(memory);
  return status;
}
