// How much memory a sort asks for, and that it changes nothing if it gets none.
#include "support.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

IMPEL_LESS(rising, (uint32_t a, uint32_t b), { return a < b; });

typedef struct ledger {
  size_t held, peak;
  int granted, most_granted;
} ledger;

static void *take(size_t bytes, void *context) {
  ledger *book = context;
  if (book->granted == book->most_granted) return NULL;
  book->granted++;
  book->held += bytes;
  if (book->held > book->peak) book->peak = book->held;
  return aligned_alloc(64, (bytes + 63) / 64 * 64);
}

static void give_back(void *memory, size_t bytes, void *context) {
  ((ledger *)context)->held -= bytes;
  free(memory);
}

typedef enum variant { KEYS_ALONE, WITH_VALUES, BY_USER_ORDER, VARIANTS } variant;

// The values lie behind the keys.
static impel_status sort_on(ledger *book, uint32_t *data, size_t length, variant how) {
  IMPEL_CHECK(impel_set_allocator(impel_host(), &(impel_allocator){take, give_back, book}));
  const impel_range keys = impel_wrap(uint32_t, data, length), values = impel_wrap(uint32_t, data + length, length);
  const impel_status status = how == KEYS_ALONE    ? impel_sort(keys)
                              : how == WITH_VALUES ? impel_sort(keys, .values = values)
                                                   : impel_sort(keys, .less = rising);
  IMPEL_CHECK(impel_set_allocator(impel_host(), NULL));
  EXPECT(book->held == 0);
  return status;
}

static uint32_t *make_data(size_t length) {
  uint32_t *data = allocate(2 * length, sizeof *data);
  for (size_t i = 0; i < length; i++) data[i] = (uint32_t)shaped_bits(SHAPE_SPARSE_BITS, i, length);
  return data;
}

static size_t peak_of(size_t length, variant how, int threads) {
  note_case("variant %d on %zu keys and %d threads", how, length, threads);
  omp_set_num_threads(threads);
  uint32_t *data = make_data(length);
  ledger book = {.most_granted = -1};
  IMPEL_CHECK(sort_on(&book, data, length, how));
  for (size_t i = 1; i < length; i++) EXPECT(data[i - 1] <= data[i]);
  free(data);
  return book.peak;
}

static void test_refusals(size_t length, variant how) {
  note_case("variant %d without memory", how);
  uint32_t *data = make_data(length), *before = allocate(length, sizeof *before);
  memcpy(before, data, length * sizeof *data);
  int granted = 0;
  for (impel_status status; (status = sort_on(&(ledger){.most_granted = granted}, data, length, how)); granted++)
    EXPECT(status == IMPEL_ERROR_MEMORY && memcmp(before, data, length * sizeof *data) == 0);
  EXPECT(granted > 0);
  free(data);
  free(before);
}

int main(void) {
  const size_t large = (size_t)1 << 24;
  for (variant how = KEYS_ALONE; how < VARIANTS; how++) {
    EXPECT(peak_of(16, how, 2) == 0);
    test_refusals(100000, how);
    const size_t data_bytes = large * sizeof(uint32_t) * (how == WITH_VALUES ? 2 : 1);
    EXPECT(peak_of(large, how, 16) <= data_bytes + data_bytes / 10);
  }
  return EXIT_SUCCESS;
}
