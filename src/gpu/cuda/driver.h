// The CUDA driver and NVRTC, declared by hand and loaded at run time, so that building needs no toolkit.
// Constants and functions bear CUDA's own names. Device addresses are pointers here, which x86-64 and AArch64 pass just
// as they pass CUDA's 64-bit integers.
#ifndef IMPEL_GPU_CUDA_DRIVER_H
#define IMPEL_GPU_CUDA_DRIVER_H

#include "core/failure.h"

typedef int cuda_result;
typedef struct CUctx_st *cuda_context;
typedef struct CUmod_st *cuda_module;
typedef struct CUfunc_st *cuda_function;
typedef struct CUstream_st *cuda_stream;
typedef struct CUevent_st *cuda_event;
typedef struct CUgraph_st *cuda_graph;
typedef struct CUuserObject_st *cuda_user_object;
typedef struct nvrtc_program_state *nvrtc_program;

// Calls `X(name, value)` for each constant.
#define EACH_CUDA_CONSTANT(X)                                        \
  X(CUDA_SUCCESS, 0)                                                 \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                     \
  X(CUDA_ERROR_NOT_INITIALIZED, 3)                                   \
  X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                               \
  X(CUDA_ERROR_INVALID_DEVICE, 101)                                  \
  X(CUDA_ERROR_NO_DEVICE, 100)                                       \
  X(CUDA_ERROR_INVALID_IMAGE, 200)                                   \
  X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                               \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                                 \
  X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)                            \
  X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                              \
  X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717)                           \
  X(CUDA_ERROR_NOT_SUPPORTED, 801)                                   \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                    \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                \
  X(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88)                  \
  X(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89)               \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)       \
  X(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 91) \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 20)                            \
  X(CU_COMPUTEMODE_PROHIBITED, 2)                                    \
  X(CU_COMPUTEMODE_EXCLUSIVE_PROCESS, 3)                             \
  X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                          \
  X(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                           \
  X(CU_LIMIT_STACK_SIZE, 0)                                          \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)              \
  X(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9)           \
  X(CU_POINTER_ATTRIBUTE_CONTEXT, 1)                                 \
  X(CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, 17)                         \
  X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                             \
  X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                          \
  X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                              \
  X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                          \
  X(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                       \
  X(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                             \
  X(CU_POINTER_ATTRIBUTE_MAPPING_SIZE, 18)                           \
  X(CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, 19)                      \
  X(CU_DEVICE_CPU, -1)                                               \
  X(CU_MEMORYTYPE_HOST, 1)                                           \
  X(CU_MEM_ATTACH_GLOBAL, 1)                                         \
  X(CU_MEMHOSTALLOC_PORTABLE, 1)                                     \
  X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                                    \
  X(CU_MEMHOSTREGISTER_DEVICEMAP, 2)                                 \
  X(CU_STREAM_NON_BLOCKING, 1)                                       \
  X(CU_STREAM_DEFAULT, 0)                                            \
  X(CU_STREAM_CAPTURE_STATUS_NONE, 0)                                \
  X(CU_STREAM_CAPTURE_STATUS_ACTIVE, 1)                              \
  X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                               \
  X(CU_EVENT_DISABLE_TIMING, 2)                                      \
  X(CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, 1)                            \
  X(CU_GRAPH_USER_OBJECT_MOVE, 1)                                    \
  X(NVRTC_SUCCESS, 0)                                                \
  X(NVRTC_ERROR_OUT_OF_MEMORY, 1)

// Calls `X(symbol, parameters)` for each function of libcuda.so.1. All return a cuda_result.
// clang-format off
#define EACH_DRIVER_FUNCTION(X) \
  X(cuInit, (unsigned flags)) \
  X(cuDriverGetVersion, (int *version)) \
  X(cuGetErrorName, (cuda_result error, const char **name)) \
  X(cuGetErrorString, (cuda_result error, const char **sentence)) \
  X(cuDeviceGetCount, (int *count)) \
  X(cuDeviceGet, (int *device, int ordinal)) \
  X(cuDeviceGetName, (char *name, int room, int device)) \
  X(cuDeviceGetAttribute, (int *value, int attribute, int device)) \
  X(cuDeviceTotalMem_v2, (size_t *bytes, int device)) \
  X(cuDeviceCanAccessPeer, (int *can_reach, int device, int peer)) \
  X(cuCtxEnablePeerAccess, (cuda_context peer, unsigned flags)) \
  X(cuDevicePrimaryCtxRetain, (cuda_context *context, int device)) \
  X(cuDevicePrimaryCtxGetState, (int device, unsigned *flags, int *is_active)) \
  X(cuCtxGetId, (cuda_context context, unsigned long long *id)) \
  X(cuCtxPushCurrent_v2, (cuda_context context)) \
  X(cuCtxPopCurrent_v2, (cuda_context *context)) \
  X(cuCtxGetDevice, (int *device)) \
  X(cuCtxSynchronize, (void)) \
  X(cuMemGetInfo_v2, (size_t *free_bytes, size_t *total_bytes)) \
  X(cuMemAlloc_v2, (void **memory, size_t bytes)) \
  X(cuMemAllocManaged, (void **memory, size_t bytes, unsigned flags)) \
  X(cuMemFree_v2, (void *memory)) \
  X(cuMemHostAlloc, (void **memory, size_t bytes, unsigned flags)) \
  X(cuMemFreeHost, (void *memory)) \
  X(cuMemHostRegister_v2, (void *memory, size_t bytes, unsigned flags)) \
  X(cuMemHostUnregister, (void *memory)) \
  X(cuPointerGetAttributes, (unsigned count, int *attributes, void **values, const void *address)) \
  X(cuMemRetainAllocationHandle, (unsigned long long *handle, void *address)) \
  X(cuMemRelease, (unsigned long long handle)) \
  X(cuMemcpyAsync, (void *to, const void *from, size_t bytes, cuda_stream stream)) \
  X(cuMemsetD8Async, (void *to, unsigned char value, size_t bytes, cuda_stream stream)) \
  X(cuStreamCreate, (cuda_stream *stream, unsigned flags)) \
  X(cuStreamDestroy_v2, (cuda_stream stream)) \
  X(cuStreamSynchronize, (cuda_stream stream)) \
  X(cuStreamGetCtx, (cuda_stream stream, cuda_context *context)) \
  X(cuStreamWaitEvent, (cuda_stream stream, cuda_event event, unsigned flags)) \
  X(cuEventCreate, (cuda_event *event, unsigned flags)) \
  X(cuEventRecord, (cuda_event event, cuda_stream stream)) \
  X(cuEventSynchronize, (cuda_event event)) \
  X(cuEventDestroy_v2, (cuda_event event)) \
  X(cuThreadExchangeStreamCaptureMode, (int *mode)) \
  X(cuUserObjectCreate, (cuda_user_object *object, void *subject, void (*destroy)(void *), unsigned references, \
                         unsigned flags)) \
  X(cuUserObjectRelease, (cuda_user_object object, unsigned references)) \
  X(cuGraphRetainUserObject, (cuda_graph graph, cuda_user_object object, unsigned references, unsigned flags)) \
  X(cuModuleLoadData, (cuda_module *module, const void *image)) \
  X(cuModuleUnload, (cuda_module module)) \
  X(cuModuleGetFunction, (cuda_function *function, cuda_module module, const char *name)) \
  X(cuCtxGetLimit, (size_t *value, int limit)) \
  X(cuCtxSetLimit, (int limit, size_t value)) \
  X(cuFuncGetAttribute, (int *value, int attribute, cuda_function function)) \
  X(cuFuncSetAttribute, (cuda_function function, int attribute, int value)) \
  X(cuLaunchKernel, (cuda_function function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, \
                     unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes, \
                     cuda_stream stream, void **parameters, void **extra))

// Every driver has these, but CUDA 13's header gives their names to successors that the oldest drivers lack.
#define EACH_EARLIER_DRIVER_FUNCTION(X) \
  X(cuStreamGetCaptureInfo_v2, (cuda_stream stream, int *status, uint64_t *id, cuda_graph *graph, \
                                const void **dependencies, size_t *dependency_count)) \
  X(cuMemPrefetchAsync, (const void *memory, size_t bytes, int device, cuda_stream stream))

// The same for libnvrtc.so.13 or libnvrtc.so.12. Impel hands it one text, which includes nothing.
#define EACH_NVRTC_FUNCTION(X) \
  X(nvrtcVersion, (int *major, int *minor)) \
  X(nvrtcGetNumSupportedArchs, (int *count)) \
  X(nvrtcGetSupportedArchs, (int *architectures)) \
  X(nvrtcCreateProgram, (nvrtc_program *program, const char *source, const char *name, int header_count, \
                         const char *const *headers, const char *const *header_names)) \
  X(nvrtcDestroyProgram, (nvrtc_program *program)) \
  X(nvrtcCompileProgram, (nvrtc_program program, int option_count, const char *const *options)) \
  X(nvrtcGetProgramLogSize, (nvrtc_program program, size_t *bytes)) \
  X(nvrtcGetProgramLog, (nvrtc_program program, char *log)) \
  X(nvrtcGetPTXSize, (nvrtc_program program, size_t *bytes)) \
  X(nvrtcGetPTX, (nvrtc_program program, char *code)) \
  X(nvrtcGetCUBINSize, (nvrtc_program program, size_t *bytes)) \
  X(nvrtcGetCUBIN, (nvrtc_program program, char *image))
// clang-format on

// A test that compares the lists with CUDA's headers defines this, since those declare the same names.
#ifndef IMPEL_CUDA_LISTS_ONLY

#define DECLARE_CUDA_CONSTANT(name, value) name = (value),
enum { EACH_CUDA_CONSTANT(DECLARE_CUDA_CONSTANT) };

#define DECLARE_CUDA_FUNCTION(symbol, parameters) cuda_result(*symbol) parameters; // NOLINT(bugprone-macro-parentheses)

typedef struct driver_library {
  EACH_DRIVER_FUNCTION(DECLARE_CUDA_FUNCTION)
  EACH_EARLIER_DRIVER_FUNCTION(DECLARE_CUDA_FUNCTION)
  int version; // 12040 for 12.4
} driver_library;

typedef struct nvrtc_library {
  EACH_NVRTC_FUNCTION(DECLARE_CUDA_FUNCTION)
  int version; // in the same form
  const char *path;
} nvrtc_library;

enum { OLDEST_CUDA_MAJOR = 12, CUDA_MAJOR_UNIT = 1000, CUDA_MINOR_UNIT = 10 };
static inline int cuda_major(int version) { return version / CUDA_MAJOR_UNIT; }
static inline int cuda_minor(int version) { return version % CUDA_MAJOR_UNIT / CUDA_MINOR_UNIT; }

// The handles of the default streams, beside null for the legacy one.
enum { LEGACY_STREAM = 1, PER_THREAD_STREAM = 2 };

// After one of these errors, every call in the context fails in the same way.
static inline bool is_bad_address(cuda_result result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_MISALIGNED_ADDRESS ||
         result == CUDA_ERROR_INVALID_ADDRESS_SPACE;
}

typedef struct library_symbol {
  const char *name; // null ends a list
  void *pointer;    // the address of a function pointer
} library_symbol;

// Fills in the pointers. Returns the name of a symbol that the library lacks, or null.
const char *find_symbols(void *library, const library_symbol *symbols);

// It is filled in once driver_load has succeeded.
extern driver_library driver;

// Loads the driver's library without starting it.
bool driver_load(failure *why);

// Whether anything in the process has loaded the driver's library, which then is loaded here too.
bool driver_is_in_process(void);

// Whether Impel itself has loaded it.
bool driver_is_loaded(void);

// True on success. Else it fails with "The CUDA driver failed to <action>" and the driver's words.
bool driver_check(cuda_result result, const char *action, failure *why);

#endif
#endif
