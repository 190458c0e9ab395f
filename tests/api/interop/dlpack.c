#include "arrays.h"

#include <dlpack/dlpack.h>

IMPEL_STRUCT(point, { int32_t x, y; });

#define AXES(...) ((int64_t[]){__VA_ARGS__})
#define INT32 ((DLDataType){kDLInt, 32, 1})

static DLDevice device_under_test(void) { return (DLDevice){place.kind == IMPEL_PLACE_HOST ? kDLCPU : kDLCUDA, 0}; }

// A tensor of int32 over `memory`, as another library would make it.
static DLManagedTensorVersioned *tensor_over(impel_range memory, int axes, int64_t *shape, int64_t *strides) {
  DLManagedTensorVersioned *tensor = HOST(DLManagedTensorVersioned, 1);
  tensor->version = (DLPackVersion){1, 0};
  tensor->dl_tensor = (DLTensor){impel_address(memory), device_under_test(), axes, INT32, shape, strides, 0};
  return tensor;
}

static impel_range twelve(void) { return LIST(int32_t, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11); }

static void expect_imported(DLManagedTensorVersioned *tensor, int64_t first, int64_t step, size_t length) {
  const impel_range range = impel_from_dlpack(tensor);
  OK(impel_validate(range));
  EXPECT(impel_length(range) == length && impel_place_of(range).kind == place.kind);
  int32_t element;
  for (size_t i = 0; i < length; i++) {
    OK(impel_get(&element, range, i));
    EXPECT_EQ(element, first + (int64_t)i * step);
  }
}

TEST(tensors_with_one_step_are_ranges) {
  const impel_range memory = twelve();
  expect_imported(tensor_over(memory, 2, AXES(3, 4), NULL), 0, 1, 12);
  expect_imported(tensor_over(memory, 3, AXES(3, 1, 2), AXES(4, 999, 2)), 0, 2, 6);
  expect_imported(tensor_over(memory, 2, AXES(3, 1), AXES(4, 0)), 0, 4, 3);
  expect_imported(tensor_over(memory, 0, NULL, NULL), 0, 1, 1);
  expect_imported(tensor_over((impel_range){0}, 3, AXES(INT64_MAX, 9, 0), AXES(0, 0, 0)), 0, 1, 0);

  DLManagedTensorVersioned *backwards = tensor_over(memory, 2, AXES(2, 2), AXES(-6, -3));
  backwards->dl_tensor.byte_offset = 10 * sizeof(int32_t);
  expect_imported(backwards, 10, -3, 4);
}

TEST(imports_share_the_memory) {
  const impel_range memory = twelve();
  DLManagedTensorVersioned *tensor = tensor_over(memory, 1, AXES(12), AXES(1));
  const DLManagedTensor legacy = {.dl_tensor = tensor->dl_tensor};
  EXPECT(impel_address(impel_from_legacy_dlpack(&legacy)) == impel_address(memory));
  OK(impel_set(impel_from_dlpack(tensor), 1, 77));
  EXPECT_LIST(int32_t, memory, 0, 77, 2);
  REFUSED(impel_free(impel_from_dlpack(tensor)), ARGUMENT, "borrowed");
  tensor->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  REFUSED(impel_set(impel_from_dlpack(tensor), 1, 5), READ_ONLY, "const");
}

#define NOT_IMPORTED(tensor, ...) REFUSED(impel_validate(impel_from_dlpack(tensor)), __VA_ARGS__)

static void expect_strided(DLManagedTensorVersioned *tensor, const int32_t *expected, size_t count) {
  const impel_range range = impel_from_dlpack(tensor);
  EXPECT_EQ(impel_length(range), count);
  EXPECT_ELEMENTS(range, expected, count);
  for (int k = 0; tensor->dl_tensor.ndim <= 4 && k < tensor->dl_tensor.ndim; k++)
    EXPECT_EQ(impel_extent(range, k), tensor->dl_tensor.shape[k]);
}
#define EXPECT_STRIDED(tensor, ...) expect_strided(tensor, (const int32_t[]){__VA_ARGS__}, IMPEL_COUNT(__VA_ARGS__))

