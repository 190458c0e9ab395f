// DLPack, the exchange format of NumPy, PyTorch, CuPy and JAX. Nothing is copied in either direction.
// If Impel was built without DLPack's header, these calls fail and say so.
#ifndef IMPEL_DLPACK_H
#define IMPEL_DLPACK_H

#include <impel/range.h>

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/// Borrows a tensor's elements, in row-major order, on the tensor's own place. The range has the tensor's shape.
/// The tensor stays yours: keep it while the range is in use, and call its deleter afterwards. A read-only tensor gives
/// a read-only range, and one that Impel cannot represent gives a range that carries the reason.
IMPEL_API impel_range impel_from_dlpack(const struct DLManagedTensorVersioned *tensor);

/// The same for the struct from before DLPack 1.0.
IMPEL_API impel_range impel_from_legacy_dlpack(const struct DLManagedTensor *tensor);

/// Who frees an array that leaves through DLPack.
typedef enum impel_handover {
  IMPEL_LEND, ///< You do, once the tensor is no longer in use. Views and borrowed memory can only be lent.
  IMPEL_GIVE, ///< The tensor's deleter does.
} impel_handover;

/// Sets `*tensor` to a new one-dimensional tensor over a stored range of numbers, which may be strided. Whoever ends up
/// with the tensor calls its deleter, from any thread. The call waits for queued work on the range.
#define impel_to_dlpack(tensor, range, handover) \
  (impel_to_dlpack)(tensor, IMPEL_RANGE(range), handover, IMPEL_SITE(#tensor ", " #range ", " #handover))
IMPEL_API IMPEL_MUST_USE impel_status(impel_to_dlpack)(struct DLManagedTensorVersioned **tensor,
                                                       const impel_range *range, impel_handover handover,
                                                       const impel_site *site);

/// The same for the struct from before DLPack 1.0. That cannot mark a tensor read-only, so const memory is refused.
#define impel_to_legacy_dlpack(tensor, range, handover) \
  (impel_to_legacy_dlpack)(tensor, IMPEL_RANGE(range), handover, IMPEL_SITE(#tensor ", " #range ", " #handover))
IMPEL_API IMPEL_MUST_USE impel_status(impel_to_legacy_dlpack)(struct DLManagedTensor **tensor, const impel_range *range,
                                                              impel_handover handover, const impel_site *site);

#endif
