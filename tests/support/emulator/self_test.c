// The emulator runs sound kernels, and stops each kind of broken one with the right error and words.
#include "driver/entry.h"
#include "expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKS = 4, THREADS = 64, LENGTH = BLOCKS * THREADS, TEXT_BYTES = 1 << 14 };

#define CALL(call) EXPECT((call) == CUDA_SUCCESS)

typedef struct trial {
  const char *kernel;
  cuda_result result;
  const char *words;
} trial;

static const trial trials[] = {
    {"warp_operations", CUDA_SUCCESS, ""},
    {"shared_memory", CUDA_SUCCESS, ""},
    {"chain_of_blocks", CUDA_SUCCESS, ""},
    {"missing_barrier", RESULT_LAUNCH_FAILED, "a race"},
    {"missing_warp_barrier", RESULT_LAUNCH_FAILED, "a race"},
    {"divergent_barrier", RESULT_LAUNCH_FAILED, "divergent barrier"},
    {"lane_stays_away", RESULT_LAUNCH_FAILED, "lanes ffffffdf wait"},
    {"endless_wait", RESULT_LAUNCH_FAILED, "resident blocks spin"},
    {"global_overrun", CUDA_ERROR_ILLEGAL_ADDRESS, "offset 1024 from an allocation of 1024 bytes"},
    {"shared_overrun", CUDA_ERROR_ILLEGAL_ADDRESS, "outside a __shared__ variable"},
    {"dynamic_shared_overrun", CUDA_ERROR_ILLEGAL_ADDRESS, "offset 256 of 256 bytes"},
    {"too_much_shared", RESULT_LAUNCH_FAILED, "the device has 232448"},
    {"misaligned_vector", CUDA_ERROR_MISALIGNED_ADDRESS, "not aligned to 16 bytes"},
    {"host_pointer", CUDA_ERROR_ILLEGAL_ADDRESS, "writes 4 bytes"},
};

static char *compile_kernels(void) {
  static char text[TEXT_BYTES];
  FILE *file = fopen(KERNELS, "r");
  EXPECT(file && fread(text, 1, sizeof text, file) < sizeof text && fclose(file) == 0);
  nvrtc_program program;
  CALL(nvrtcCreateProgram(&program, text, "self_test.cu", 0, NULL, NULL));
  if (nvrtcCompileProgram(program, 2, (const char *[]){"-arch=sm_90", "-std=c++20"}) != NVRTC_SUCCESS) {
    size_t bytes;
    CALL(nvrtcGetProgramLogSize(program, &bytes));
    char *log = malloc(bytes);
    CALL(nvrtcGetProgramLog(program, log));
    test_failed(__FILE__, __LINE__, "%s", log);
  }
  size_t bytes;
  CALL(nvrtcGetCUBINSize(program, &bytes));
  char *image = malloc(bytes);
  CALL(nvrtcGetCUBIN(program, image));
  CALL(nvrtcDestroyProgram(&program));
  return image;
}

static void run_trial(const trial *expected, const char *image) {
  cuda_context context;
  cuda_module module;
  cuda_function function;
  void *on_device;
  int results[LENGTH], *on_host = results;
  CALL(cuInit(0));
  CALL(cuDevicePrimaryCtxRetain(&context, 0));
  CALL(cuCtxPushCurrent_v2(context));
  CALL(cuModuleLoadData(&module, image));
  CALL(cuModuleGetFunction(&function, module, expected->kernel));
  CALL(cuMemAlloc_v2(&on_device, sizeof results));
  CALL(cuMemsetD8Async(on_device, 0, sizeof results, NULL));
  void *arguments[] = {&on_device, &on_host};
  const unsigned shared = strcmp(expected->kernel, "too_much_shared") == 0 ? 227 << 10 : THREADS * sizeof(int);
  CALL(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)shared));
  CALL(cuLaunchKernel(function, BLOCKS, 1, 1, THREADS, 1, 1, shared, NULL, arguments, NULL));
  EXPECT(cuStreamSynchronize(NULL) == expected->result);
  EXPECT(cuMemcpyAsync(results, on_device, sizeof results, NULL) == expected->result);
  for (int i = 0; i < LENGTH && expected->result == CUDA_SUCCESS; i++) EXPECT(results[i] == i);
}

// A kernel's failure is sticky, so each trial has a process of its own.
static bool passes(const trial *expected, const char *image) {
  FILE *report = tmpfile();
  EXPECT(report && fflush(stdout) == 0);
  if (fork() == 0) {
    dup2(fileno(report), STDERR_FILENO);
    run_trial(expected, image);
    _exit(0);
  }
  int status;
  char words[TEXT_BYTES] = "";
  EXPECT(wait(&status) > 0 && pread(fileno(report), words, sizeof words - 1, 0) >= 0 && fclose(report) == 0);
  const bool ok = status == 0 && strstr(words, expected->words);
  printf("%s %s\n%s", ok ? "ok" : "FAILED", expected->kernel, words);
  return ok;
}

int main(void) {
  char *image = compile_kernels();
  bool ok = true;
  for (size_t i = 0; i < sizeof trials / sizeof *trials; i++) ok &= passes(&trials[i], image);
  free(image);
  return !ok;
}
