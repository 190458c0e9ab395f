// The scheduler. It is as unkind as CUDA allows: blocks start out of order and take turns of any length, and a warp
// runs as far as it can before the next one starts, so that code which counts on an order goes wrong.
#include "machine/memory.h"
#include "machine/state.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  SHORTEST_TURN = 64, // in memory accesses
  TURN_DOUBLINGS = 10,
  MOST_STALLED_TURNS = 200000,
};

machine_state machine;
emulated_registers emulated_now;

static fiber scheduler;
static block *slots[MOST_RESIDENT_BLOCKS]; // the resident blocks come first

static uint64_t volume(emulated_index size) { return (uint64_t)size.x * size.y * size.z; }

static emulated_index index_in(emulated_index size, uint64_t number) {
  return (emulated_index){(unsigned)(number % size.x), (unsigned)(number / size.x % size.y),
                          (unsigned)(number / size.x / size.y)};
}

// Records the failure of the grid, and begins a sentence that the caller ends.
static void begin_report(outcome kind) {
  machine.outcome = kind;
  fprintf(stderr, "emulator: kernel %s, block (%u, %u, %u): ", machine.job.code->name, emulated_now.block.x,
          emulated_now.block.y, emulated_now.block.z);
}

void thread_pause(void) { fiber_switch(&machine.thread->fiber, scheduler); }

void thread_end_turn(void) {
  machine.turn_left = 0;
  thread_pause();
}

void thread_fail(outcome kind, const char *format, ...) {
  begin_report(kind);
  fprintf(stderr, "thread %d ", machine.thread->number);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  if (setting("IMPEL_EMULATOR_DEBUG", false)) abort();
  for (;;) thread_end_turn();
}

static void run_thread(void) {
  machine.job.code->run(machine.job.arguments);
  meetings_leave();
  thread_pause();
}

static void start_block(block *fresh, uint64_t number) {
  fresh->index = index_in(machine.job.grid_size, number);
  fresh->live_threads = (int)volume(machine.job.block_size);
  fresh->is_stalled = false;
  fresh->arrivals = fresh->votes = 0;
  fresh->barrier_ended = ++fresh->now; // which puts the previous block's accesses in the past
  memset(fresh->warps, 0, sizeof fresh->warps);
  memset(fresh->dynamic_shared, POISON, machine.job.dynamic_shared);
  memset(fresh->parked_shared, POISON, machine.job.code->module->shared_space);
  for (int i = 0; i < fresh->live_threads; i++) {
    thread *member = &fresh->threads[i];
    member->fiber = fiber_prepare(fresh->stacks[i], run_thread);
    member->copy_count = 0;
    member->number = (uint16_t)i;
    member->index = index_in(machine.job.block_size, (uint64_t)i);
    warp *group = &fresh->warps[i / WARP_SIZE];
    group->ready = group->live |= 1u << i % WARP_SIZE;
  }
}

// __shared__ variables have one address for all blocks, so their contents change places.
static void switch_to_block(block *next) {
  if (next == machine.block) return;
  const module *code = machine.job.code->module;
  if (machine.block) memcpy(machine.block->parked_shared, code->shared, code->shared_space);
  memcpy(code->shared, next->parked_shared, code->shared_space);
  machine.block = next;
  emulated_now.block = next->index;
}

static void run_warp(int number) {
  const warp *group = &machine.block->warps[number];
  const block_time barrier = machine.block->barrier_ended;
  // Past a barrier the choice of a warp is made anew, or the last to arrive would always be the first to leave.
  while (group->ready && machine.block->barrier_ended == barrier) {
    const int shuffle = (int)random_below(WARP_SIZE);
    for (int step = 0; step < WARP_SIZE && machine.block->barrier_ended == barrier; step++) {
      const int lane = step ^ shuffle;
      if (!(group->ready >> lane & 1)) continue;
      machine.thread = &machine.block->threads[number * WARP_SIZE + lane];
      machine.stack = machine.block->stacks[machine.thread->number];
      emulated_now.thread = machine.thread->index;
      fiber_switch(&scheduler, machine.thread->fiber);
      if (machine.turn_left <= 0) return;
    }
  }
}

