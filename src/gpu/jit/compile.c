#include "gpu/jit/compile.h"

#include "gpu/jit/bindings.h"

#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_OPTIONS = 8, FIRST_MINIMAL_NVRTC = 12040, FIRST_NVRTC_WITH_CACHE = 12090 };

typedef struct option_list {
  int count;
  const char *texts[MAX_OPTIONS];
} option_list;

static bool has_line_info;

static void read_line_info_setting(void) {
  const char *value = getenv("IMPEL_LINE_INFO");
  has_line_info = value && *value && strcmp(value, "0") != 0;
}

static bool wants_line_info(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_line_info_setting);
  return has_line_info;
}

static option_list options_for(const char *architecture) {
  option_list options = {.texts = {architecture, "-std=c++20", "-default-device", "--fmad=false", "--device-int128"}};
  while (options.texts[options.count]) options.count++;
  // Kernels need neither textures nor the device's runtime, which cost time to read.
  if (nvrtc.version >= FIRST_MINIMAL_NVRTC) options.texts[options.count++] = "--minimal";
  // NVRTC would start the driver for its own cache. Older versions have neither the cache nor the option.
  if (nvrtc.version >= FIRST_NVRTC_WITH_CACHE) options.texts[options.count++] = "--no-cache";
  if (wants_line_info()) options.texts[options.count++] = "-lineinfo";
  return options;
}

void name_kernel(const module *facts, int kernel, char name[KERNEL_NAME_BYTES]) {
  static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  int length = snprintf(name, KERNEL_NAME_BYTES, "%s", facts->file->kernels[kernel]);
  for (int k = 0; wants_line_info() && k < facts->function_count && length < KERNEL_NAME_BYTES; k++) {
    const char *function_name = facts->functions[k]->declaration->name;
    length += snprintf(name + length, (size_t)(KERNEL_NAME_BYTES - length), "_%s_%.*s", k ? "and" : "with",
                       (int)strspn(function_name, PLAIN), function_name);
  }
}

void describe_module(const module *described, char phrase[MODULE_PHRASE_BYTES]) {
  int length = snprintf(phrase, MODULE_PHRASE_BYTES, "%s", described->file->path);
  for (int k = 0; k < described->function_count && length < MODULE_PHRASE_BYTES; k++) {
    const impel_declaration *declared = described->functions[k]->declaration;
    length += snprintf(phrase + length, (size_t)(MODULE_PHRASE_BYTES - length), "%s `%s` (%s:%d)", k ? "," : " with",
                       declared->name, declared->file, declared->line);
  }
}

static void report_refusal(nvrtc_program unit, const char *subject, int compute_capability, failure *why) {
  size_t size = 0;
  char *log = nvrtc.nvrtcGetProgramLogSize(unit, &size) == NVRTC_SUCCESS ? calloc(size + 1, 1) : NULL;
  if (log) nvrtc.nvrtcGetProgramLog(unit, log);
  fail(why, IMPEL_ERROR_COMPILE, "NVRTC %d.%d cannot compile %s for compute capability %d.%d:\n%s",
       cuda_major(nvrtc.version), cuda_minor(nvrtc.version), subject, compute_capability / 10, compute_capability % 10,
       log ? log : "It gave no reason.");
  free(log);
}

static image take_image(nvrtc_program unit) {
  image code = {0};
  if (nvrtc.nvrtcGetCUBINSize(unit, &code.size) == NVRTC_SUCCESS) code.bytes = malloc(code.size);
  if (code.bytes && nvrtc.nvrtcGetCUBIN(unit, code.bytes) == NVRTC_SUCCESS) return code;
  free(code.bytes);
  return (image){0};
}

static image run_nvrtc(const text *source, const option_list *options, const char *subject, int compute_capability,
                       failure *why) {
  image code = {0};
  nvrtc_program unit = NULL;
  if (nvrtc.nvrtcCreateProgram(&unit, source->data, "impel.cu", 0, NULL, NULL) == NVRTC_SUCCESS) {
    const cuda_result result = nvrtc.nvrtcCompileProgram(unit, options->count, options->texts);
    if (result == NVRTC_SUCCESS)
      code = take_image(unit);
    else if (result == NVRTC_ERROR_INVALID_OPTION)
      fail(why, IMPEL_ERROR_COMPILE,
           "NVRTC %d.%d does not know compute capability %d.%d. Set IMPEL_NVRTC to the path of one that does.",
           cuda_major(nvrtc.version), cuda_minor(nvrtc.version), compute_capability / 10, compute_capability % 10);
    else if (result != NVRTC_ERROR_OUT_OF_MEMORY)
      report_refusal(unit, subject, compute_capability, why);
    nvrtc.nvrtcDestroyProgram(&unit);
  }
  if (!code.bytes) fail(why, IMPEL_ERROR_MEMORY, "The host ran out of memory while NVRTC compiled %s.", subject);
  return code;
}

static image find_or_compile(const text *source, const option_list *options, const module *facts,
                             int compute_capability, cache_use use, failure *why) {
  char subject[MODULE_PHRASE_BYTES];
  describe_module(facts, subject);
  const double start = omp_get_wtime();
  image code = use == TRUST_CACHE ? disk_cache_load(source) : (image){0};
  const bool is_cached = code.bytes != NULL;
  if (!is_cached) code = run_nvrtc(source, options, subject, compute_capability, why);
  if (!code.bytes) return code;
  if (!is_cached) disk_cache_store(source, code);
  log_line("%s %s for sm_%d in %.1f ms", is_cached ? "loaded from the cache" : "compiled", subject, compute_capability,
           1e3 * (omp_get_wtime() - start));
  return code;
}

// Line info holds each relative file name behind the working directory.
static void write_working_directory(text *to) {
  char folder[PATH_MAX];
  text_add(to, " in ");
  for (const char *at = getcwd(folder, sizeof folder); at && *at; at++) text_add(to, "%02x", (unsigned char)*at);
}

// The first line makes the source a whole key for the cache.
static void write_heading(text *to, const option_list *options, const module *facts) {
  text_add(to, "// NVRTC %d", nvrtc.version);
  for (int k = 0; k < options->count; k++) text_add(to, " %s", options->texts[k]);
  if (wants_line_info()) write_working_directory(to);
  text_add(to, "\n");
  for (int k = 0; wants_line_info() && k < MAX_KERNELS && facts->file->kernels[k]; k++) {
    char name[KERNEL_NAME_BYTES];
    name_kernel(facts, k, name);
    text_add(to, "#define %s %s\n", facts->file->kernels[k], name);
  }
}

image compile_program(program *kernels, int compute_capability, cache_use use, module *facts, failure *why) {
  char architecture[32];
  snprintf(architecture, sizeof architecture, "-arch=sm_%d", compute_capability);
  const option_list options = options_for(architecture);
  text body = {0}, source = {0};
  image code = {0};
  if (bindings_spell(kernels, &body, facts, why)) {
    write_heading(&source, &options, facts);
    text_add_bytes(&source, body.data, body.length);
    if (source.out_of_memory)
      fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for a kernel's source.");
    else
      code = find_or_compile(&source, &options, facts, compute_capability, use, why);
  }
  text_free(&body);
  text_free(&source);
  return code;
}
