// A program is a file of kernels with a job's views, functions and constants bound to names.
// Each distinct binding is compiled once. Addresses, captures and values are arguments, so they compile nothing.
#ifndef IMPEL_GPU_JIT_PROGRAM_H
#define IMPEL_GPU_JIT_PROGRAM_H

#include "core/process/checking.h"
#include "gpu/cuda/driver.h"
#include "gpu/kernels/protocol.h"
#include "range/view.h"

enum { MAX_KERNELS = 16, MAX_BINDINGS = 32, MAX_WORDS = 1000, MAX_USER_FUNCTIONS = 64 };

// Define one `static const` for each file. The file may include others of src/gpu/kernels, by `#include "name"`.
typedef struct kernel_file {
  const char *path;                 // below src/gpu/kernels
  const char *kernels[MAX_KERNELS]; // all are extern "C", and all are loaded; see kernels/context.cuh for their form
} kernel_file;

typedef enum binding_kind {
  BINDING_VIEW,
  BINDING_FUNCTION,
  BINDING_TYPE,
  BINDING_VALUE,
  BINDING_CONSTANT
} binding_kind;

typedef struct binding {
  binding_kind kind;
  const char *name;
  const void *subject; // a view, a function or a value's bytes; null binds the type Absent
  const view *given;
  const impel_type *type;
  int constant;
} binding;

// What a loaded program leaves behind for later calls. It never changes.
typedef struct module {
  cuda_function kernels[MAX_KERNELS];
  const kernel_file *file;
  bool can_fault;
  bool has_guards; // its functions' translations are the guarded ones
  bool looks_up;
  int guard_word;     // where its guard_words start, or -1 if its functions cannot fault
  size_t stack_slack; // not 0 if guards watch the depth of its recursion
  size_t frame_bytes; // the largest of its kernels
  bool may_recurse;
  bool prints; // the driver shows a kernel's printf only when the host synchronises
  int function_count;
  const user_function *functions[MAX_USER_FUNCTIONS];
} module;

// Lives on an engine's stack. It is large, so start it with program_begin and not with an initialiser.
typedef struct program {
  const kernel_file *file;
  int binding_count;
  binding bindings[MAX_BINDINGS];

  // Set by launcher_load.
  bool has_guards;
  const module *module;
  struct {
    launch_header header;
    uint64_t words[MAX_WORDS];
  } arguments;
} program;

static inline void program_begin(program *kernels, const kernel_file *file) {
  kernels->file = file;
  kernels->binding_count = 0;
  kernels->has_guards = !process_skips_guards();
}

// In all that follow, `name` is a string literal, and what is bound is read when the program is loaded.
static inline void bind_any(program *kernels, binding bound) { kernels->bindings[kernels->binding_count++] = bound; }

// `using name = ...`, a type of kernels/views.cuh.
static inline void bind_view(program *kernels, const char *name, const view *range) {
  bind_any(kernels, (binding){BINDING_VIEW, name, .subject = range});
}

// The same, but wherever element i of `range` needs element i of `given`, the kernel supplies that by with_given.
static inline void bind_view_given(program *kernels, const char *name, const view *range, const view *given) {
  bind_any(kernels, (binding){BINDING_VIEW, name, .subject = range, .given = given});
}

// `using name = ...`, a type of kernels/functions.cuh.
static inline void bind_function(program *kernels, const char *name, const function *bound) {
  bind_any(kernels, (binding){BINDING_FUNCTION, name, .subject = bound});
}

// `using name = ...`, a number or Bytes.
static inline void bind_type(program *kernels, const char *name, const impel_type *type) {
  bind_any(kernels, (binding){BINDING_TYPE, name, .subject = type, .type = type});
}

// A small element in host memory, which the kernel gets by `name::read(context)`.
static inline void bind_value(program *kernels, const char *name, const impel_type *type, const void *value) {
  bind_any(kernels, (binding){BINDING_VALUE, name, .subject = value, .type = type});
}

// `constexpr int name = value`.
static inline void bind_constant(program *kernels, const char *name, int value) {
  bind_any(kernels, (binding){BINDING_CONSTANT, name, .constant = value});
}

#endif
