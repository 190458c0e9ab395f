// Ranges as tensors.
#include "algorithms/parts/steps.h"
#include "dlpack/codes.h"
#include "exec/queued/hazards.h"
#include "range/range.h"

#include <impel/dlpack.h>

#include <stdlib.h>

// A tensor with all that it points to.
typedef struct parcel {
  union {
    DLManagedTensorVersioned versioned;
    DLManagedTensor legacy;
  };
  DLTensor contents;
  bool is_read_only;
  int64_t length, stride;
  impel_range given; // all zeroes if the memory is lent
} parcel;

static void destroy(parcel *packed) {
  (impel_free)(&packed->given, 1, NULL);
  free(packed);
}

static void delete_versioned(DLManagedTensorVersioned *tensor) { destroy(tensor->manager_ctx); }
static void delete_legacy(DLManagedTensor *tensor) { destroy(tensor->manager_ctx); }

static void check_representable(call *c, const view *source) {
  if (source->kind != VIEW_STORED)
    REFUSE(c, ARGUMENT, "%s is lazy, and DLPack describes only memory. Store it with impel_clone.",
           argument_text(c, 1));
  if (source->place.kind == IMPEL_PLACE_SHARDED)
    REFUSE(c, PLACE, "%s is sharded, and a tensor lies on one device. Export each impel_shard.", argument_text(c, 1));
  if (data_types[source->type->kind].lanes == 0)
    REFUSE(c, TYPE, "the elements of %s are %s, which DLPack has no type for. %s", argument_text(c, 1),
           source->type->name,
           type_is_number(source->type) ? "Store them as double." : "Export its fields, each by impel_field.");
  if (source->step % (int64_t)source->type->size != 0)
    REFUSE(c, ARGUMENT,
           "the elements of %s are %lld bytes apart, and DLPack's strides are whole elements. Store it with "
           "impel_clone.",
           argument_text(c, 1), (long long)source->step);
}

static void check_handover(call *c, const impel_range *range, impel_handover handover) {
  if (handover != IMPEL_LEND && handover != IMPEL_GIVE)
    REFUSE(c, ARGUMENT, "%s is %d. Write IMPEL_LEND or IMPEL_GIVE.", argument_text(c, 2), (int)handover);
  if (call_is_ok(c) && handover == IMPEL_GIVE && !expression_in(range)->nodes->is_whole_array)
    REFUSE(c, ARGUMENT, "%s is a view or borrowed memory, which cannot be given away. Write IMPEL_LEND.",
           argument_text(c, 1));
}

// Whoever gets the tensor knows nothing of Impel's queues.
static void wait_for_queued_work(call *c, const view *source) {
  if (!call_is_ok(c) || source->length == 0) return;
  const int64_t reach = (source->length - 1) * source->step;
  follow_users_of(c, source->data + (reach < 0 ? reach : 0), (size_t)llabs(reach) + source->type->size,
                  source->is_read_only ? READS : UPDATES);
}

// Null if the call has failed.
static parcel *pack(call *c, const view *source, const impel_range *range, impel_handover handover) {
  check_representable(c, source);
  check_handover(c, range, handover);
  wait_for_queued_work(c, source);
  parcel *packed = call_is_ok(c) ? calloc(1, sizeof *packed) : NULL;
  if (!packed) {
    REFUSE(c, MEMORY, "the host has no room for %zu more bytes.", sizeof *packed);
    return NULL;
  }
  packed->length = source->length;
  packed->stride = source->step / (int64_t)source->type->size;
  packed->is_read_only = source->is_read_only;
  const int device_id = source->place.kind == IMPEL_PLACE_DEVICE ? source->place.device : 0; // as DLPack demands
  packed->contents = (DLTensor){.data = source->length > 0 ? source->data : NULL,
                                .device = {device_types[source->place.kind], device_id},
                                .ndim = 1,
                                .dtype = data_types[source->type->kind],
                                .shape = &packed->length,
                                .strides = &packed->stride};
  const ticket owner = expression_in(range)->nodes->stored.owner;
  if (owner) allocation_may_be_written(owner);
  if (handover == IMPEL_GIVE) packed->given = *range;
  return packed;
}

impel_status(impel_to_dlpack)(DLManagedTensorVersioned **tensor, const impel_range *range, impel_handover handover,
                              const impel_site *site) {
  call c;
  call_begin(&c, "impel_to_dlpack", SITE_ONLY(site), 0);
  check_host_pointer(&c, tensor, 0);
  parcel *packed = pack(&c, open_unused(&c, range, 1), range, handover);
  if (!packed) return call_end(&c);
  packed->versioned = (DLManagedTensorVersioned){.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                                                 .manager_ctx = packed,
                                                 .deleter = delete_versioned,
                                                 .flags = packed->is_read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
                                                 .dl_tensor = packed->contents};
  *tensor = &packed->versioned;
  return call_end(&c);
}

impel_status(impel_to_legacy_dlpack)(DLManagedTensor **tensor, const impel_range *range, impel_handover handover,
                                     const impel_site *site) {
  call c;
  call_begin(&c, "impel_to_legacy_dlpack", SITE_ONLY(site), 0);
  check_host_pointer(&c, tensor, 0);
  const view *source = open_unused(&c, range, 1);
  if (source->is_read_only)
    REFUSE(&c, READ_ONLY, "%s is const memory, which a DLManagedTensor cannot mark. Use impel_to_dlpack.",
           argument_text(&c, 1));
  parcel *packed = pack(&c, source, range, handover);
  if (!packed) return call_end(&c);
  packed->legacy = (DLManagedTensor){.dl_tensor = packed->contents, .manager_ctx = packed, .deleter = delete_legacy};
  *tensor = &packed->legacy;
  return call_end(&c);
}
