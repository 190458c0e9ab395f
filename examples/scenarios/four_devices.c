// Four threads each take a quarter of a host array to a device of their own.
#include "scenario.h"

enum { PARTS = 4, PART_LENGTH = 2500 };

static int numbers[PARTS * PART_LENGTH];
static int64_t totals[PARTS];

static void process_part(int part) {
  const impel_place device = impel_device(part % impel_device_count());
  const int *quarter = numbers + (ptrdiff_t)part * PART_LENGTH;
  const impel_range block = impel_clone(device, impel_wrap(int, quarter, PART_LENGTH));
  int *sums = impel_address(block), *pointer;

  // Mistakes: host and device memory in one loop, and a host pointer to device memory.
  show_refusal(impel_for(i, PART_LENGTH, (sums, quarter), { sums[i] += quarter[i]; }), IMPEL_ERROR_PLACE);
  show_refusal(impel_host_pointer(&pointer, block), IMPEL_ERROR_PLACE);

  IMPEL_CHECK(
      impel_for(i, PART_LENGTH, (sums, impel_in(quarter, PART_LENGTH)), (.on = device), { sums[i] += quarter[i]; }));
  IMPEL_CHECK(impel_reduce(&totals[part], block));
  impel_free(block);
}

int main(void) {
  require_a_device();
  for (int i = 0; i < PARTS * PART_LENGTH; i++) numbers[i] = i;
#pragma omp parallel for num_threads(PARTS)
  for (int part = 0; part < PARTS; part++) process_part(part);

  for (int64_t part = 0; part < PARTS; part++)
    require(totals[part] == PART_LENGTH * (2 * part * PART_LENGTH + PART_LENGTH - 1),
            "each device doubled its quarter");
  puts("four quarters doubled");
  return 0;
}
