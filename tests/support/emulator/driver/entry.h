// How every call of the driver and NVRTC begins and ends, and what they share.
#ifndef IMPEL_EMULATOR_ENTRY_H
#define IMPEL_EMULATOR_ENTRY_H

#include "application.h"
#include "control.h"
#include "gpu/cuda/driver.h"
#include "machine/support.h"

// The library's own lists declare the functions, so a definition that differs does not compile.
#define DECLARE_EXPORTED(symbol, parameters) EXPORTED cuda_result symbol parameters;
EACH_DRIVER_FUNCTION(DECLARE_EXPORTED)
EACH_EARLIER_DRIVER_FUNCTION(DECLARE_EXPORTED)
EACH_APPLICATION_FUNCTION(DECLARE_EXPORTED)
EACH_NVRTC_FUNCTION(DECLARE_EXPORTED)

// The codes that the library has no name for.
enum {
  RESULT_INVALID_VALUE = 1,
  RESULT_NOT_INITIALIZED = 3,
  RESULT_INVALID_IMAGE = 200,
  RESULT_INVALID_CONTEXT = 201,
  RESULT_INVALID_HANDLE = 400,
  RESULT_NOT_FOUND = 500,
  RESULT_LAUNCH_FAILED = 719,
  RESULT_CAPTURE_UNSUPPORTED = 900,
  RESULT_CAPTURE_INVALIDATED = 901,
  RESULT_UNKNOWN = 999,
};

// Emulated PTX is a module behind this mark.
#define PTX_MARK "// PTX\n"

typedef enum call_need { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT } call_need;

// Takes the driver's one lock, and returns why the call cannot go ahead, or CUDA_SUCCESS.
cuda_result call_begin(call_need need);
void call_end(const cuda_result *refusal);

bool driver_is_started(void);

// Whether this is the call that a test wants to fail.
bool call_is_doomed(const char *name);

// Holds the lock until the function returns, which it does at once if the call cannot go ahead.
#define BEGIN_SURE_CALL(need)                                                      \
  __attribute__((cleanup(call_end))) const cuda_result refusal = call_begin(need); \
  if (refusal != CUDA_SUCCESS) return refusal

// The same for a call that a test can make fail, with `failure`.
#define BEGIN_CALL(need, failure) \
  BEGIN_SURE_CALL(need);          \
  if (call_is_doomed(__func__)) return failure

// A call that gives something back does so even when it is made to fail, or no caller could avoid a leak.
#define RESULT_OF_RELEASE (call_is_doomed(__func__) ? RESULT_UNKNOWN : CUDA_SUCCESS)

// A kernel's failure, which every later call that needs a context returns.
extern cuda_result sticky_error;

extern emulator_census census;

#endif
