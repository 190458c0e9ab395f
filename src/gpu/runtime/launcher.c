#include "gpu/runtime/launcher.h"

#include "checking/guards/guard.h"
#include "gpu/jit/compile.h"
#include "gpu/jit/modules.h"
#include "gpu/memory/pool.h"
#include "gpu/runtime/queued_stream.h"
#include "gpu/runtime/recording.h"
#include "gpu/runtime/rehearsal.h"

#include <string.h>

enum {
  // Polling the mailbox ends a call two microseconds sooner than the driver's wait does. Each block pays a fence for
  // it, so only small grids signal. After some 400 microseconds the driver takes over, and brings errors to light.
  MAX_SIGNALLING_BLOCKS = 2048,
  MAX_POLLS = 1 << 20,
};

bool launcher_begin(launcher *run, struct work *work) {
  run->work = work;
  run->queued = work->queued;
  run->rehearsal = work->rehearsal;
  run->is_busy = run->counts_blocks = false;
  run->signal = 0;
  run->scalar = NULL;
  run->scratch_count = run->module_count = 0;
  if (run->rehearsal) {
    run->gpu = run->rehearsal->model;
    return true;
  }
  run->gpu = run->queued ? run->queued->device : gpu_enter(work->device, work->why);
  if (!run->gpu) return false;
  run->stream = NULL;
  if (!work->job || !gpu_is_recording() || record_job(work, run->gpu, work->job, work->why))
    run->stream = run->queued ? run->queued->stream : stream_take(run->gpu, work->why);
  if (!run->stream && !run->queued) gpu_leave();
  return run->stream != NULL;
}

static bool refuse_count(launcher *run, const char *things) {
  return fail(run->work->why, IMPEL_ERROR_LIMIT, "The call needs more %s than a GPU call may have. Work in parts.",
              things);
}

void *launcher_scratch(launcher *run, size_t bytes) {
  if (run->rehearsal) return PRETENDED_MEMORY;
  if (run->queued) return queued_scratch(run->queued, bytes > 0 ? bytes : 1, run->work->why);
  if (run->scratch_count == MAX_SCRATCH_BLOCKS) {
    refuse_count(run, "blocks of scratch memory");
    return NULL;
  }
  void *memory = pool_borrow(run->gpu, bytes > 0 ? bytes : 1, run->work->why);
  if (memory) run->scratch[run->scratch_count++] = memory;
  return memory;
}

// Notes a step on the stream.
static bool enqueued(launcher *run, cuda_result result, const char *action) {
  run->is_busy = true;
  run->signal = 0;
  return driver_check(result, action, run->work->why);
}

bool launcher_reserve_board(launcher *run, int64_t tiles, size_t carry_bytes) {
  if (tiles > INT32_MAX) return refuse_count(run, "tiles");
  if (tiles == 1 || run->rehearsal) return true;
  const size_t slots = (size_t)(tiles + tiles / WARP);
  const size_t bytes = slots * SLOT_WORDS(carry_bytes) * sizeof *run->stream->header.board;
  // A board that grows goes back to the pool, and earlier kernels may still use it.
  if (bytes > run->stream->board_bytes &&
      !(run->queued ? queued_keep_board(run->queued, run->work->why) : launcher_wait(run)))
    return false;
  run->is_busy = true;
  run->signal = 0;
  return stream_reserve_board(run->gpu, run->stream, bytes, run->work->why);
}

static bool wants_guards(const struct work *work) {
  return work->checks_fully || !(work->skips_guards || process_skips_guards());
}

bool launcher_load(launcher *run, program *kernels) {
  kernels->has_guards = wants_guards(run->work);
  if (run->rehearsal) {
    run->rehearsal->note(run->rehearsal, kernels);
    return true;
  }
  if (!module_find(run->gpu, kernels, run->work->why)) return false;
  if (!kernels->module) {
    load_job(run->work, run->gpu);
    kernels->module = module_for(run->gpu, kernels, run->work->why);
  }
  if (!kernels->module || (kernels->module->guard_word >= 0 && !guards_arm(run->gpu, kernels, run->work))) return false;
  for (int k = 0; k < run->module_count; k++)
    if (run->modules[k] == kernels->module) return true;
  if (run->module_count == MAX_PROGRAMS) return refuse_count(run, "programs");
  run->modules[run->module_count++] = kernels->module;
  return true;
}

