// The root sorts an even sample of all parts, and picks splitters from it. Of equal keys, the one from the earlier rank
// or position counts as the smaller. That keeps the sort stable, and cuts even a range of one key evenly.
#include "mpi/splitters.h"

#include "mpi/transport.h"

// A cut is then off by less than ranks / 1024 of a mean part, and as a rule by far less.
enum { SAMPLES_FOR_A_RANK = 1024, SAMPLE_BYTES_FOR_A_RANK = 256 << 10, FEWEST_SAMPLES_FOR_A_RANK = 2 };

typedef struct sampling {
  size_t stride;
  size_t *offsets; // of each rank's samples among all
} sampling;

// The ranks start at different points of the stride, so that their samples interleave even if their data is alike.
static size_t first_sampled(const collective *c, size_t stride, int rank) {
  return least(stride / (size_t)c->ranks * (size_t)rank, length_on(c, rank));
}

static sampling plan_sampling(collective *c) {
  const size_t ranks = (size_t)c->ranks, fitting = SAMPLE_BYTES_FOR_A_RANK / impel_type_size(c->type);
  const size_t wanted = ranks * clamped(fitting, FEWEST_SAMPLES_FOR_A_RANK, SAMPLES_FOR_A_RANK);
  const sampling plan = {most(total_length(c) / wanted, 1), scratch_sizes(c, ranks + 1)};
  for (int rank = 0; is_ok(c) && rank < c->ranks; rank++) {
    const size_t sampled = length_on(c, rank) - first_sampled(c, plan.stride, rank);
    plan.offsets[rank + 1] = plan.offsets[rank] + (sampled + plan.stride - 1) / plan.stride;
  }
  return plan;
}

// Returns all samples on the root, and none elsewhere.
static const impel_range *gather_samples(collective *c, const impel_range *sorted, sampling plan) {
  const impel_range own =
      impel_stride(impel_slice(*sorted, first_sampled(c, plan.stride, c->rank), c->length), plan.stride);
  size_t *to_root = scratch_sizes(c, (size_t)c->ranks + 1);
  const size_t *arriving = c->rank == ROOT ? plan.offsets : scratch_sizes(c, (size_t)c->ranks + 1);
  for (int rank = ROOT + 1; is_ok(c) && rank <= c->ranks; rank++) to_root[rank] = impel_length(own);
  const impel_range *all = scratch_on(c, impel_host(), c->type, is_ok(c) ? arriving[c->ranks] : 0);
  exchange(c, (parts){all, arriving}, (parts){&own, to_root});
  return all;
}

// Writes the samples at even steps of their sorted order, and their numbers among all.
static void pick_splitters(collective *c, const impel_range *splitters, size_t *numbers, const impel_range *samples) {
  const size_t count = impel_length(*samples), ranks = (size_t)c->ranks;
  const impel_range *order = scratch_on(c, impel_host(), impel_type_of(size_t), count);
  const impel_options on_place = given_on_place(c);
  if (!LOCAL(c, (impel_argsort)(order, samples, &on_place))) return;
  for (size_t i = 0; i < ranks - 1; i++) numbers[i] = ((size_t *)impel_address(*order))[(i + 1) * count / ranks];
  const impel_range picked = impel_permute(*samples, impel_wrap(size_t, numbers, ranks - 1));
  deliver(c, splitters, &picked);
}

// Among this rank's keys that equal a splitter, those before this position count as smaller than it.
static size_t position_of_sample(const collective *c, sampling plan, size_t number) {
  if (number < plan.offsets[c->rank]) return 0;
  if (number >= plan.offsets[c->rank + 1]) return c->length;
  return first_sampled(c, plan.stride, c->rank) + (number - plan.offsets[c->rank]) * plan.stride;
}

const size_t *cut_for_ranks(collective *c, const impel_range *sorted) {
  const size_t count = (size_t)c->ranks - 1;
  const sampling plan = plan_sampling(c);
  const impel_range *splitters = scratch_on(c, impel_host(), c->type, count);
  size_t *numbers = scratch_sizes(c, count), *cuts = scratch_sizes(c, count + 2);
  size_t *lower = scratch_sizes(c, count), *upper = scratch_sizes(c, count);
  const impel_range *samples = gather_samples(c, sorted, plan);
  if (c->rank == ROOT) pick_splitters(c, splitters, numbers, samples);
  if (!agree(c)) return NULL;
  broadcast(c, *splitters);
  broadcast(c, impel_wrap(size_t, numbers, count));

  const impel_range lower_bounds = impel_wrap(size_t, lower, count), upper_bounds = impel_wrap(size_t, upper, count);
  const impel_options on_place = given_on_place(c);
  LOCAL(c, (impel_lower_bound)(&lower_bounds, sorted, splitters, &on_place));
  LOCAL(c, (impel_upper_bound)(&upper_bounds, sorted, splitters, &on_place));
  // The cuts ascend even after a failure or under a broken order, so no element is lost.
  for (size_t i = 0; i < count; i++)
    cuts[i + 1] = clamped(clamped(position_of_sample(c, plan, numbers[i]), lower[i], upper[i]), cuts[i], c->length);
  cuts[count + 1] = c->length;
  return c->is_over ? NULL : cuts;
}
