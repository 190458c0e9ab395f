#include "gpu/engines/parts/tuning.h"

// Measured on an H100. Other GPUs get smaller tiles, several of which fit in the 64 KB of the oldest.
enum { ANY = 0, HOPPER = 90 };

// The first row that fits is taken, and each family ends with one that fits all.
static const struct {
  kernel_family family;
  int compute_capability;
  size_t most_element_bytes;
  tuning shape;
} table[] = {
    {FAMILY_COPY, ANY, ANY, {256, 32, 8, 0, 1}},
    {FAMILY_FOLD, HOPPER, ANY, {512, 64, 4, 0, 12}},
    {FAMILY_FOLD, ANY, ANY, {512, 64, 4, 0, 1}},
    {FAMILY_EXTREME, ANY, ANY, {512, 64, 2, 0, 16}},
    {FAMILY_FIND, ANY, ANY, {256, 64, 4, 0, 1}},
    {FAMILY_HISTOGRAM, ANY, ANY, {1024, 64, 1, 0, 1}},
    {FAMILY_SCAN, HOPPER, ANY, {256, 288, 1, 1536, 1}},
    {FAMILY_SCAN, ANY, ANY, {128, 144, 2, 0, 1}},
    {FAMILY_SCAN_RUNS, HOPPER, ANY, {256, 288, 2, 3072, 1}},
    {FAMILY_SCAN_RUNS, ANY, ANY, {128, 160, 2, 0, 1}},
    {FAMILY_SELECT, HOPPER, ANY, {256, 144, 2, 3072, 1}},
    {FAMILY_SELECT, ANY, ANY, {128, 144, 2, 0, 1}},
    {FAMILY_REDUCE_RUNS, HOPPER, 6, {256, 200, 2, 4096, 1}},
    {FAMILY_REDUCE_RUNS, HOPPER, ANY, {256, 440, 2, 4096, 1}},
    {FAMILY_REDUCE_RUNS, ANY, ANY, {128, 120, 2, 0, 1}},
    {FAMILY_REDUCE_SEGMENTS, HOPPER, ANY, {256, 208, 2, 0, 1}},
    {FAMILY_REDUCE_SEGMENTS, ANY, ANY, {128, 144, 2, 0, 1}},
    {FAMILY_GATHERED_SEGMENTS, ANY, ANY, {256, 80, 2, 0, 1}},
    {FAMILY_EXACT_SUM, ANY, ANY, {384, 128, 2, 0, 1}},
    {FAMILY_EXACT_SEGMENTS, ANY, ANY, {256, 64, 4, 0, 1}},
};

tuning tuning_for(int compute_capability, kernel_family family, size_t element_bytes) {
  size_t row = 0;
  while (table[row].family != family ||
         (table[row].compute_capability != ANY && table[row].compute_capability != compute_capability) ||
         (table[row].most_element_bytes != ANY && table[row].most_element_bytes < element_bytes))
    row++;
  return table[row].shape;
}
