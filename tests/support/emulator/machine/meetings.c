// Barriers and warp operations. The last thread to arrive does the work for all, and makes them ready.
#include "machine/memory.h"
#include "machine/state.h"

#include <string.h>

#define EACH_LANE(lane, lanes) \
  for (uint32_t left = (lanes), lane; left && (lane = (uint32_t)__builtin_ctz(left), true); left &= left - 1)

static uint64_t combine(emulated_warp_operation operation, uint64_t a, uint64_t b) {
  switch (operation) {
  case WARP_ADD: return a + b;
  case WARP_MIN: return (int64_t)a < (int64_t)b ? a : b;
  case WARP_MAX: return (int64_t)a > (int64_t)b ? a : b;
  case WARP_AND: return a & b;
  case WARP_XOR: return a ^ b;
  default: return a | b;
  }
}

static uint64_t fold_lanes(const thread *lanes, uint32_t members) {
  const thread *first = &lanes[__builtin_ctz(members)];
  uint64_t total = first->value;
  EACH_LANE(lane, members & (members - 1)) total = combine(first->operation, total, lanes[lane].value);
  return total;
}

static uint32_t lanes_holding(const thread *lanes, uint32_t members, uint64_t value) {
  uint32_t holding = 0;
  EACH_LANE(lane, members) holding |= (uint32_t)(lanes[lane].value == value) << lane;
  return holding;
}

static void hand_out_results(thread *lanes, uint32_t members, emulated_warp_operation operation) {
  if (operation == WARP_SYNC) {
    machine.block->now++;
    EACH_LANE(lane, members) lanes[lane].warp_synced = machine.block->now;
  } else if (operation == WARP_SHUFFLE) {
    uint64_t undefined;
    memset(&undefined, POISON, sizeof undefined);
    EACH_LANE(lane, members) {
      const uint32_t source = lanes[lane].source;
      lanes[lane].result = members >> source & 1 ? lanes[source].value : undefined;
    }
  } else if (operation == WARP_MATCH) {
    EACH_LANE(lane, members) lanes[lane].result = lanes_holding(lanes, members, lanes[lane].value);
  } else {
    const uint64_t total = operation == WARP_BALLOT ? lanes_holding(lanes, members, true) : fold_lanes(lanes, members);
    EACH_LANE(lane, members) lanes[lane].result = total;
  }
}

// Ends the operation that `waiting` is in, if all its lanes have come to the same one.
static void try_to_end_meeting(warp *group, thread *waiting) {
  const uint32_t members = waiting->mask & group->live;
  if (members & ~group->meeting) return;
  thread *lanes = waiting - waiting->number % WARP_SIZE;
  EACH_LANE(lane, members) {
    if (lanes[lane].mask != waiting->mask || lanes[lane].operation != waiting->operation) return;
  }
  hand_out_results(lanes, members, waiting->operation);
  group->meeting &= ~members;
  group->ready |= members;
}

unsigned long long emulated_meet_warp(emulated_warp_operation operation, unsigned mask, unsigned long long value,
                                      unsigned source) {
  if (!(mask & running_lane_bit())) thread_fail(OUTCOME_FAILED, "is not in its warp operation's mask %08x.", mask);
  thread *self = machine.thread;
  self->operation = operation;
  self->mask = mask;
  self->value = value;
  self->source = source;
  warp *group = running_warp();
  group->ready &= ~running_lane_bit();
  group->meeting |= running_lane_bit();
  try_to_end_meeting(group, self);
  thread_pause();
  return self->result;
}

static void try_to_end_barrier(block *team) {
  if (team->arrivals == 0 || team->arrivals < team->live_threads) return;
  team->final_votes = team->votes;
  team->arrivals = team->votes = 0;
  team->barrier_ended = ++team->now;
  for (int number = 0; number < machine.warp_count; number++) team->warps[number].ready = team->warps[number].live;
}

int emulated_meet_block(int vote) {
  block *team = machine.block;
  const void *site = __builtin_return_address(0);
  if (team->arrivals > 0 && site != team->barrier_site)
    thread_fail(OUTCOME_FAILED, "reaches a divergent barrier: %d threads wait at another __syncthreads.",
                team->arrivals);
  team->barrier_site = site;
  team->arrivals++;
  team->votes += vote;
  machine.made_progress = true;
  running_warp()->ready &= ~running_lane_bit();
  try_to_end_barrier(team);
  thread_pause();
  return team->final_votes;
}

void meetings_leave(void) {
  warp *group = running_warp();
  group->live &= ~running_lane_bit();
  group->ready &= ~running_lane_bit();
  machine.block->live_threads--;
  machine.made_progress = true;
  thread *lanes = machine.thread - machine.thread->number % WARP_SIZE;
  EACH_LANE(lane, group->meeting) {
    if (group->meeting >> lane & 1) try_to_end_meeting(group, &lanes[lane]);
  }
  try_to_end_barrier(machine.block);
}
