#include "trial.h"

#include "queued.h"
#include "streamed.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEAST_LIMITED_BYTES = 64 << 20 };

__attribute__((format(printf, 2, 3))) static bool fail(trial *self, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(self->problem, sizeof self->problem, format, arguments);
  va_end(arguments);
  return false;
}

static bool is_untroubled(trial *self) {
  const char *trouble = self->where->tools->trouble();
  return trouble == NULL || fail(self, "the workbench failed: %s", trouble);
}

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static size_t bytes_in(const trial_array *array, int64_t length) { return (size_t)length * element_size(array->type); }

// Counts the segments, and writes their offsets unless given null. Under the power law a length exceeds x with
// probability 1/x, so each octave of lengths holds as many elements; the middle of the data has one of the longest.
static int64_t cut_segments(const trial *self, int32_t *offsets) {
  const int64_t longest = smaller(self->what->parameter, self->length / 16 + 1);
  bool has_longest = false;
  int64_t count = 0;
  for (int64_t end = 0; end < self->length; count++) {
    if (offsets != NULL) offsets[count] = (int32_t)end;
    if (self->what->shape == EVEN_OFFSETS) {
      end += self->what->parameter;
    } else if (end >= self->length / 2 && !has_longest) {
      end += longest;
      has_longest = true;
    } else {
      end += smaller((int64_t)(1 / unit_interval(random_bits(~self->seed, count))) - 1, longest);
    }
  }
  if (offsets != NULL) offsets[count] = (int32_t)self->length;
  return count;
}

static bool tells_segments(const array_shape *shape) { return shape->length == OFFSETS || shape->length == LENGTHS; }

static bool write_segments(trial *self, const trial_array *array) {
  int32_t *offsets = malloc(bytes_in(array, self->segment_count + 1));
  if (offsets == NULL) return fail(self, "no memory for the offsets");
  cut_segments(self, offsets);
  for (int64_t s = 0; self->shape->in[1].length == LENGTHS && s < self->segment_count; s++)
    offsets[s] = offsets[s + 1] - offsets[s];
  self->where->tools->copy(array->view.data, offsets, bytes_in(array, array->view.length));
  free(offsets);
  return true;
}

static int64_t length_of(const trial *self, extent length) {
  switch (length) {
  case WHOLE: return self->length;
  case HALF: return self->length / 2;
  case PARAMETER:
    return self->what->kind == TOP_K ? smaller(self->what->parameter, self->length) : self->what->parameter;
  case EDGES: return self->what->parameter + 1;
  case LENGTHS:
  case PER_SEGMENT: return self->segment_count;
  case OFFSETS: return self->segment_count + 1;
  default: return 0;
  }
}

static bool allocate(trial *self, trial_array *array, const array_shape *shape, impel_range *view) {
  if (shape->length == ABSENT) return true;
  const size_t skipped = (size_t)self->what->misalignment, length = (size_t)length_of(self, shape->length);
  array->type = shape->type == NO_ELEMENT ? self->what->type : shape->type;
  const impel_type *type = impel_type_for(array->type);
  if (self->what->kind == UPLOAD && array == &self->in[0]) {
    self->pageable = malloc(length * element_size(array->type));
    *view = impel_wrap_typed(type, self->pageable, length, true);
  } else {
    array->owner = impel_alloc_typed(self->where->place, type, skipped + length, IMPEL_SITE("an array of the case"));
    *view = impel_slice(array->owner, skipped, skipped + length);
  }
  if (impel_validate(*view) != IMPEL_OK) return fail(self, "%s", impel_last_error());
  array->view = (job_array){impel_address(*view), (int64_t)length};
  return true;
}

bool trial_open(trial *self, const arena *where, const bench_case *what, int64_t length, uint64_t seed) {
  const operation_shape *shape = &operations[what->kind];
  *self = (trial){.where = where, .what = what, .shape = shape, .length = length, .seed = scramble(seed)};
  self->ours = (impel_job){.type = what->type, .length = length, .parameter = what->parameter};
  if (shape->defined == UP_TO_PARAMETER) self->ours.parameter = smaller(what->parameter, length);
  if (tells_segments(&shape->in[1])) self->segment_count = cut_segments(self, NULL);
  for (int k = 0; k < JOB_ARRAYS; k++) {
    impel_range unused;
    if (!allocate(self, &self->in[k], &shape->in[k], &self->ours.in[k]) ||
        !allocate(self, &self->out[k], &shape->out[k], &self->ours.out[k]) ||
        !allocate(self, &self->expected[k], &shape->out[k], &unused))
      return false;
  }
  where->tools->reset_peak(); // Waits for stream-ordered allocations.
  return self->segment_count == 0 || write_segments(self, &self->in[1]);
}

