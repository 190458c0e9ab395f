// Errors: every call returns a status and leaves a sentence that says what to mend.
#ifndef IMPEL_ERROR_H
#define IMPEL_ERROR_H

#include <impel/detail/preprocess.h>

/// What a call returns. New codes are only ever appended.
typedef enum impel_status {
  IMPEL_OK,
  IMPEL_ERROR_ARGUMENT,   ///< An argument or option is missing or makes no sense here.
  IMPEL_ERROR_TYPE,       ///< Element types do not fit together.
  IMPEL_ERROR_BOUNDS,     ///< A length, index or offset is out of range, or an output is too short.
  IMPEL_ERROR_PLACE,      ///< Memory is not where the call can reach it.
  IMPEL_ERROR_FREED,      ///< A range or span outlived its array, or a resize of it.
  IMPEL_ERROR_READ_ONLY,  ///< An output cannot be written, or an input cannot be read.
  IMPEL_ERROR_OVERLAP,    ///< An output overlaps another argument in a harmful way.
  IMPEL_ERROR_MEMORY,     ///< Out of memory.
  IMPEL_ERROR_LIMIT,      ///< Past one of the documented limits.
  IMPEL_ERROR_COMPILE,    ///< A function cannot be compiled for a GPU.
  IMPEL_ERROR_NO_DEVICE,  ///< The device does not exist or cannot be used by this process.
  IMPEL_ERROR_DEVICE,     ///< The CUDA driver reported a failure.
  IMPEL_ERROR_ASSERTION,  ///< An `assert` in a user function failed.
  IMPEL_ERROR_ACCESS,     ///< A user function used a pointer to memory that it may not touch.
  IMPEL_ERROR_UNSORTED,   ///< An input that must be sorted is not.
  IMPEL_ERROR_COMPARATOR, ///< A comparator is not a strict weak order.
  IMPEL_ERROR_OPERATOR,   ///< An operator is not associative.
  IMPEL_ERROR_COLLISION,  ///< Two elements would be written to one place.
  IMPEL_ERROR_UNWRITTEN,  ///< An array is read before anything was written to it.
  IMPEL_ERROR_MPI,        ///< The MPI library reported a failure.
} impel_status;

/// The message of this thread's latest failed call, or "". It is valid until the thread's next failure.
IMPEL_API const char *impel_last_error(void);

/// The name of a status, such as "IMPEL_ERROR_BOUNDS".
IMPEL_API const char *impel_status_name(impel_status status);

/// Prints `impel_last_error()` to standard error and exits with `EXIT_FAILURE`.
IMPEL_API __attribute__((noreturn)) void impel_exit_with_error(void);

/// Makes a call. If it fails, prints its message and exits.
#define IMPEL_CHECK(...) ((__VA_ARGS__) == IMPEL_OK ? (void)0 : impel_exit_with_error())

/// Makes a call. If it fails, returns its status from the enclosing function.
#define IMPEL_TRY(...)                               \
  do {                                               \
    const impel_status impel_tried = (__VA_ARGS__);  \
    if (impel_tried != IMPEL_OK) return impel_tried; \
  } while (0)

/// Where a call was written, for its messages. Any member may be zero.
typedef struct impel_site {
  const char *file;
  const char *arguments; ///< The argument list as written.
  int32_t line;
} impel_site;

#endif
