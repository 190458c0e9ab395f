#include "measure.h"

#include "streamed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
  FEWEST_RUNS = 3,
  USUAL_RUNS = 9,
  QUICK_CASE_US = 150000,   // A quick case gets more than the usual runs, for this long.
  SLOW_CASE_US = 1500000,   // A slow case gets fewer, once it has taken this long.
  SLOW_RUN_US = 50000,      // A peer that is slower than this and far behind another peer is not run again.
  SLOW_WARM_UP_US = 500000, // The same for a warm-up on the CPU, which also pays for its first page faults.
  SHORT_RUN_US = 10000,     // A run under this on the CPU is rehearsed.
  POOL_SPIN_NS = 10000000,  // How long idle OpenMP and TBB threads may keep their cores.
  LONG_GPU_RUN_US = 3000,   // Before such a run the GPU rests, so that no contender pays for the one before it.
  GPU_REST_NS = 20000000,
  SMALL_LENGTH = 1 << 16,  // Branch predictors can learn inputs up to here, so each round draws new ones.
  BATCH_US = 20,           // On the CPU, shorter calls are repeated for this long, to be timed well.
  SCRATCH_GRAIN = 4 << 20, // Scratch is seen in whole large pages, and a first call takes a few for good.
};
static const double far_behind = 1.5, quickest_call_us = 0.01;

typedef struct contender {
  const peer *runner; // Null for Impel.
  bool is_timed, is_out;
  int run_count;
  double times_us[1 + MOST_RUNS]; // The first is the warm-up.
} contender;

typedef struct contest {
  trial trial;
  contender contenders[MAX_PEERS + 1]; // Impel is the last.
  int count;
  const contender *judge; // The peer whose results are the expected ones.
} contest;

