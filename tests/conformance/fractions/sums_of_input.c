// sums_of_input host|device: reads jobs from the standard input, and writes each segment's exact sum twice: from one
// call on all segments, and then from a call of its own. A job has two kinds and a count, its offsets, and its terms.
#include "expect.h"

static impel_range read_array(const impel_type *type, size_t length) {
  const impel_range array = impel_alloc_typed(impel_host(), type, length, NULL);
  EXPECT(fread(impel_address(array), impel_type_size(type), length, stdin) == length);
  return array;
}

int main(int count, char **arguments) {
  EXPECT(count == 2);
  const impel_place place = strcmp(arguments[1], "host") == 0 ? impel_host() : impel_device(0);
  for (struct { int64_t term_kind, sum_kind, segments; } job; fread(&job, sizeof job, 1, stdin) == 1;) {
    const size_t segments = (size_t)job.segments;
    const impel_type *sum_type = impel_type_of_kind((impel_kind)job.sum_kind);
    const impel_range offsets = read_array(impel_type_of(size_t), segments + 1);
    const size_t *starts = impel_address(offsets);
    const impel_range terms = read_array(impel_type_of_kind((impel_kind)job.term_kind), starts[segments]);
    const impel_range sums = impel_alloc_typed(impel_host(), sum_type, 2 * segments, NULL);
    OK(impel_reduce(impel_slice(sums, 0, segments), terms, .op = impel_exact_plus, .segments = offsets, .on = place));
    for (size_t s = 0; s < segments; s++)
      OK(impel_reduce(impel_slice(sums, segments + s, segments + s + 1), impel_slice(terms, starts[s], starts[s + 1]),
                      .op = impel_exact_plus, .on = place));
    fwrite(impel_address(sums), impel_type_size(sum_type), 2 * segments, stdout);
    OK(impel_free(offsets, terms, sums));
  }
  return 0;
}
