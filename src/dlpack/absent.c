// Takes the place of import.c and export.c in a build without DLPack's header, so that all builds export the same.
#include "range/range.h"

#include <impel/bindings.h>
#include <impel/dlpack.h>

#define ABSENT "this Impel was built without DLPack. Build it with dlpack/dlpack.h, 1.0 or later, on CMake's path."

impel_range impel_from_dlpack(const struct DLManagedTensorVersioned *tensor IMPEL_UNUSED) {
  return range_failed(IMPEL_ERROR_LIMIT, "could not be made: " ABSENT);
}

impel_range impel_from_legacy_dlpack(const struct DLManagedTensor *tensor IMPEL_UNUSED) {
  return impel_from_dlpack(NULL);
}

impel_status(impel_to_dlpack)(struct DLManagedTensorVersioned **tensor IMPEL_UNUSED,
                              const impel_range *range IMPEL_UNUSED, impel_handover handover IMPEL_UNUSED,
                              const impel_site *site) {
  return impel_report_error(IMPEL_ERROR_LIMIT, "impel_to_dlpack", site, ABSENT);
}

impel_status(impel_to_legacy_dlpack)(struct DLManagedTensor **tensor IMPEL_UNUSED,
                                     const impel_range *range IMPEL_UNUSED, impel_handover handover IMPEL_UNUSED,
                                     const impel_site *site) {
  return impel_report_error(IMPEL_ERROR_LIMIT, "impel_to_legacy_dlpack", site, ABSENT);
}