static bool may_signal(const launcher *run, const module *loaded, launch_shape shape) {
  return shape.signals && (run->counts_blocks || shape.blocks <= MAX_SIGNALLING_BLOCKS) &&
         run->gpu->shares_managed_memory && !loaded->prints;
}

// The driver sets aside a kernel's local variables for every thread that the GPU can hold.
static void report_local_shortage(const launcher *run, const module *loaded) {
  char phrase[MODULE_PHRASE_BYTES];
  describe_module(loaded, phrase);
  fail(run->work->why, IMPEL_ERROR_MEMORY,
       "Device %d is out of memory for the local variables of the kernel %s. Use smaller arrays and structs inside "
       "functions, or free some ranges and call impel_release_scratch.",
       run->gpu->index, phrase);
}

static void fill_for_queue(const launcher *run, const module *loaded, launch_header *header) {
  header->signal = 0;
  header->name = (kernel_name){run->queued->origin, loaded};
  if (loaded->can_fault) run->queued->can_fault = true;
}

bool launcher_limit_shared(launcher *run, const program *kernels, int kernel, launch_shape shape, int blocks) {
  enum { PERCENT = 100, OTHER_BYTES = 2048 }; // a block's static shared memory, and the driver's
  if (run->rehearsal) return true;
  const int64_t bytes = blocks * ((int64_t)shape.shared_bytes + OTHER_BYTES);
  const int share = (int)smaller(divide_up(PERCENT * bytes, run->gpu->max_shared_bytes), PERCENT);
  return driver_check(driver.cuFuncSetAttribute(kernels->module->kernels[kernel],
                                                CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, share),
                      "prepare a kernel", run->work->why);
}

bool launch(launcher *run, program *kernels, int kernel, launch_shape shape, const void *parameters) {
  return launch_with(run, kernels, kernel, shape, (void *[]){&kernels->arguments, (void *)parameters});
}

bool launch_with(launcher *run, program *kernels, int kernel, launch_shape shape, void **arguments) {
  if (shape.blocks > INT32_MAX) return refuse_count(run, "tiles");
  if (run->rehearsal) return true;
  launch_header *header = &kernels->arguments.header;
  *header = run->stream->header;
  if (run->queued)
    fill_for_queue(run, kernels->module, header);
  else
    header->signal = may_signal(run, kernels->module, shape) ? ++run->stream->header.signal : 0;
  const cuda_result result =
      driver.cuLaunchKernel(kernels->module->kernels[kernel], (unsigned)shape.blocks, 1, 1, (unsigned)shape.threads, 1,
                            1, (unsigned)shape.shared_bytes, run->stream->handle, arguments, NULL);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) report_local_shortage(run, kernels->module);
  if (!enqueued(run, result, "launch a kernel")) return false;
  run->signal = header->signal;
  return true;
}

bool launcher_zero(launcher *run, void *memory, size_t bytes) {
  return run->rehearsal || enqueued(run, driver.cuMemsetD8Async(memory, 0, bytes, run->stream->handle), "clear memory");
}

bool launcher_copy(launcher *run, void *to, const void *from, size_t bytes) {
  return run->rehearsal || enqueued(run, driver.cuMemcpyAsync(to, from, bytes, run->stream->handle), "copy memory");
}

bool launcher_prefetch(launcher *run, const void *memory, size_t bytes, int target) {
  if (run->queued && run->queued->is_captured) return true; // a graph cannot hold this, and does without
  return enqueued(run, driver.cuMemPrefetchAsync(memory, bytes, target, run->stream->handle),
                  "prefetch managed memory");
}