// A warp with a lane that can run, or -1.
static int choose_warp(void) {
  const int first = (int)random_below((uint32_t)machine.warp_count);
  for (int step = 0; step < machine.warp_count; step++) {
    const int number = (first + step) % machine.warp_count;
    if (machine.block->warps[number].ready) return number;
  }
  return -1;
}

static void report_deadlock(void) {
  begin_report(OUTCOME_FAILED);
  fprintf(stderr, "deadlock, with %d of %d threads at __syncthreads.\n", machine.block->arrivals,
          machine.block->live_threads);
  for (int number = 0; number < machine.warp_count; number++) {
    const uint32_t meeting = machine.block->warps[number].meeting;
    if (!meeting) continue;
    const thread *first = &machine.block->threads[number * WARP_SIZE + __builtin_ctz(meeting)];
    fprintf(stderr, "  In warp %d, lanes %08x wait in warp operations, the first with mask %08x.\n", number, meeting,
            first->mask);
  }
}

static void take_turn(block *chosen) {
  switch_to_block(chosen);
  // A block that only waits for another would waste a long turn.
  const int length = SHORTEST_TURN << (chosen->is_stalled ? 0 : random_below(TURN_DOUBLINGS));
  machine.turn_left = length + (int)random_below(SHORTEST_TURN);
  machine.made_progress = false;
  while (machine.turn_left > 0 && chosen->live_threads > 0) {
    const int number = choose_warp();
    if (number < 0) {
      report_deadlock();
      return;
    }
    run_warp(number);
  }
  chosen->is_stalled = !machine.made_progress;
}

// Blocks start in the order of their numbers times a prime, which no grid's size has as a factor.
static uint64_t block_to_start(uint64_t started, uint64_t offset) {
  const uint64_t prime = 2147483659;
  return (uint64_t)(((__extension__(unsigned __int128) started + offset) * prime) % volume(machine.job.grid_size));
}

static void run_blocks(void) {
  const uint64_t block_count = volume(machine.job.grid_size), offset = random_below(UINT32_MAX);
  uint64_t started = 0;
  int resident = 0, stalled_turns = 0;
  while (machine.outcome == OUTCOME_DONE && (resident > 0 || started < block_count)) {
    for (; resident < machine.job.resident_blocks && started < block_count; resident++) {
      if (!slots[resident]) slots[resident] = map_memory(sizeof(block));
      start_block(slots[resident], block_to_start(started++, offset));
    }

    const uint32_t slot = random_below((uint32_t)resident);
    block *chosen = slots[slot];
    take_turn(chosen);
    if (chosen->live_threads == 0) {
      machine.block = NULL;
      slots[slot] = slots[--resident];
      slots[resident] = chosen;
    }

    stalled_turns = chosen->is_stalled ? stalled_turns + 1 : 0;
    if (stalled_turns == MOST_STALLED_TURNS) {
      begin_report(OUTCOME_FAILED);
      fprintf(stderr, "deadlock: all %d resident blocks spin, and %llu blocks have yet to start.\n", resident,
              (unsigned long long)(block_count - started));
    }
  }
}

outcome grid_run(const launch *job) {
  machine = (machine_state){.job = *job,
                            .warp_count = (int)(volume(job->block_size) + WARP_SIZE - 1) / WARP_SIZE,
                            .checks_races = setting("IMPEL_EMULATOR_RACES", true)};
  emulated_now.grid_size = job->grid_size;
  emulated_now.block_size = job->block_size;
  access_start_grid();
  run_blocks();
  machine.thread = NULL;
  memory_close_all();
  return machine.outcome;
}

unsigned emulated_lane(void) { return machine.thread->number % WARP_SIZE; }

void *emulated_dynamic_shared_memory(void) { return machine.block->dynamic_shared; }

void emulated_pause(void) { thread_end_turn(); }

void emulated_pause_for_host(void) {
  sched_yield();
  machine.made_progress = true;
  thread_end_turn();
}

int emulated_is_local(const void *address) { return (uintptr_t)address - (uintptr_t)machine.stack < FIBER_STACK_BYTES; }

void emulated_fence(void) {
  enum { FENCES_PER_TURN = 4 };
  if (random_below(FENCES_PER_TURN) == 0) thread_end_turn();
}

void emulated_trap(void) { thread_fail(OUTCOME_FAILED, "traps."); }
