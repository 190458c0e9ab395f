#include "mpi/collective.h"

#include "mpi/communicator.h"
#include "mpi/terms.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool refuse(collective *c, impel_status status, const char *format, ...) {
  if (!is_ok(c)) return false;
  c->why = (verdict){.status = status};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(c->why.message, sizeof c->why.message, format, arguments);
  va_end(arguments);
  return false;
}

// The steps have no file in their site, so a message starts with the step's name, which the user never wrote.
bool local_succeeded(collective *c, impel_status status) {
  if (status == IMPEL_OK) return is_ok(c);
  const char *message = impel_last_error(), *end_of_name = strstr(message, ": ");
  return refuse(c, status, "%s", end_of_name ? end_of_name + 2 : message);
}

bool shared_succeeded(collective *c, const char *call, int code) {
  if (code == MPI_SUCCESS) return !c->is_over;
  char cause[MPI_MAX_ERROR_STRING] = "";
  int length;
  MPI_Error_string(code, cause, &length);
  c->is_over = true;
  return refuse(c, IMPEL_ERROR_MPI, "%.*s failed (%s). The other ranks cannot be told; call MPI_Abort.",
                (int)strcspn(call, "("), call, cause);
}

impel_range *scratch_on(collective *c, impel_place place, const impel_type *type, size_t length) {
  // The last slot is never set.
  if (c->scratch_count == MAX_SCRATCH - 1) refuse(c, IMPEL_ERROR_LIMIT, "the call needs too many arrays.");
  impel_range *array = &c->scratch[c->scratch_count];
  *array = (impel_range){0};
  if (!is_ok(c)) return array;
  c->scratch_count++;
  *array = impel_alloc_typed(place, type, length, &c->site);
  LOCAL(c, (impel_validate)(array, &(const impel_site){.arguments = "scratch"}));
  return array;
}

void release(impel_range *scratch) {
  impel_free(*scratch);
  *scratch = (impel_range){0};
}

size_t *scratch_sizes(collective *c, size_t count) {
  size_t *sizes = impel_address(*scratch_on(c, impel_host(), impel_type_of(size_t), count));
  return sizes ? memset(sizes, 0, count * sizeof *sizes) : NULL;
}

bool deliver(collective *c, const impel_range *out, const impel_range *in) {
  impel_options options = plain_on_place(c);
  options.site = c->given.site;
  options.on = c->given.on;
  return LOCAL(c, (impel_copy)(out, in, &options));
}

static void refuse_range_option(collective *c, const impel_range *option, const char *name) {
  if (option->node_count || option->status)
    refuse(c, IMPEL_ERROR_ARGUMENT, "`.%s` has no meaning over a communicator. Leave it out%s.", name,
           option == &c->given.values ? ", and group by key or sort an impel_zip of keys and values with `.less`" : "");
}

// The options that are not refused here are judged by the local step that gets them.
static void read_options(collective *c, const impel_options *options) {
  memset(&c->given, 0, sizeof c->given);
  if (options && (options->size < offsetof(impel_options, descending) || options->size > sizeof *options))
    refuse(c, IMPEL_ERROR_ARGUMENT, "the options' `size` is %zu. Set it to sizeof(impel_options), which is %zu here.",
           options->size, sizeof *options);
  else if (options)
    memcpy(&c->given, options, options->size);
  c->site = c->given.site;
  c->given.size = sizeof c->given;
  c->given.site.file = NULL;

  if (c->given.queue)
    refuse(c, IMPEL_ERROR_ARGUMENT, "a call over a communicator takes no `.queue`. Wait for the queue, then call.");
  if (c->given.k || c->given.smallest || c->given.has_axis || c->given.axis)
    refuse(c, IMPEL_ERROR_ARGUMENT,
           "`.k`, `.smallest` and `.axis` have no meaning over a communicator. Leave them out.");
  refuse_range_option(c, &c->given.values, "values");
  refuse_range_option(c, &c->given.keys, "keys");
  refuse_range_option(c, &c->given.segments, "segments");
}

static void read_input(collective *c, const impel_range *in) {
  c->in = in ? *in : (impel_range){0};
  c->type = impel_element_type(c->in);
  c->length = impel_length(c->in);
  c->place = c->given.on.kind != IMPEL_PLACE_NONE ? c->given.on : impel_place_of(c->in);
  if (c->place.kind == IMPEL_PLACE_NONE) c->place = impel_host();
  if (c->place.kind == IMPEL_PLACE_SHARDED)
    refuse(c, IMPEL_ERROR_PLACE,
           "a rank works on one place, and this call is sharded. Give each device a rank, or name one with `.on`.");
  const impel_range nothing = impel_discard_typed(c->type, 0);
  check_copy(c, &nothing, &c->in);
}

void collective_begin(collective *c, const char *name, const impel_range *in, MPI_Comm comm,
                      const impel_options *options) {
  c->name = name;
  c->term_count = c->scratch_count = c->rank = c->ranks = 0;
  c->why.status = IMPEL_OK;
  c->is_over = false;
  memset(c->terms, 0, sizeof c->terms);
  join_communicator(c, comm);
  read_options(c, options);
  read_input(c, in);
  c->offsets = scratch_sizes(c, (size_t)c->ranks + 1);
  state_term(c, "the call", "%s", name);
  state_type(c, "the type of the input", c->type);
}

bool agree(collective *c) {
  int first_failed = is_ok(c) ? c->ranks : c->rank;
  if (!SHARED(c, MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, c->comm))) return false;
  if (first_failed == c->ranks) return true;

  verdict heard = c->why;
  if (!SHARED(c, MPI_Bcast(&heard, sizeof heard, MPI_BYTE, first_failed, c->comm))) return false;
  c->is_over = true;
  c->why.status = IMPEL_OK;
  return refuse(c, heard.status, "on rank %d: %s", first_failed, heard.message);
}

bool share_lengths(collective *c, size_t length) {
  if (!SHARED(c, MPI_Allgather(&length, 1, SIZE_DATATYPE, c->offsets + 1, 1, SIZE_DATATYPE, c->comm))) return false;
  for (int rank = 0; rank < c->ranks; rank++) {
    c->offsets[rank + 1] += c->offsets[rank];
    if (c->offsets[rank + 1] <= INT64_MAX) continue;
    refuse(c, IMPEL_ERROR_LIMIT, "the ranks together have more than the limit of 2^63 - 1 elements.");
    return agree(c);
  }
  return true;
}

bool collective_start(collective *c) {
  compare_terms(c);
  return agree(c) && share_lengths(c, c->length);
}

impel_status collective_end_with(collective *c, impel_range *const *outputs, impel_range *const *arrays, int count) {
  const bool all_are_well = agree(c);
  for (int k = 0; k < count && all_are_well; k++) {
    *outputs[k] = *arrays[k];
    *arrays[k] = (impel_range){0};
  }
  while (c->scratch_count > 0) release(&c->scratch[--c->scratch_count]);
  return is_ok(c) ? IMPEL_OK : impel_report_error(c->why.status, c->name, &c->site, c->why.message);
}

impel_status collective_end(collective *c) { return collective_end_with(c, NULL, NULL, 0); }
