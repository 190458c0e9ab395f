// NVRTC's calls.
#include "driver/entry.h"
#include "nvrtc/compile.h"
#include "nvrtc/real.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  NVRTC_RESULT_INVALID_INPUT = 3,
  NVRTC_RESULT_INVALID_OPTION = 5,
  NVRTC_RESULT_COMPILATION = 6,
  NVRTC_RESULT_INTERNAL = 11
};
enum { MOST_ARCHITECTURES = 64 };

struct nvrtc_program_state {
  compilation job;
};

cuda_result nvrtcVersion(int *major, int *minor) {
  BEGIN_CALL(NEEDS_NOTHING, NVRTC_RESULT_INTERNAL);
  if (real_nvrtc()) return real_nvrtc()->nvrtcVersion(major, minor);
  *major = (int)setting("IMPEL_EMULATOR_NVRTC", 13);
  *minor = 0;
  return NVRTC_SUCCESS;
}

// They are those of versions 12.0 and 13.0.
static int list_architectures(int listed[MOST_ARCHITECTURES]) {
  static const int old[] = {70, 75, 80, 86, 87, 89, 90}, new[] = {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};
  int count = 0;
  if (real_nvrtc()) {
    real_nvrtc()->nvrtcGetNumSupportedArchs(&count);
    real_nvrtc()->nvrtcGetSupportedArchs(listed);
    return count;
  }
  const bool is_old = setting("IMPEL_EMULATOR_NVRTC", 13) < 13;
  memcpy(listed, is_old ? old : new, is_old ? sizeof old : sizeof new);
  return (int)((is_old ? sizeof old : sizeof new) / sizeof *listed);
}

cuda_result nvrtcGetNumSupportedArchs(int *count) {
  BEGIN_CALL(NEEDS_NOTHING, NVRTC_RESULT_INTERNAL);
  *count = list_architectures((int[MOST_ARCHITECTURES]){0});
  return NVRTC_SUCCESS;
}

cuda_result nvrtcGetSupportedArchs(int *architectures) {
  BEGIN_CALL(NEEDS_NOTHING, NVRTC_RESULT_INTERNAL);
  list_architectures(architectures);
  return NVRTC_SUCCESS;
}

// A test may break a kernel on purpose, to see that something notices.
static char *edited(const char *source) {
  const char *text = getenv("IMPEL_EMULATOR_REPLACE"), *replacement = getenv("IMPEL_EMULATOR_BY");
  const char *found = text && replacement ? strstr(source, text) : NULL;
  if (!found) return new_string("%s", source);
  return new_string("%.*s%s%s", (int)(found - source), source, replacement, found + strlen(text));
}

cuda_result nvrtcCreateProgram(nvrtc_program *program, const char *source, const char *name, int header_count,
                               const char *const *headers, const char *const *header_names) {
  BEGIN_CALL(NEEDS_NOTHING, NVRTC_ERROR_OUT_OF_MEMORY);
  if (header_count != 0 || headers || header_names) give_up("%s has headers, which are not emulated.", name);
  if (!source) return NVRTC_RESULT_INVALID_INPUT;
  *program = resize_array(NULL, 1, sizeof **program);
  (*program)->job = (compilation){.source = edited(source), .standard = "-std=c++17"};
  census.programs++;
  return NVRTC_SUCCESS;
}

cuda_result nvrtcDestroyProgram(nvrtc_program *program) {
  BEGIN_SURE_CALL(NEEDS_NOTHING);
  free((*program)->job.source);
  free((*program)->job.log.data);
  free((*program)->job.image.data);
  free(*program);
  *program = NULL;
  census.programs--;
  return RESULT_OF_RELEASE;
}

// The other options change nothing here. tests/internal/gpu shows that the real NVRTC takes them.
static bool read_options(compilation *job, int count, const char *const *options) {
  for (int i = 0; i < count; i++) {
    if (strncmp(options[i], "-arch=", strlen("-arch=")) == 0) {
      job->compute_capability = (int)strtol(strchr(options[i], '_') + 1, NULL, 10);
      job->makes_ptx = strstr(options[i], "=compute_");
    }
    if (strstr(options[i], "std=c++20")) job->standard = "-std=c++20";
  }
  int known[MOST_ARCHITECTURES];
  for (int i = list_architectures(known) - 1; i >= 0; i--)
    if (known[i] == job->compute_capability) return true;
  return false;
}

// Version 12.0 changes the locale of the thread and of the process.
static void spoil_locale(void) {
  if (real_nvrtc() || setting("IMPEL_EMULATOR_NVRTC", 13) != 12) return;
  setlocale(LC_NUMERIC, "C");
  uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static cuda_result count_compile(void) {
  BEGIN_SURE_CALL(NEEDS_NOTHING);
  census.compiles++;
  return call_is_doomed("nvrtcCompileProgram") ? NVRTC_RESULT_INTERNAL : NVRTC_SUCCESS;
}

// Like the real one, it does not hold up other threads.
cuda_result nvrtcCompileProgram(nvrtc_program program, int option_count, const char *const *options) {
  const cuda_result result = count_compile();
  if (result != NVRTC_SUCCESS) return result;
  spoil_locale();
  free(program->job.log.data); // of an earlier try
  program->job.log = (blob){0};
  if (!read_options(&program->job, option_count, options)) return NVRTC_RESULT_INVALID_OPTION;
  if (real_nvrtc_accepts(&program->job, option_count, options)) compile(&program->job);
  return program->job.image.data ? NVRTC_SUCCESS : NVRTC_RESULT_COMPILATION;
}

cuda_result nvrtcGetProgramLogSize(nvrtc_program program, size_t *bytes) {
  BEGIN_CALL(NEEDS_NOTHING, NVRTC_RESULT_INTERNAL);
  *bytes = program->job.log.bytes + 1;
  return NVRTC_SUCCESS;
}

cuda_result nvrtcGetProgramLog(nvrtc_program program, char *log) {
  BEGIN_CALL(NEEDS_NOTHING, NVRTC_RESULT_INTERNAL);
  memcpy(log, program->job.log.data ? program->job.log.data : "", program->job.log.bytes + 1);
  return NVRTC_SUCCESS;
}

cuda_result nvrtcGetCUBINSize(nvrtc_program program, size_t *bytes) {
  BEGIN_CALL(NEEDS_NOTHING, NVRTC_RESULT_INTERNAL);
  *bytes = program->job.makes_ptx ? 0 : program->job.image.bytes;
  return NVRTC_SUCCESS;
}

cuda_result nvrtcGetCUBIN(nvrtc_program program, char *image) {
  BEGIN_CALL(NEEDS_NOTHING, NVRTC_RESULT_INTERNAL);
  if (program->job.image.data && !program->job.makes_ptx)
    memcpy(image, program->job.image.data, program->job.image.bytes);
  return NVRTC_SUCCESS;
}

cuda_result nvrtcGetPTXSize(nvrtc_program program, size_t *bytes) {
  BEGIN_CALL(NEEDS_NOTHING, NVRTC_RESULT_INTERNAL);
  *bytes = sizeof PTX_MARK + program->job.image.bytes;
  return NVRTC_SUCCESS;
}

cuda_result nvrtcGetPTX(nvrtc_program program, char *code) {
  BEGIN_CALL(NEEDS_NOTHING, NVRTC_RESULT_INTERNAL);
  memcpy(code, PTX_MARK, sizeof PTX_MARK);
  if (program->job.image.data) memcpy(code + sizeof PTX_MARK, program->job.image.data, program->job.image.bytes);
  return NVRTC_SUCCESS;
}