void trial_close(trial *self) {
  for (int k = 0; k < JOB_ARRAYS; k++) {
    const trial_array *arrays[] = {&self->in[k], &self->out[k], &self->expected[k]};
    for (size_t a = 0; a < sizeof arrays / sizeof arrays[0]; a++)
      if (arrays[a]->view.data != NULL && arrays[a]->view.data != self->pageable) impel_free(arrays[a]->owner);
  }
  free(self->pageable);
}

static bool sort_by_a_peer(trial *self, job_array keys) {
  for (int k = 0; k < self->where->peer_count; k++) {
    peer_job job = {.kind = SORT, .type = U32, .is_first = true, .in = {keys}, .out = {keys}};
    if (self->where->peers[k]->run(&job) != PEER_DONE) continue;
    if (job.out[0].data != keys.data)
      self->where->tools->copy(keys.data, job.out[0].data, (size_t)keys.length * sizeof(uint32_t));
    return true;
  }
  return fail(self, "no peer can sort the input");
}

bool trial_generate(trial *self, int variant) {
  self->variant = variant;
  for (int k = 0; k < JOB_ARRAYS; k++) {
    const array_shape *shape = &self->shape->in[k];
    if (shape->length == ABSENT || tells_segments(shape)) continue;
    const job_array array = self->in[k].view;
    const int draw = self->what->kind == INCLUDES ? 0 : k; // The shorter input is then a part of the longer.
    const recipe how = {self->in[k].type, shape->shape == AS_THE_CASE_SAYS ? self->what->shape : shape->shape,
                        array.length, random_bits(self->seed, (int64_t)variant * JOB_ARRAYS + draw),
                        self->what->parameter};
    (array.data == self->pageable ? &host_workbench : self->where->tools)->generate(array.data, &how);
    if (how.shape == SORTED_RANDOM && !sort_by_a_peer(self, array)) return false;
  }
  return is_untroubled(self);
}

void trial_refresh(trial *self) {
  for (int k = 0; k < JOB_ARRAYS && self->out[k].view.data != NULL; k++) {
    const size_t bytes = bytes_in(&self->out[k], self->out[k].view.length);
    if (self->shape->is_in_place)
      self->where->tools->copy(self->out[k].view.data, self->in[k].view.data, bytes);
    else
      self->where->tools->poison(self->out[k].view.data, bytes);
  }
}

peer_outcome trial_run(trial *self, const peer *runner, bool is_first, int repeats, double *time_us) {
  self->answer = (peer_job){self->what->kind,
                            self->what->type,
                            self->what->parameter,
                            is_first,
                            .in = {self->in[0].view, self->in[1].view},
                            .out = {self->out[0].view, self->out[1].view}};
  self->ours.count = 0;
  self->ours.wide_sum = self->ours.sum = 0;
  peer_outcome outcome = PEER_DONE;
  impel_status (*const times_itself)(trial *, double *) = self->what->is_streamed ? streamed_run
                                                          : self->what->is_queued ? queued_run
                                                                                  : NULL;
  const double start = now_us();
  for (int k = 0; k < repeats && outcome == PEER_DONE; k++) {
    if (runner != NULL)
      outcome = runner->run(&self->answer);
    else if ((times_itself ? times_itself(self, time_us) : self->shape->run(&self->ours)) != IMPEL_OK)
      outcome = PEER_FAILED;
  }
  if (runner != NULL || !times_itself) *time_us = (now_us() - start) / repeats;
  if (runner == NULL) {
    self->answer.count = (int64_t)self->ours.count;
    self->answer.sum = self->what->type == F64 ? self->ours.wide_sum : self->ours.sum;
  }
  if (outcome == PEER_FAILED) fail(self, "%s", runner == NULL ? impel_last_error() : "the peer failed");
  return outcome;
}

