#include "driver/entry.h"

#include "driver/devices.h"
#include "machine/memory.h"

#include <pthread.h>
#include <stdatomic.h>

cuda_result sticky_error;
emulator_census census;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_started, is_lost_to_fork, failure_lasts;
static atomic_long calls_until_failure;
static _Atomic(const char *) failed_call;

// As with the real driver, the child of a process that had started it cannot use it.
static void after_fork_in_child(void) {
  is_lost_to_fork = is_started;
  pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, after_fork_in_child); }

bool driver_is_started(void) { return is_started && !is_lost_to_fork; }

cuda_result call_begin(call_need need) {
  pthread_mutex_lock(&lock);
  if (need == NEEDS_NOTHING) return CUDA_SUCCESS;
  if (!driver_is_started()) return RESULT_NOT_INITIALIZED;
  if (need == NEEDS_INIT) return CUDA_SUCCESS;
  if (!current_context()) return RESULT_INVALID_CONTEXT;
  return current_context()->is_active ? sticky_error : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

void call_end(const cuda_result *refusal) {
  (void)refusal;
  pthread_mutex_unlock(&lock);
}

bool call_is_doomed(const char *name) {
  if (failure_lasts && failed_call == name) return true;
  if (calls_until_failure == 0 || --calls_until_failure > 0) return false;
  failed_call = name;
  return true;
}

void emulator_fail_call(long count, bool lasts) {
  failure_lasts = lasts;
  calls_until_failure = count;
  failed_call = NULL;
}

const char *emulator_failed_call(void) { return failed_call; }

emulator_census emulator_take_census(void) {
  pthread_mutex_lock(&lock);
  census.memory_bytes = memory_in_use(-1);
  census.pushed_contexts = pushed_context_count();
  const emulator_census taken = census;
  pthread_mutex_unlock(&lock);
  return taken;
}

cuda_result cuInit(unsigned flags) {
  BEGIN_CALL(NEEDS_NOTHING, RESULT_UNKNOWN);
  if (flags != 0) return RESULT_INVALID_VALUE;
  if (is_lost_to_fork) return RESULT_NOT_INITIALIZED;
  if (!is_started) is_started = devices_start();
  return is_started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

cuda_result cuDriverGetVersion(int *version) {
  BEGIN_CALL(NEEDS_NOTHING, RESULT_UNKNOWN);
  *version = (int)setting("IMPEL_EMULATOR_DRIVER", 13000);
  return CUDA_SUCCESS;
}

static const struct {
  cuda_result code;
  const char *name, *sentence;
} errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    {RESULT_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {RESULT_NOT_INITIALIZED, "CUDA_ERROR_NOT_INITIALIZED", "the driver is not started"},
    {CUDA_ERROR_DEVICE_UNAVAILABLE, "CUDA_ERROR_DEVICE_UNAVAILABLE", "the device is busy"},
    {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE", "there is no device"},
    {CUDA_ERROR_INVALID_DEVICE, "CUDA_ERROR_INVALID_DEVICE", "there is no such device"},
    {RESULT_INVALID_IMAGE, "CUDA_ERROR_INVALID_IMAGE", "the image is not a module"},
    {RESULT_INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT", "no context is current"},
    {CUDA_ERROR_NO_BINARY_FOR_GPU, "CUDA_ERROR_NO_BINARY_FOR_GPU", "the image is for another GPU"},
    {RESULT_INVALID_HANDLE, "CUDA_ERROR_INVALID_HANDLE", "the handle belongs to another context"},
    {RESULT_NOT_FOUND, "CUDA_ERROR_NOT_FOUND", "there is no such name"},
    {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS", "a kernel used an illegal address"},
    {CUDA_ERROR_CONTEXT_IS_DESTROYED, "CUDA_ERROR_CONTEXT_IS_DESTROYED", "the context was destroyed"},
    {CUDA_ERROR_MISALIGNED_ADDRESS, "CUDA_ERROR_MISALIGNED_ADDRESS", "a kernel used a misaligned address"},
    {RESULT_LAUNCH_FAILED, "CUDA_ERROR_LAUNCH_FAILED", "a kernel failed"},
    {RESULT_CAPTURE_UNSUPPORTED, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED", "a capture forbids that"},
    {RESULT_CAPTURE_INVALIDATED, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED", "the capture was spoiled"},
    {RESULT_UNKNOWN, "CUDA_ERROR_UNKNOWN", "unknown error"},
};

static cuda_result describe_error(cuda_result code, bool by_name, const char **text) {
  *text = NULL;
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (errors[i].code == code) *text = by_name ? errors[i].name : errors[i].sentence;
  return *text ? CUDA_SUCCESS : RESULT_INVALID_VALUE;
}

cuda_result cuGetErrorName(cuda_result error, const char **name) { return describe_error(error, true, name); }

cuda_result cuGetErrorString(cuda_result error, const char **sentence) {
  return describe_error(error, false, sentence);
}
