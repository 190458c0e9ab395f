// The root sorts a sample of all parts, and takes the splitters at even steps of it.
#include "mpi/splitters.h"

#include "mpi/transport.h"

#include <string.h>

// A part strays from the mean by about the inverse square root of its samples: 1%, or 2% on 1,000 ranks.
enum {
  SAMPLES_FOR_A_RANK = 8192,
  MOST_SAMPLES = 1 << 21,
  MOST_SAMPLE_BYTES = 64 << 20,
  SHORTEST_STRIDE = 16,
  FREQUENT_SHARE = 64, // a key is frequent if it makes up more than one in this many of a mean part
};

// One position in each stretch of `stride`, scattered so that no period in the keys can hide from the sample.
IMPEL_MAP_WITH(int64_t, sampled_position, (uint64_t stride, length, seed;), (int64_t stretch), {
  const uint64_t begin = (uint64_t)stretch * env.stride, left = env.length - begin;
  const uint64_t bits = (begin + env.seed) * 0x9e3779b97f4a7c15U, mixed = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
  return (int64_t)(begin + (mixed ^ mixed >> 32) % (left < env.stride ? left : env.stride));
});

// A local sort calls its keys by the first argument, so it gets the list from the input on.
static const char *behind_first_argument(const char *list) {
  for (int depth = 0; list && *list; list++) {
    depth += (*list == '(' || *list == '[') - (*list == ')' || *list == ']');
    if (*list == ',' && depth == 0) return list + 1;
  }
  return NULL;
}

bool sort_here(collective *c, const impel_range *keys) {
  impel_options options = given_on_place(c);
  options.site.arguments = behind_first_argument(options.site.arguments);
  return LOCAL(c, (impel_sort)(keys, &options));
}

// Returns all samples on the root, and none elsewhere.
static const impel_range *gather_samples(collective *c, const impel_range *keys) {
  const size_t ranks = (size_t)c->ranks;
  const size_t wanted =
      least(least(ranks * SAMPLES_FOR_A_RANK, MOST_SAMPLES), MOST_SAMPLE_BYTES / impel_type_size(c->type));
  const size_t stride = most(total_length(c) / wanted, SHORTEST_STRIDE);
  const impel_function position = impel_bind(sampled_position, stride, c->length, c->offsets[c->rank]);
  const impel_range own = impel_permute(*keys, impel_map(position, impel_iota(parts_in(c->length, stride))));

  size_t *leaving = scratch_sizes(c, ranks + 1), *arriving = scratch_sizes(c, ranks + 1);
  for (int rank = 0; is_ok(c) && rank < c->ranks; rank++) {
    leaving[rank + 1] = impel_length(own); // all to the first, which is the root
    if (c->rank == ROOT) arriving[rank + 1] = arriving[rank] + parts_in(length_on(c, rank), stride);
  }
  const impel_range *all = scratch_on(c, impel_host(), c->type, is_ok(c) ? arriving[ranks] : 0);
  exchange(c, (parts){all, arriving}, (parts){&own, leaving});
  return all;
}

// Both are host scratch.
static void copy_element(impel_range to, size_t to_index, impel_range from, size_t from_index) {
  const size_t size = impel_type_size(impel_element_type(to));
  memcpy((char *)impel_address(to) + to_index * size, (char *)impel_address(from) + from_index * size, size);
}

static void pick_splitters(collective *c, const impel_range *keys, size_t *is_frequent, const impel_range *samples) {
  const size_t ranks = (size_t)c->ranks, count = ranks - 1;
  size_t *lower = scratch_sizes(c, count), *upper = scratch_sizes(c, count);
  if (!sort_here(c, samples)) return;
  for (size_t i = 0; i < count; i++) copy_element(*keys, i, *samples, (i + 1) * impel_length(*samples) / ranks);

  const impel_range lower_bounds = impel_wrap(size_t, lower, count), upper_bounds = impel_wrap(size_t, upper, count);
  const impel_options on_place = given_on_place(c);
  LOCAL(c, (impel_lower_bound)(&lower_bounds, samples, keys, &on_place));
  LOCAL(c, (impel_upper_bound)(&upper_bounds, samples, keys, &on_place));
  for (size_t i = 0; i < count; i++)
    is_frequent[i] = upper[i] > lower[i] + impel_length(*samples) / ranks / FREQUENT_SHARE;
}

bool choose_splitters(collective *c, splitters *chosen, const impel_range *keys) {
  const size_t count = (size_t)c->ranks - 1;
  const impel_range *all = scratch_on(c, impel_host(), c->type, count);
  const impel_range *frequent = scratch_on(c, impel_host(), c->type, count);
  size_t *is_frequent = scratch_sizes(c, count), frequent_count = 0;
  const impel_range *samples = gather_samples(c, keys);
  if (c->rank == ROOT) pick_splitters(c, all, is_frequent, samples);
  if (!agree(c)) return false;

  broadcast(c, *all);
  broadcast(c, impel_wrap(size_t, is_frequent, count));
  for (size_t i = 0; i < count; i++)
    if (is_frequent[i]) copy_element(*frequent, frequent_count++, *all, i);
  *chosen = (splitters){*all, impel_slice(*frequent, 0, frequent_count), is_frequent};
  return !c->is_over;
}

// A class counts the splitters that go before a key, and once more the frequent ones that do not go after it.
impel_range *classify(collective *c, const splitters *by, const impel_range *keys) {
  const impel_options on_place = given_on_place(c);
  impel_range *classes = scratch_on(c, c->place, impel_type_of(key_class), impel_length(*keys));
  LOCAL(c, (impel_lower_bound)(classes, &by->keys, keys, &on_place));
  if (impel_length(by->frequent) == 0) return classes;

  impel_range *reached = scratch_on(c, c->place, impel_type_of(key_class), impel_length(*keys));
  LOCAL(c, (impel_upper_bound)(reached, &by->frequent, keys, &on_place));
  const impel_range sums = impel_map(impel_plus, *classes, *reached);
  deliver(c, classes, &sums);
  release(reached);
  return classes;
}