// The defined part of output `k`: returns its length and sets where it begins.
static int64_t defined_span(const trial *self, int k, int64_t *begin) {
  const int64_t length = self->out[k].view.length;
  *begin = self->shape->defined == THE_MIDDLE ? length / 2 : 0;
  switch (self->shape->defined) {
  case UP_TO_COUNT: return smaller(self->reference.count, length);
  case UP_TO_PARAMETER: return smaller(self->what->parameter, length);
  case THE_MIDDLE: return 1;
  default:
    // Two halves of an odd length leave the last element unwritten.
    return self->shape->in[1].length == HALF ? length / 2 * 2 : length;
  }
}

static bool put_in_order(trial *self) {
  return self->shape->defined != IN_ANY_ORDER || sort_by_a_peer(self, self->answer.out[0]);
}

bool trial_expect(trial *self) {
  if (!put_in_order(self)) return false;
  self->reference = self->answer;
  for (int k = 0; k < JOB_ARRAYS && self->out[k].view.data != NULL; k++)
    self->where->tools->copy(self->expected[k].view.data, self->answer.out[k].data,
                             bytes_in(&self->out[k], self->out[k].view.length));
  return is_untroubled(self);
}

// An element as text: a float by value, and anything else as the bits of its first eight bytes.
static const char *shown(const trial *self, const void *array, const trial_array *like, int64_t i, char text[32]) {
  union {
    uint64_t bits;
    float number;
  } value = {0};
  self->where->tools->copy(&value, (const char *)array + bytes_in(like, i),
                           (size_t)smaller((int64_t)element_size(like->type), sizeof value));
  if (like->type == F32)
    snprintf(text, 32, "%.9g", value.number);
  else
    snprintf(text, 32, "%#" PRIx64, value.bits);
  return text;
}

static bool check_output(trial *self, int k) {
  const trial_array *out = &self->out[k];
  int64_t begin = 0;
  const int64_t length = defined_span(self, k, &begin);
  const comparison what = {(char *)self->answer.out[k].data + bytes_in(out, begin),
                           (char *)self->expected[k].view.data + bytes_in(out, begin), length, out->type,
                           out->type == F32 ? self->shape->tolerance : 0};
  const int64_t i = self->where->tools->first_difference(&what);
  if (!is_untroubled(self)) return false;
  char seen[32], expected[32];
  return i == length || fail(self, "element %" PRId64 " of output %d is %s, not %s", begin + i, k,
                             shown(self, what.seen, out, i, seen), shown(self, what.expected, out, i, expected));
}

bool trial_check(trial *self) {
  const peer_job *seen = &self->answer, *expected = &self->reference;
  if (seen->count != expected->count)
    return fail(self, "the count or position is %" PRId64 ", not %" PRId64, seen->count, expected->count);
  if (!is_close(seen->sum, expected->sum, self->shape->tolerance))
    return fail(self, "the sum is %.17g, not %.17g", seen->sum, expected->sum);
  if (!put_in_order(self)) return false;
  for (int k = 0; k < JOB_ARRAYS && self->out[k].view.data != NULL; k++)
    if (!check_output(self, k)) return false;
  return true;
}

double trial_bytes(const trial *self) {
  size_t bytes = 0;
  for (int k = 0; k < JOB_ARRAYS; k++) {
    const int64_t length = self->out[k].view.length;
    bytes +=
        bytes_in(&self->in[k], self->in[k].view.length) +
        bytes_in(&self->out[k], self->shape->defined == UP_TO_COUNT ? self->reference.count * (length > 0) : length);
  }
  return (double)bytes;
}

// The data of an argsort is its keys with their positions.
int64_t trial_scratch_limit(const trial *self) {
  const int64_t percent = self->shape->is_in_place ? ONE_COPY : self->shape->scratch;
  const trial_array *second = self->what->kind == ARGSORT ? &self->out[0] : &self->in[1];
  const size_t bytes = bytes_in(&self->in[0], self->in[0].view.length) + bytes_in(second, second->view.length);
  return percent == NO_LIMIT || self->what->is_streamed || bytes < LEAST_LIMITED_BYTES ? INT64_MAX
                                                                                       : (int64_t)bytes * percent / 100;
}
