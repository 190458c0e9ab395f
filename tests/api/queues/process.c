// Other threads, forks and exit handlers.
#include "support.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, CALLS = 50 };

typedef struct share {
  impel_queue *common;
  impel_range counter;
  impel_status status;
} share;

static impel_status count_up(impel_queue *common, impel_range counter) {
  impel_queue *own;
  IMPEL_TRY(impel_queue_create(&own, place));
  const impel_range mine = impel_clone(place, impel_slice(counter, 1, 2));
  for (int call = 0; call < CALLS; call++) {
    IMPEL_TRY(impel_transform(impel_slice(counter, 0, 1), plus(1), impel_slice(counter, 0, 1), .queue = common));
    IMPEL_TRY(impel_transform(mine, plus(1), mine, .queue = call % 2 ? own : common));
    if (call % 16 == 0) IMPEL_TRY(impel_queue_wait(common));
  }
  int32_t total = 0;
  IMPEL_TRY(impel_get(&total, mine, 0));
  IMPEL_TRY(impel_free(mine));
  IMPEL_TRY(impel_queue_free(own));
  return total == CALLS ? IMPEL_OK : IMPEL_ERROR_ASSERTION;
}

static void *run_share(void *argument) {
  share *own = argument;
  own->status = count_up(own->common, own->counter);
  return NULL;
}

static void *wait_for(void *queue) { return impel_queue_wait(queue) == IMPEL_OK ? queue : NULL; }

TEST(events_leave_their_queues_free_for_other_threads) {
  impel_queue *const queues[] = {test_queue(FIRST), test_queue(SECOND)};
  impel_event event;
  OK(impel_event_record(&event, queues[0]));
  OK(impel_queue_follow(queues[1], event));
  for (int k = 0; k < 2; k++) {
    pthread_t other;
    void *result;
    EXPECT(pthread_create(&other, NULL, wait_for, queues[k]) == 0);
    EXPECT(pthread_timedjoin_np(other, &result, &(struct timespec){.tv_sec = time(NULL) + 60}) == 0 && result);
  }
}

TEST(threads_share_a_queue) {
  const impel_range counter = LIST(int32_t, 0, 0);
  impel_queue *common = test_queue(FIRST);
  share shares[THREADS];
  pthread_t threads[THREADS];
  for (int k = 0; k < THREADS; k++) {
    shares[k] = (share){common, counter, IMPEL_OK};
    EXPECT(pthread_create(&threads[k], NULL, run_share, &shares[k]) == 0);
  }
  for (int k = 0; k < THREADS; k++) pthread_join(threads[k], NULL);
  for (int k = 0; k < THREADS; k++) OK(shares[k].status);
  EXPECT_EQ(first_number(counter), THREADS * CALLS);
}

static int exit_code_of(pid_t child) {
  int status = 0;
  EXPECT(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
  return WEXITSTATUS(status);
}

static bool names_fork(impel_status status) { return status != IMPEL_OK && strstr(impel_last_error(), "fork"); }

TEST(a_forked_child_is_told_what_it_has_lost) {
  impel_queue *queue = test_queue(ON_THE_HOST), *placed_queue = test_queue(FIRST);
  const impel_range done = owned(impel_clone(impel_host(), LIST(int32_t, 1))),
                    unfinished = owned(impel_clone(impel_host(), done));
  OK(impel_transform(done, plus(1), done, .queue = queue));
  impel_event event;
  OK(impel_event_record(&event, queue));
  OK(impel_event_wait(event));
  const gate closed = close_gate(queue);
  OK(impel_transform(unfinished, plus(1), unfinished, .queue = queue));
  const pid_t child = fork();
  if (child == 0) {
    int32_t number = 0;
    _exit(!(impel_get(&number, done, 0) == IMPEL_OK && number == 2 && names_fork(impel_get(&number, unfinished, 0)) &&
            names_fork(impel_fill(done, 0, .queue = queue)) && names_fork(impel_queue_wait(queue)) &&
            names_fork(impel_queue_follow(placed_queue, event)) && impel_free(unfinished) == IMPEL_OK &&
            impel_queue_free(queue) == IMPEL_OK && impel_queue_free(placed_queue) == IMPEL_OK));
  }
  EXPECT_EQ(exit_code_of(child), 0);
  OPEN_GATE(closed);
  EXPECT_EQ(first_number(unfinished), 2);
}

static impel_queue *left_queue;
static impel_range left_array;

// A GPU's driver may be gone by now, and that is an error, but no crash.
static void clean_up_at_exit(void) {
  const bool is_gpu = impel_queue_stream(left_queue) != NULL;
  int32_t number = 0;
  const bool has_result = impel_get(&number, left_array, 0) == IMPEL_OK && number == 2;
  if (impel_free(left_array) != IMPEL_OK || (!is_gpu && (!has_result || impel_queue_free(left_queue) != IMPEL_OK)))
    _exit(EXIT_FAILURE);
  if (is_gpu) impel_queue_free(left_queue);
}

TEST(an_exit_handler_finishes_and_frees) {
  OK(impel_queue_create(&left_queue, place));
  left_array = impel_clone(place, LIST(int32_t, 1));
  OK(impel_transform(left_array, plus(1), left_array, .queue = left_queue));
  EXPECT(atexit(clean_up_at_exit) == 0);
}
