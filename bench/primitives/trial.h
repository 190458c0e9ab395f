// One case at one size: its arrays, and single runs on them with their checks.
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "arena.h"
#include "operations.h"

typedef struct trial_array {
  impel_range owner;
  element_type type;
  job_array view;
} trial_array;

typedef struct trial {
  const arena *where;
  const bench_case *what;
  const operation_shape *shape;
  int64_t length, segment_count;
  uint64_t seed;
  int variant; // Of the present inputs.
  trial_array in[JOB_ARRAYS], out[JOB_ARRAYS], expected[JOB_ARRAYS];
  void *pageable;
  impel_job ours;
  peer_job answer;    // Of the latest run, Impel's too.
  peer_job reference; // The expected count and sum.
  char problem[1024]; // Why a function below returned false.
} trial;

// Close it whatever this returns.
bool trial_open(trial *self, const arena *where, const bench_case *what, int64_t length, uint64_t seed);
void trial_close(trial *self);

// Fills the inputs. Each variant is another draw from the same distribution.
bool trial_generate(trial *self, int variant);

// Poisons the outputs, or fills them afresh for an operation that works in place.
void trial_refresh(trial *self);

// Runs a peer, or Impel for null, and gives the mean time of a call.
peer_outcome trial_run(trial *self, const peer *runner, bool is_first, int repeats, double *time_us);

// Keeps the latest answer as the expected one.
bool trial_expect(trial *self);

// Whether the latest answer is the expected one.
bool trial_check(trial *self);

// The size of the inputs and of the expected outputs.
double trial_bytes(const trial *self);

// The most scratch that the manual allows the call, or INT64_MAX.
int64_t trial_scratch_limit(const trial *self);

#endif