static bool poll_mailbox(const launcher *run) {
  for (int polls = 0; polls < MAX_POLLS; polls++)
    if (__atomic_load_n(&run->stream->header.mail->signal, __ATOMIC_ACQUIRE) == run->signal) return true;
  return false;
}

static const char *likely_cause(const launcher *run, const module *suspect) {
  if (suspect->function_count > 0 && !wants_guards(run->work))
    return "The likely cause is a raw pointer that a function follows. Rerun with guards, which name the line, the "
           "element and the array.";
  return "The likely cause is wrapped memory that is freed or out of the device's reach.";
}

static bool report_bad_address(const launcher *run, cuda_result result) {
  const module *suspect = run->modules[run->module_count - 1];
  for (int k = 0; suspect->function_count == 0 && k < run->module_count; k++)
    if (run->modules[k]->function_count > 0) suspect = run->modules[k];
  char phrase[MODULE_PHRASE_BYTES];
  describe_module(suspect, phrase);
  return fail(run->work->why, IMPEL_ERROR_DEVICE,
              "Device %d met %s address in the kernel %s. %s The CUDA context is lost, so restart the process to use "
              "the GPU again.",
              run->gpu->index, result == CUDA_ERROR_MISALIGNED_ADDRESS ? "a misaligned" : "an illegal", phrase,
              likely_cause(run, suspect));
}

bool launcher_wait(launcher *run) {
  if (!run->is_busy) return true;
  if (run->queued) return queued_wait(run->queued, run->work->why);
  const bool has_signalled = run->signal != 0 && poll_mailbox(run);
  const cuda_result result = has_signalled ? CUDA_SUCCESS : driver.cuStreamSynchronize(run->stream->handle);
  run->is_busy = false;
  if (is_bad_address(result) && run->module_count > 0) return report_bad_address(run, result);
  return driver_check(result, "finish the work", run->work->why);
}

// A kernel cannot reach ordinary host memory, so such a scalar passes through the mailbox.
void bind_result(launcher *run, program *kernels, const view *scalar) {
  if (scalar && scalar_is_on_host(scalar)) {
    run->scalar = scalar;
    run->mailed_scalar = (view){.kind = VIEW_STORED,
                                .type = scalar->type,
                                .length = 1,
                                .data = run->rehearsal ? PRETENDED_MEMORY : (char *)run->stream->header.mail->result,
                                .step = (int64_t)scalar->type->size};
    scalar = &run->mailed_scalar;
  }
  bind_view(kernels, "Result", scalar);
}

// The mailbox only says that there was a fault. The device has the lowest element's.
static bool hand_over_fault(launcher *run) {
  stream_state state;
  if (!launcher_copy(run, &state, run->stream->header.state, sizeof state) || !launcher_wait(run)) return false;
  if (state.first_fault.kind == FAULT_INDEX) {
    run->work->fault = state.first_fault;
    return true;
  }
  const module *met_in = NULL;
  const translation *ignored;
  for (int m = 0; m < run->module_count && !met_in; m++)
    if (module_function(run->modules[m], state.first_fault.subject, &ignored)) met_in = run->modules[m];
  guards_explain(run->work, met_in, state.first_fault, &state.report);
  return run->work->fault.kind != FAULT_NONE;
}

bool launcher_end(launcher *run, bool ok) {
  if (run->rehearsal) return ok;
  if (run->queued) {
    run->queued->has_new_work |= run->is_busy;
    return ok;
  }
  ok = launcher_wait(run) && ok;
  if (ok && run->scalar) scalar_write(run->scalar, run->mailed_scalar.data);
  const bool has_fault = run->stream->header.mail->first_fault.kind != FAULT_NONE;
  if (ok && has_fault && run->work->fault.kind == FAULT_NONE) ok = hand_over_fault(run);
  if (!ok || has_fault) run->stream->is_clean = false;
  for (int k = 0; k < run->scratch_count; k++) pool_give_back(run->scratch[k]);
  stream_give_back(run->gpu, run->stream);
  gpu_leave();
  return ok;
}
