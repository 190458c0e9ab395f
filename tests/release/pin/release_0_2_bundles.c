// Uses the names for bundles that release 0.2 added. It must keep working, so never edit it.
#include <impel.h>

int main(void) {
  static const char junk[4096] = "not a bundle";
  const impel_status statuses[] = {
      impel_load_bundle("/missing/kernels.bundle"), impel_load_bundle("/"),    impel_load_bundle(NULL),
      impel_add_bundle(junk, sizeof junk),          impel_add_bundle(junk, 1), impel_add_bundle(NULL, sizeof junk)};
  for (size_t k = 0; k < sizeof statuses / sizeof *statuses; k++)
    if (statuses[k] != IMPEL_ERROR_ARGUMENT) return 1;
  return 0;
}