TEST(any_strides_come_in_without_a_copy) {
  const impel_range memory = twelve();
  EXPECT_STRIDED(tensor_over(memory, 2, AXES(4, 3), AXES(1, 4)), 0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11);
  EXPECT_STRIDED(tensor_over(memory, 2, AXES(3, 2), AXES(4, 1)), 0, 1, 4, 5, 8, 9);
  EXPECT_STRIDED(tensor_over(memory, 2, AXES(2, 3), AXES(0, 1)), 0, 1, 2, 0, 1, 2);
  EXPECT_STRIDED(tensor_over(memory, 6, AXES(2, 1, 2, 1, 1, 2), AXES(1, 7, 4, 7, 7, 2)), 0, 2, 4, 6, 1, 3, 5, 7);
  DLManagedTensorVersioned *upside_down = tensor_over(memory, 2, AXES(3, 2), AXES(-4, 1));
  upside_down->dl_tensor.byte_offset = 9 * sizeof(int32_t);
  EXPECT_STRIDED(upside_down, 9, 10, 5, 6, 1, 2);
  OK(impel_fill(impel_from_dlpack(upside_down), -1));
  EXPECT_LIST(int32_t, memory, 0, -1, -1, 3, 4, -1, -1, 7, 8, -1, -1, 11);
  REFUSED(impel_fill(impel_from_dlpack(tensor_over(memory, 2, AXES(2, 3), AXES(0, 1))), 0), READ_ONLY,
          "more than once");
}

TEST(other_layouts_are_refused_by_name) {
  const impel_range memory = twelve();
  NOT_IMPORTED(tensor_over(memory, 5, AXES(2, 2, 2, 2, 2), AXES(1, 1, 1, 1, 1)), LIMIT, "more than 4 axes");
  NOT_IMPORTED(tensor_over(memory, 1, AXES(-2), NULL), ARGUMENT, "-2");
  NOT_IMPORTED(tensor_over(memory, 1, NULL, NULL), ARGUMENT, "shape");
  NOT_IMPORTED(tensor_over(memory, 2, AXES(INT64_MAX, 4), NULL), LIMIT, "2^60");
  NOT_IMPORTED(tensor_over(memory, 1, AXES(3), AXES(INT64_MIN)), LIMIT, "2^60");
  NOT_IMPORTED(tensor_over(memory, 1, AXES(12), AXES(1000)), BOUNDS, "has room for");
  NOT_IMPORTED(tensor_over((impel_range){0}, 1, AXES(3), NULL), ARGUMENT, "null pointer");
  NOT_IMPORTED(NULL, ARGUMENT, "null pointer");
}

TEST(other_types_and_devices_are_refused_by_name) {
  DLManagedTensorVersioned *tensor = tensor_over(twelve(), 1, AXES(2), NULL);
  const struct {
    DLDataType type;
    const char *name;
  } types[] = {{{kDLFloat, 128, 1}, "of float128,"}, {{kDLBfloat, 8, 1}, "bfloat8"},   {{kDLInt, 4, 1}, "int4"},
               {{kDLComplex, 32, 1}, "complex32"},   {{kDLFloat, 32, 4}, "float32x4"}, {{99, 8, 1}, "code 99"}};
  for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
    tensor->dl_tensor.dtype = types[i].type;
    NOT_IMPORTED(tensor, TYPE, types[i].name);
  }
  tensor->dl_tensor.dtype = INT32;
  tensor->dl_tensor.byte_offset = 1;
  NOT_IMPORTED(tensor, ARGUMENT, "multiple of 4");
  tensor->dl_tensor.device = (DLDevice){kDLROCM, 0};
  NOT_IMPORTED(tensor, PLACE, "ROCm");
  tensor->dl_tensor.device = (DLDevice){kDLCUDA, 63};
  NOT_IMPORTED(tensor, NO_DEVICE, "device 63");
  tensor->version.major = 2;
  NOT_IMPORTED(tensor, ARGUMENT, "DLPack 2.0");
}

TEST(host_memory_that_claims_a_device_is_refused) {
  SKIP_IF(place.kind == IMPEL_PLACE_HOST, "it needs a device");
  int32_t on_host[2];
  NOT_IMPORTED(tensor_over(impel_wrap(int32_t, on_host, 2), 1, AXES(2), NULL), PLACE, "claims to be on device 0");
}

TEST(every_number_type_goes_out_and_back) {
  static const DLDataType codes[] = {{kDLBool, 8, 1},     {kDLInt, 8, 1},      {kDLUInt, 8, 1},   {kDLInt, 16, 1},
                                     {kDLUInt, 16, 1},    {kDLInt, 32, 1},     {kDLUInt, 32, 1},  {kDLInt, 64, 1},
                                     {kDLUInt, 64, 1},    {kDLFloat, 32, 1},   {kDLFloat, 64, 1}, {0},
                                     {kDLInt, 128, 1},    {kDLUInt, 128, 1},   {kDLFloat, 16, 1}, {kDLBfloat, 16, 1},
                                     {kDLComplex, 64, 1}, {kDLComplex, 128, 1}};
  for (impel_kind kind = IMPEL_KIND_BOOL; kind <= IMPEL_KIND_DOUBLE_COMPLEX; kind++) {
    if (kind == IMPEL_KIND_LONG_DOUBLE) continue;
    const impel_range array = placed(impel_type_of_kind(kind), NULL, 5);
    DLManagedTensorVersioned *tensor;
    OK(impel_to_dlpack(&tensor, array, IMPEL_LEND));
    const DLTensor *contents = &tensor->dl_tensor;
    EXPECT(tensor->version.major == 1 && tensor->flags == 0 && contents->data == impel_address(array));
    EXPECT(contents->ndim == 1 && contents->shape[0] == 5 && contents->strides[0] == 1);
    EXPECT(contents->device.device_type == device_under_test().device_type && contents->device.device_id == 0);
    EXPECT(memcmp(&contents->dtype, &codes[kind - IMPEL_KIND_BOOL], sizeof *codes) == 0);
    EXPECT(impel_type_kind(impel_element_type(impel_from_dlpack(tensor))) == kind);
    tensor->deleter(tensor);
    OK(impel_validate(array));
  }
}

