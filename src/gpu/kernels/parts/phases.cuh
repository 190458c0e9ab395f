// Runs phases of tasks in one kernel. A phase starts when the one before is done, which also decides how many tasks
// it has. So the host launches once, and need not know how much work there is.
//
// Blocks draw tasks in order, and wait only for those that running blocks have drawn, so no grid can deadlock.
#pragma once
#include "context.cuh"

struct PhasePlan {
  u32 tasks;
  bool is_last; // a phase without tasks is the last too
};

struct Task {
  int phase; // counts from 0; -1 when nothing is left
  u32 index; // counts down to 0 in each phase
};

// A block's part in the phases. It lies in shared memory, and all threads make each call.
class Phases {
  struct Phase {
    u32 end; // of its tickets, which run on from phase to phase
    u16 number, is_last;
  } known;
  u32 ticket, unreported;
  Task task;

  static INLINE phase_state &state(Context context) { return context.header().state->phases; }

  // The block that reports a phase's last task opens the next.
  template <class Plan> INLINE void report(Context context, Plan plan_phase) {
    if (unreported == 0) return;
    fence_device();
    const bool closes = atomicAdd(&state(context).done_tasks, unreported) + unreported == known.end;
    unreported = 0;
    if (!closes) return;
    fence_device();
    const PhasePlan plan = plan_phase(known.number + 1);
    const Phase next = {known.end + plan.tasks, u16(known.number + 1), plan.is_last || plan.tasks == 0};
    fence_device();
    store_relaxed(&state(context).current, bits_as<u64>(next));
  }

  INLINE bool is_ahead_of(Phase phase) const { return ticket >= phase.end && !phase.is_last; }

  INLINE void await_phase(Context context) {
    Phase seen;
    while (is_ahead_of(seen = bits_as<Phase>(load_relaxed(&state(context).current)))) spin_pause();
    known = seen;
    fence_device();
  }

public:
  INLINE void begin(int first_phase, u32 first_tasks, bool is_last = false) {
    if (threadIdx.x == 0) known = {first_tasks, u16(first_phase), is_last || first_tasks == 0}, unreported = 0;
  }

  // Ends this block's task, and waits for another. One thread of the grid calls `plan_phase(number)` for each phase.
  template <class Plan> INLINE Task next(Context context, Plan plan_phase) {
    __syncthreads();
    if (threadIdx.x == 0) {
      ticket = atomicAdd(&state(context).drawn_tasks, 1u);
      if (is_ahead_of(known)) {
        report(context, plan_phase);
        await_phase(context);
      }
      task = {ticket < known.end ? known.number : -1, known.end - 1 - ticket};
      unreported++;
    }
    __syncthreads();
    return task;
  }

  INLINE void end(Context context) {
    if (threadIdx.x > 0 || !count_finished_block(context)) return;
    state(context) = {};
    signal_host(context);
  }
};
