#include "cpu/runtime/faults.h"

#include "core/table_code.h"
#include "translator/preprocessor/lines.h"

#include <impel/detail/span_access.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local guard *innermost;
static _Thread_local uint64_t last_index;

uint64_t impel_last_index(void) { return last_index; }

void raise_fault(struct work *work, fault raised) {
  unsigned none = FAULT_NONE;
  if (!__atomic_compare_exchange_n(&work->fault.kind, &none, raised.kind, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return;
  work->fault.subject = raised.subject;
  work->fault.position = raised.position;
  work->fault.value = raised.value;
  work->fault.limit = raised.limit;
  work->fault.site = raised.site;
}

void guard_enter(guard *own, struct work *work, const function *running) {
  own->work = work;
  own->running = running;
  own->outer = innermost;
  innermost = own;
}

void guard_leave(const guard *own) { innermost = own->outer; }
bool is_inside_function(void) { return innermost != NULL; }

static void run_with_way_out(guard *own, void (*code)(void *argument), void *argument) {
  if (_setjmp(own->way_out) == 0) code(argument);
}

bool run_guarded(struct work *work, const function *running, void (*code)(void *argument), void *argument) {
  if (has_faulted(work)) return false;
  guard own; // an initialiser would clear the large jump buffer
  guard_enter(&own, work, running);
  run_with_way_out(&own, code, argument);
  guard_leave(&own);
  return !has_faulted(work);
}

typedef struct loop_run {
  impel_loop *loop;
  impel_tile *tile;
} loop_run;

static void start_loop(void *argument) {
  const loop_run *run = argument;
  run->loop(run->tile);
}

bool run_loop(struct work *work, const function *running, impel_loop *loop, impel_tile *tile) {
  static const char no_captures;
  if (running->kind != FUNCTION_USER) {
    tile->captures = &no_captures;
    loop(tile);
    return true;
  }
  tile->captures = running->captures;
  return run_guarded(work, running, start_loop, &(loop_run){loop, tile});
}

bool run_index_loop(struct work *work, const function *running, impel_loop *loop, impel_tile *tile) {
  const uint64_t outer = last_index;
  last_index = *(const uint64_t *)tile->in[0] + tile->count - 1;
  const bool ran = run_loop(work, running, loop, tile);
  last_index = outer;
  return ran;
}

static pthread_key_t decoy_key;
static void make_decoy_key(void) { pthread_key_create(&decoy_key, free); }

// What a bad access reads or writes in place of an element. Each thread has its own, unless memory has run out.
static void *zeroed_decoy(size_t bytes) {
  static _Alignas(64) char last_resort[MAX_ELEMENT_BYTES];
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_decoy_key);
  void *decoy = pthread_getspecific(decoy_key);
  if (!decoy || bytes > MAX_ELEMENT_BYTES) {
    free(decoy);
    decoy = aligned_alloc(64, (bytes / MAX_ELEMENT_BYTES + 1) * MAX_ELEMENT_BYTES);
    pthread_setspecific(decoy_key, decoy);
  }
  return decoy ? memset(decoy, 0, bytes) : last_resort;
}

static void publish_miss(int64_t length, uint64_t held, int64_t index, uint64_t wanted) {
  failure why = {.status = IMPEL_OK};
  if (length < 0)
    fail(&why, IMPEL_ERROR_BOUNDS, "%" PRId64 " indices were used on a grid of %" PRId64 " axes.", index, -length);
  else if (held == 0 && wanted != 0)
    fail(&why, IMPEL_ERROR_ARGUMENT, "The span is not valid. Make it with impel_span_of, from a stored range.");
  else if (held & IMPEL_TABLE_MARK)
    fail(&why, IMPEL_ERROR_TYPE, "The table was never made, or is not one for such a key.");
  else if (held != wanted)
    fail(&why, IMPEL_ERROR_TYPE,
         "The span holds elements of %" PRIu64 " bytes, and the type named, of %" PRIu64
         " bytes, is not theirs. Name the type of the span's range.",
         held >> 8, wanted >> 8);
  else
    fail(&why, IMPEL_ERROR_BOUNDS,
         "Index %" PRId64 " is outside a span of %" PRId64 " elements. Keep it from 0 to below the span's length.",
         index, length);
  failure_publish(&why, held & IMPEL_TABLE_MARK ? "impel_find_in" : "impel_at", NULL);
}

static unsigned site_of(const guard *own, const char *file, size_t length, long line) {
  return own->running->user ? site_in(own->running->user->declaration->unit, file, length, line) : 0;
}

// `here` is 0, or the "file:line" of IMPEL_HERE.
_Noreturn static void leave_function(guard *own, fault raised, uint64_t here) {
  const char *file = (const char *)(uintptr_t)here, *colon = file ? strrchr(file, ':') : NULL;
  if (colon) raised.site = site_of(own, file, (size_t)(colon - file), strtol(colon + 1, NULL, 10));
  raised.subject = own->running->user ? own->running->user->id : 0;
  raise_fault(own->work, raised);
  _longjmp(own->way_out, 1);
}

void *impel_span_miss(int64_t length, uint64_t held, int64_t index, uint64_t wanted, uint64_t site) {
  if (!innermost)
    publish_miss(length, held, index, wanted);
  else if (held == wanted || held == 0) // a span that a binding left out is all zero, and counts as empty
    leave_function(innermost, (fault){FAULT_SPAN_INDEX, .value = index, .limit = length}, site);
  else
    leave_function(innermost, (fault){FAULT_SPAN_TYPE, .value = (long long)wanted, .limit = (long long)held}, site);
  return zeroed_decoy(wanted >> 8);
}

void impel_subspan_miss(int64_t length, int64_t begin, int64_t end, uint64_t site) {
  if (innermost)
    leave_function(innermost, (fault){FAULT_SUBSPAN, .position = begin, .value = end, .limit = length}, site);
  failure why = {.status = IMPEL_OK};
  fail(&why, IMPEL_ERROR_BOUNDS,
       "The part from %" PRId64 " to %" PRId64 " is not within a span of %" PRId64
       " elements. Keep 0 <= begin <= end <= length.",
       begin, end, length);
  failure_publish(&why, "impel_subspan", NULL);
}

_Noreturn void plain_assertion_failed(const char *condition, const char *file, unsigned line,
                                      const char *name) __asm__("__assert_fail");

// Algorithms protect their data only from a function that is known to be able to fault.
void impel_assertion_failed(const char *condition, const char *file, unsigned line, const char *name) {
  if (!innermost || !innermost->running->can_fault) plain_assertion_failed(condition, file, line, name);
  leave_function(innermost,
                 (fault){FAULT_ASSERTION, .value = line, .site = site_of(innermost, file, strlen(file), line)}, 0);
}