TEST(views_of_memory_are_lent) {
  const impel_range points = LIST(point, {0, 1}, {2, 3}, {4, 5});
  DLManagedTensorVersioned *tensor;
  OK(impel_to_dlpack(&tensor, impel_reversed(impel_field(points, y)), IMPEL_LEND));
  expect_imported(tensor, 5, -2, 3);
  tensor->deleter(tensor);

  const impel_range fixed = impel_wrap(int32_t, (const int32_t *)impel_address(points), 6);
  OK(impel_to_dlpack(&tensor, fixed, IMPEL_LEND));
  EXPECT(tensor->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  tensor->deleter(tensor);
  DLManagedTensor *legacy;
  REFUSED(impel_to_legacy_dlpack(&legacy, fixed, IMPEL_LEND), READ_ONLY, "`fixed`");
}

TEST(pinned_and_managed_memory_keep_their_place) {
  const bool has_device = place.kind == IMPEL_PLACE_DEVICE;
  const impel_place places[] = {impel_host(), impel_pinned(), impel_managed(impel_device_count() - 1)};
  const DLDeviceType codes[] = {kDLCPU, kDLCUDAHost, kDLCUDAManaged};
  for (int i = 0; i < (has_device ? 3 : 1); i++) {
    DLManagedTensorVersioned *tensor;
    OK(impel_to_dlpack(&tensor, impel_alloc(places[i], float, 3), IMPEL_GIVE));
    EXPECT(tensor->dl_tensor.device.device_type == codes[i] && tensor->dl_tensor.device.device_id == 0);
    const impel_place found = impel_place_of(impel_from_dlpack(tensor));
    EXPECT(found.kind == places[i].kind && found.device == places[i].device);
    tensor->deleter(tensor);
  }
}

TEST(a_given_array_dies_with_its_tensor) {
  const impel_range array = impel_alloc(place, float, 3);
  DLManagedTensor *legacy;
  OK(impel_to_legacy_dlpack(&legacy, array, IMPEL_GIVE));
  EXPECT(legacy->dl_tensor.data == impel_address(array) && legacy->dl_tensor.shape[0] == 3);
  const impel_range borrowed = impel_from_legacy_dlpack(legacy);
  legacy->deleter(legacy);
  REFUSED(impel_validate(borrowed), FREED, "freed");
  REFUSED(impel_to_legacy_dlpack(&legacy, array, IMPEL_GIVE), FREED, "`array`");
}

TEST(an_export_waits_for_queued_work) {
  enum { LENGTH = 1 << 21 };
  const impel_range array = owned(impel_alloc(impel_host(), int64_t, LENGTH));
  impel_queue *queue;
  OK(impel_queue_create(&queue, impel_host()));
  OK(impel_copy(array, impel_iota(LENGTH), .queue = queue));
  DLManagedTensorVersioned *tensor;
  OK(impel_to_dlpack(&tensor, impel_reversed(array), IMPEL_LEND));
  EXPECT_EQ(*(const int64_t *)tensor->dl_tensor.data, LENGTH - 1);
  tensor->deleter(tensor);
  OK(impel_queue_free(queue));
}

TEST(what_dlpack_cannot_hold_is_refused_by_name) {
  const impel_range array = twelve();
  DLManagedTensorVersioned *tensor = NULL;
  REFUSED(impel_to_dlpack(&tensor, impel_iota(3), IMPEL_LEND), ARGUMENT, "`impel_iota(3)` is lazy");
  REFUSED(impel_to_dlpack(&tensor, ROOM(point, 1), IMPEL_LEND), TYPE, "point", "impel_field");
  REFUSED(impel_to_dlpack(&tensor, impel_wrap(long double, &(long double){0}, 1), IMPEL_LEND), TYPE, "long double");
  REFUSED(impel_to_dlpack(&tensor, array, IMPEL_GIVE), ARGUMENT, "is a view", "IMPEL_LEND");
  REFUSED(impel_to_dlpack(&tensor, array, 7), ARGUMENT, "is 7");
  REFUSED(impel_to_dlpack(NULL, array, IMPEL_LEND), ARGUMENT, "null pointer");
  EXPECT(!tensor);
}
