// The driver's calls that load modules and describe their functions.
#include "driver/devices.h"
#include "driver/handles.h"
#include "driver/queue.h"
#include "machine/module.h"

#include <string.h>

// A CUBIN runs on its own compute capability, and on later ones with the same major number. PTX runs on all later ones.
static bool can_run(const module *code, bool is_ptx) {
  return (is_ptx || code->compute_capability / 10 == devices.compute_capability / 10) &&
         code->compute_capability <= devices.compute_capability;
}

cuda_result cuModuleLoadData(cuda_module *handle, const void *image) {
  BEGIN_CALL(NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
  const bool is_ptx = strncmp(image, PTX_MARK, sizeof PTX_MARK) == 0;
  module *code = module_load((const char *)image + (is_ptx ? sizeof PTX_MARK : 0));
  if (!code) return RESULT_INVALID_IMAGE;
  if (!can_run(code, is_ptx)) {
    module_unload(code);
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  }
  *handle = handle_make(HANDLE_MODULE, code);
  return CUDA_SUCCESS;
}

cuda_result cuModuleUnload(cuda_module handle) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  queue_finish();
  handle_destroy_module(handle);
  return RESULT_OF_RELEASE;
}

cuda_result cuModuleGetFunction(cuda_function *function, cuda_module handle, const char *name) {
  BEGIN_CALL(NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
  if (!handle_is_of_current_context(handle, HANDLE_MODULE)) return RESULT_INVALID_HANDLE;
  module *code = handle_subject(handle, HANDLE_MODULE);
  for (int i = 0; i < code->kernel_count; i++) {
    if (strcmp(code->kernels[i].name, name) != 0) continue;
    *function = handle_make(HANDLE_FUNCTION, &code->kernels[i]);
    return CUDA_SUCCESS;
  }
  return RESULT_NOT_FOUND;
}

cuda_result cuFuncGetAttribute(int *value, int attribute, cuda_function function) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  if (attribute != CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES && attribute != CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
    give_up("function attribute %d is not emulated. Add it to %s.", attribute, __FILE__);
  const int shared_bytes = kernel_static_shared(handle_subject(function, HANDLE_FUNCTION));
  *value = attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? shared_bytes : 0;
  return CUDA_SUCCESS;
}

// The only limit is that of a thread's stack. It is remembered, but fibers have stacks of one size.
static size_t stack_bytes = 1024;

cuda_result cuCtxGetLimit(size_t *value, int limit) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  *value = stack_bytes;
  return limit == CU_LIMIT_STACK_SIZE ? CUDA_SUCCESS : RESULT_INVALID_VALUE;
}

cuda_result cuCtxSetLimit(int limit, size_t value) {
  BEGIN_CALL(NEEDS_CONTEXT, CUDA_ERROR_OUT_OF_MEMORY);
  if (limit != CU_LIMIT_STACK_SIZE) return RESULT_INVALID_VALUE;
  stack_bytes = value;
  return CUDA_SUCCESS;
}

cuda_result cuFuncSetAttribute(cuda_function function, int attribute, int value) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) // a hint, in percent
    return value >= -1 && value <= 100 ? CUDA_SUCCESS : RESULT_INVALID_VALUE;
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    give_up("function attribute %d is not emulated. Add it to %s.", attribute, __FILE__);
  kernel *code = handle_subject(function, HANDLE_FUNCTION);
  if (value < 0 || value > devices.most_shared_bytes - kernel_static_shared(code)) return RESULT_INVALID_VALUE;
  code->most_dynamic_shared = value;
  return CUDA_SUCCESS;
}
