// Tensors as ranges.
#include "dlpack/codes.h"
#include "range/shapes.h"

#include <impel/dlpack.h>
#include <impel/shape.h>

#include <stdio.h>

#define NAME_IN(names, code) ((size_t)(code) < sizeof(names) / sizeof *(names) ? (names)[code] : NULL)

// By number, since a tensor may come from a later DLPack than the header in use.
static const char *const type_names[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
static const char *const device_names[] = {
    [4] = "OpenCL",       [7] = "Vulkan",  [8] = "Metal",   [9] = "VPI",      [10] = "ROCm",
    [11] = "pinned ROCm", [14] = "oneAPI", [15] = "WebGPU", [16] = "Hexagon", [17] = "MAIA"};

static const impel_type *type_of_elements(DLDataType wanted) {
  for (int kind = 0; kind < MAX_KINDS; kind++)
    if (data_types[kind].code == wanted.code && data_types[kind].bits == wanted.bits && wanted.lanes == 1)
      return number_of_kind(kind);
  return NULL;
}

static impel_range refuse_type(DLDataType type) {
  enum { FIRST_SMALL_FLOAT = 7, LAST_SMALL_FLOAT = 17 };
  const bool is_small_float = type.code >= FIRST_SMALL_FLOAT && type.code <= LAST_SMALL_FLOAT;
  const char *family = is_small_float ? "float" : NAME_IN(type_names, type.code);
  char name[48], lanes[16] = "";
  if (type.lanes != 1) snprintf(lanes, sizeof lanes, "x%u", type.lanes);
  if (family)
    snprintf(name, sizeof name, "%s%u%s", family, type.bits, lanes);
  else
    snprintf(name, sizeof name, "DLPack's type code %u", type.code);
  return range_failed(
      IMPEL_ERROR_TYPE,
      "is a tensor of %s, which Impel has no type for. Convert it to bool, an integer of 8 to 128 bits, "
      "a float of 16 to 64 bits, complex64 or complex128.",
      name);
}

static impel_place place_of_device(DLDevice device) {
  for (impel_place_kind kind = IMPEL_PLACE_HOST; kind <= IMPEL_PLACE_MANAGED; kind++)
    if (device_types[kind] == device.device_type)
      return (impel_place){kind, kind >= IMPEL_PLACE_DEVICE ? device.device_id : 0};
  return (impel_place){IMPEL_PLACE_NONE, 0};
}

static impel_range refuse_device(DLDevice device) {
  const char *name = NAME_IN(device_names, device.device_type);
  return range_failed(IMPEL_ERROR_PLACE,
                      "is a tensor in %s memory (DLPack's device type %d), which Impel cannot reach. Move it to the "
                      "CPU or to a CUDA device.",
                      name ? name : "another kind of", (int)device.device_type);
}

static bool count_elements(const DLTensor *tensor, int64_t *length, failure *why) {
  if (tensor->ndim < 0 || (tensor->ndim > 0 && !tensor->shape))
    return fail(why, IMPEL_ERROR_ARGUMENT, "is a tensor of %d dimensions with no valid shape.", tensor->ndim);
  bool is_empty = false, overflows = false;
  *length = 1;
  for (int axis = 0; axis < tensor->ndim; axis++) {
    if (tensor->shape[axis] < 0)
      return fail(why, IMPEL_ERROR_ARGUMENT, "is a tensor whose axis %d has the length %lld.", axis,
                  (long long)tensor->shape[axis]);
    is_empty |= tensor->shape[axis] == 0;
    overflows |= __builtin_mul_overflow(*length, tensor->shape[axis], length);
  }
  return is_empty || !overflows || fail(why, IMPEL_ERROR_LIMIT, "is a tensor past the limit of 2^60 bytes.");
}

// Reads the axes of a tensor that has elements. One with too many for a shape is read as if it had no axes of length 1,
// and no axis that only goes on where the next one ends.
static bool read_layout(const DLTensor *tensor, size_t size, grid_layout *places, failure *why) {
  const bool merges = tensor->ndim > MAX_AXES;
  grid_layout reversed = {.extent = {1}, .stride = {1}};
  size_t reach = 0;
  int64_t dense_stride = 1;
  for (int axis = tensor->ndim - 1; axis >= 0; dense_stride *= tensor->shape[axis--]) {
    const int64_t extent = tensor->shape[axis], stride = extent == 1       ? 1
                                                         : tensor->strides ? tensor->strides[axis]
                                                                           : dense_stride;
    size_t own;
    if (__builtin_mul_overflow((size_t)extent - 1, stride < 0 ? -(size_t)stride : (size_t)stride, &own) ||
        own >= MAX_LENGTH / size - reach || (size_t)(dense_stride * extent) > MAX_LENGTH / size)
      return fail(why, IMPEL_ERROR_LIMIT, "is a tensor past the limit of 2^60 bytes.");
    reach += own;
    const int last = reversed.axis_count - 1;
    if (merges && (extent == 1 || (last >= 0 && stride == reversed.stride[last] * reversed.extent[last]))) {
      if (last >= 0) reversed.extent[last] *= extent;
    } else if (reversed.axis_count == MAX_AXES) {
      return fail(why, IMPEL_ERROR_LIMIT, "is a tensor whose strides need more than %d axes. Make it contiguous first.",
                  MAX_AXES);
    } else {
      reversed.extent[reversed.axis_count] = extent;
      reversed.stride[reversed.axis_count++] = stride;
    }
  }
  *places = (grid_layout){.axis_count = reversed.axis_count > 0 ? reversed.axis_count : 1};
  for (int k = 0; k < places->axis_count; k++) {
    places->extent[k] = reversed.extent[places->axis_count - 1 - k];
    places->stride[k] = reversed.stride[places->axis_count - 1 - k];
  }
  places->offset = layout_origin(places);
  return true;
}

// Wraps all the memory from the lowest element to the highest, so that it is held against its allocation.
static impel_range wrap_layout(const impel_type *type, const DLTensor *tensor, const grid_layout *places,
                               bool read_only) {
  const uintptr_t lowest =
      tensor->data ? (uintptr_t)tensor->data + tensor->byte_offset - (size_t)places->offset * type->size : 0;
  return range_laid_out(impel_wrap_typed(type, (void *)lowest, (size_t)layout_reach(places), read_only), *places);
}

// A tensor of one axis, or of more than a range can have, gives a range without a shape.
static impel_range in_shape_of(const DLTensor *tensor, impel_range range) {
  const impel_range flat = impel_slice(range, 0, impel_length(range));
  if (tensor->ndim < 2 || tensor->ndim > MAX_AXES) return flat;
  const impel_range shaped = (impel_shaped)(&flat, tensor->shape, (size_t)tensor->ndim);
  return range_error(&shaped) ? flat : shaped;
}

static impel_range borrow(const DLTensor *tensor, bool read_only) {
  const impel_type *type = type_of_elements(tensor->dtype);
  if (!type) return refuse_type(tensor->dtype);
  const impel_place claimed = place_of_device(tensor->device);
  if (claimed.kind == IMPEL_PLACE_NONE) return refuse_device(tensor->device);

  failure why;
  why.status = IMPEL_OK;
  int64_t length = 0;
  grid_layout places = {0};
  if (!count_elements(tensor, &length, &why) || (length > 0 && !read_layout(tensor, type->size, &places, &why)))
    return range_failed(why.status, "%s", why.message);
  // A managed tensor does not name its device, so only the presence of devices is checked.
  const impel_place checked = claimed.kind == IMPEL_PLACE_MANAGED ? impel_pinned() : claimed;
  if (claimed.kind != IMPEL_PLACE_PINNED && !place_check(checked, &why))
    return range_failed(why.status, "is a tensor on %s, but %s", impel_place_name(claimed), why.message);
  if (length == 0) return in_shape_of(tensor, range_of_memory(type, NULL, 0, claimed, 0));

  const impel_range range = in_shape_of(tensor, wrap_layout(type, tensor, &places, read_only));
  const impel_place found = impel_place_of(range);
  if (range_error(&range) || processor_reaches(processor_of(claimed), found)) return range;
  return range_failed(IMPEL_ERROR_PLACE, "is a tensor that claims to be on %s, but its memory is on %s. Was it freed?",
                      impel_place_name(claimed), impel_place_name(found));
}

static impel_range refuse_null(void) {
  return range_failed(IMPEL_ERROR_ARGUMENT, "was made from a null pointer. Pass a DLPack tensor.");
}

impel_range impel_from_dlpack(const DLManagedTensorVersioned *tensor) {
  if (!tensor) return refuse_null();
  if (tensor->version.major != DLPACK_MAJOR_VERSION)
    return range_failed(IMPEL_ERROR_ARGUMENT,
                        "is a tensor of DLPack %u.%u, but Impel reads version %d. A DLManagedTensor, which has no "
                        "version, goes to impel_from_legacy_dlpack.",
                        tensor->version.major, tensor->version.minor, DLPACK_MAJOR_VERSION);
  return borrow(&tensor->dl_tensor, tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY);
}

impel_range impel_from_legacy_dlpack(const DLManagedTensor *tensor) {
  return tensor ? borrow(&tensor->dl_tensor, false) : refuse_null();
}