static int by_value(const void *a, const void *b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static double median_us(contender *self) {
  if (self->run_count <= 1) return self->run_count == 1 ? self->times_us[0] : NAN;
  qsort(self->times_us + 1, (size_t)self->run_count - 1, sizeof(double), by_value);
  return self->times_us[1 + (self->run_count - 1) / 2];
}

static double least_us(const contender *self) {
  double least = NAN;
  for (int k = 0; k < self->run_count; k++) least = fmin(least, self->times_us[k]);
  return least;
}

// An untimed run that warms the contender's code and wakes its threads, on other inputs if these could be learnt.
static bool rehearse(trial *stage, const peer *runner) {
  const bool needs_other_inputs = stage->length <= SMALL_LENGTH && stage->shape->is_in_place;
  const int variant = stage->variant;
  double unused = 0;
  if (needs_other_inputs && !trial_generate(stage, ~variant)) return false;
  trial_refresh(stage);
  return trial_run(stage, runner, false, 1, &unused) == PEER_DONE &&
         (!needs_other_inputs || trial_generate(stage, variant));
}

static peer_outcome take_turn(trial *stage, contender *self) {
  int repeats = 1;
  if (stage->where->backend == CPU && self->run_count > 0) {
    if (stage->length > SMALL_LENGTH) nanosleep(&(struct timespec){.tv_nsec = POOL_SPIN_NS}, NULL);
    if (least_us(self) < SHORT_RUN_US && !rehearse(stage, self->runner)) return PEER_FAILED;
    if (!stage->shape->is_in_place) repeats += (int)(BATCH_US / fmax(least_us(self), quickest_call_us));
  }
  if (stage->where->backend == GPU && least_us(self) > LONG_GPU_RUN_US)
    nanosleep(&(struct timespec){.tv_nsec = GPU_REST_NS}, NULL);
  trial_refresh(stage);
  const peer_outcome outcome =
      trial_run(stage, self->runner, self->run_count == 0, repeats, &self->times_us[self->run_count]);
  self->run_count += outcome == PEER_DONE;
  return outcome;
}

// A peer that fails drops out. One that disagrees with the judge is named but stays, since it may only round worse.
static bool play_peer(contest *self, contender *player, bool has_new_inputs) {
  const bool may_judge = has_new_inputs && (self->judge == NULL || self->judge == player);
  if (!may_judge && (player->is_out || !player->is_timed)) return true;
  const peer_outcome outcome = take_turn(&self->trial, player);
  if (outcome != PEER_DONE) {
    if (outcome == PEER_FAILED) printf("note: %s failed on %s\n", player->runner->name, self->trial.what->name);
    player->is_timed = false;
    return self->judge != player;
  }
  if (may_judge) {
    self->judge = player;
    return trial_expect(&self->trial);
  }
  if (player->run_count == 1 && !trial_check(&self->trial))
    printf("note: %s differs from %s on %s: %s\n", player->runner->name, self->judge->runner->name,
           self->trial.what->name, self->trial.problem);
  return true;
}

static bool play_round(contest *self, int round) {
  const bool has_new_inputs = round == 0 || self->trial.length <= SMALL_LENGTH;
  if (has_new_inputs && !trial_generate(&self->trial, round)) return false;
  for (int k = 0; k < self->count - 1; k++)
    if (!play_peer(self, &self->contenders[k], has_new_inputs)) return false;
  if (self->judge == NULL) {
    snprintf(self->trial.problem, sizeof self->trial.problem, "no peer is there to check the result");
    return false;
  }
  return take_turn(&self->trial, &self->contenders[self->count - 1]) == PEER_DONE && trial_check(&self->trial);
}

// The fastest of the peers whose name holds `text`, or null.
static contender *fastest_peer(contest *self, const char *text) {
  contender *best = NULL;
  for (contender *player = self->contenders; player->runner != NULL; player++)
    if (player->is_timed && strstr(player->runner->name, text) != NULL &&
        (best == NULL || median_us(player) < median_us(best)))
      best = player;
  return best;
}

static void retire_slow_peers(contest *self, double slow_us) {
  contender *best = fastest_peer(self, "");
  for (contender *player = self->contenders; best != NULL && player->runner != NULL; player++)
    player->is_out |= least_us(player) > fmax(slow_us, far_behind * median_us(best));
}

static bool wants_more(const measure_settings *settings, int runs, double elapsed_us) {
  if (settings->runs > 0) return runs < settings->runs;
  if (runs < USUAL_RUNS) return runs < FEWEST_RUNS || elapsed_us < SLOW_CASE_US;
  return runs < MOST_RUNS && elapsed_us < QUICK_CASE_US;
}

static bool play(contest *self, const measure_settings *settings) {
  if (!play_round(self, 0)) return false;
  // On a GPU the warm-up also loads code, so it says little.
  if (self->trial.where->backend == CPU) retire_slow_peers(self, SLOW_WARM_UP_US);
  const double start = now_us();
  for (int runs = 0; wants_more(settings, runs, now_us() - start); runs++) {
    if (!play_round(self, runs + 1)) return false;
    retire_slow_peers(self, SLOW_RUN_US);
  }
  return true;
}

static bool measure_scratch(trial *stage, int64_t *bytes) {
  const workbench *tools = stage->where->tools;
  double unused = 0;
  trial_refresh(stage);
  impel_release_scratch();
  tools->reset_peak();
  const int64_t before = tools->peak_bytes();
  if (trial_run(stage, NULL, false, 1, &unused) != PEER_DONE) return false;
  *bytes = tools->peak_bytes() - before;
  return trial_check(stage);
}

static void summarise(measurement *result, contest *self, arena *where) {
  contender *ours = &self->contenders[self->count - 1];
  contender *best = fastest_peer(self, ""), *thrust = fastest_peer(self, "Thrust");
  result->ours_us = median_us(ours);
  result->first_use_us = ours->times_us[0];
  result->peer = best == NULL ? "" : best->runner->name;
  result->peer_us = best == NULL ? NAN : median_us(best);
  result->thrust_us = thrust == NULL ? NAN : median_us(thrust);
  const bool crosses_link = self->trial.what->kind == UPLOAD || self->trial.what->is_streamed;
  result->floor_us = crosses_link ? link_floor_us(&self->trial) : arena_floor_us(where, trial_bytes(&self->trial));
}

static void print_contenders(contest *self) {
  for (int k = 0; k < self->count; k++) {
    contender *player = &self->contenders[k];
    if (!player->is_timed) continue;
    printf("      %-16s median %.3f us, least %.3f, first use %.0f, %d runs\n",
           player->runner == NULL ? "Impel" : player->runner->name, median_us(player), least_us(player),
           player->times_us[0], player->run_count);
  }
}

static bool is_wanted(const peer *runner, const bench_case *what, const measure_settings *settings) {
  bool is_named = what->only_peer[0] == NULL;
  for (int k = 0; k < MOST_NAMED_PEERS && what->only_peer[k] != NULL; k++)
    is_named |= strstr(runner->name, what->only_peer[k]) != NULL;
  return is_named && !what->is_streamed && !what->is_queued && settings->peers != NULL &&
         strstr(runner->name, settings->peers) != NULL;
}

bool measure(measurement *result, arena *where, const bench_case *what, int64_t length,
             const measure_settings *settings) {
  contest self = {.count = where->peer_count + 1};
  for (int k = 0; k < where->peer_count; k++)
    self.contenders[k] = (contender){where->peers[k], .is_timed = is_wanted(where->peers[k], what, settings)};
  self.contenders[where->peer_count].is_timed = true;

  const bool is_right = trial_open(&self.trial, where, what, length, settings->seed) && play(&self, settings) &&
                        measure_scratch(&self.trial, &result->scratch_bytes);
  if (is_right)
    summarise(result, &self, where);
  else
    printf("FAILED: %s %s, %lld elements: %s\n", backend_names[where->backend], what->name, (long long)length,
           self.trial.problem);
  const int64_t limit = trial_scratch_limit(&self.trial);
  result->has_too_much_scratch = is_right && result->scratch_bytes - SCRATCH_GRAIN > limit;
  if (result->has_too_much_scratch)
    printf("FAILED: %s %s takes %lld bytes of scratch, and its limit is %lld\n", backend_names[where->backend],
           what->name, (long long)result->scratch_bytes, (long long)limit);
  if (is_right && settings->is_verbose) print_contenders(&self);
  trial_close(&self.trial);
  return is_right;
}
