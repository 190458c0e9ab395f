#include "gpu/jit/compile.h"

#include "core/process/debugging.h"
#include "gpu/jit/bindings.h"
#include "gpu/jit/embedded.h"
#include "gpu/jit/recipe.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_OPTIONS = 9, FIRST_MINIMAL_NVRTC = 12040, FIRST_NVRTC_WITH_CACHE = 12090 };

typedef struct compilation {
  const char *recipe, *subject;
  int compute_capability;
  bool makes_ptx; // NVRTC knows no architecture that serves the GPU
  char target[32];
  int option_count;
  const char *options[MAX_OPTIONS];
} compilation;

static bool choose_options(compilation *job, failure *why) {
  const int architecture = nvrtc_architecture_for(job->compute_capability, why);
  job->makes_ptx = !architecture_serves(architecture, job->compute_capability);
  snprintf(job->target, sizeof job->target, "-arch=%s_%d", job->makes_ptx ? "compute" : "sm", architecture);
  const char *const always[] = {job->target, "-std=c++20", "-default-device", "--fmad=false", "--device-int128", "-w"};
  for (size_t k = 0; k < sizeof always / sizeof *always; k++) job->options[job->option_count++] = always[k];
  // Kernels need neither textures nor the device's runtime, which cost time to read.
  if (nvrtc.version >= FIRST_MINIMAL_NVRTC) job->options[job->option_count++] = "--minimal";
  // NVRTC would start the driver for its own cache. Older versions have neither the cache nor the option.
  if (nvrtc.version >= FIRST_NVRTC_WITH_CACHE) job->options[job->option_count++] = "--no-cache";
  if (wants_line_info()) job->options[job->option_count++] = wants_debug_info() ? "-G" : "-lineinfo";
  return architecture != 0;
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

// The other lines quote generated C++, which says nothing to a user.
static void keep_error_lines(char *log) {
  char *kept = log;
  for (char *rest, *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    if (line[0] == ' ' || (!strstr(line, "error") && !strstr(line, "fatal"))) continue;
    const size_t length = strlen(line);
    if (kept > log) *kept++ = '\n';
    kept = (char *)memmove(kept, line, length) + length;
  }
  if (kept > log) *kept = '\0';
}

// The caller frees it. It is null if memory has run out.
static char *log_of(nvrtc_program unit) {
  size_t size = 0;
  char *log = nvrtc.nvrtcGetProgramLogSize(unit, &size) == NVRTC_SUCCESS ? calloc(size + 1, 1) : NULL;
  if (log) nvrtc.nvrtcGetProgramLog(unit, log);
  return log;
}

// For compute capability 10.0 and later, NVRTC 13.5 runs out of predicate registers in some kernels. It compiles them
// if its assembler optimises less.
static cuda_result compile_with_retry(const compilation *job, nvrtc_program unit) {
  const cuda_result result = nvrtc_compile(unit, job->option_count, job->options);
  char *log = result == NVRTC_SUCCESS || result == NVRTC_ERROR_OUT_OF_MEMORY ? NULL : log_of(unit);
  const bool lacks_registers = log && strstr(log, "Register allocation failed");
  free(log);
  if (!lacks_registers) return result;
  log_line("NVRTC ran out of registers in %s, and tries again with less optimisation", job->subject);
  const char *options[MAX_OPTIONS + 1] = {"-Xptxas=-O1"};
  memcpy(options + 1, job->options, sizeof job->options);
  return nvrtc_compile(unit, job->option_count + 1, options);
}

static void report_refusal(const compilation *job, nvrtc_program unit, failure *why) {
  char *log = log_of(unit);
  if (log) {
    log_line("NVRTC says of %s:\n%s", job->subject, log);
    keep_error_lines(log);
  }
  fail(why, IMPEL_ERROR_COMPILE, "NVRTC %d.%d cannot compile %s for compute capability %d.%d:\n%s",
       cuda_major(nvrtc.version), cuda_minor(nvrtc.version), job->subject, job->compute_capability / 10,
       job->compute_capability % 10, log ? log : "It gave no reason.");
  free(log);
}

static image take_image(const compilation *job, nvrtc_program unit) {
  image code = {0};
  if ((job->makes_ptx ? nvrtc.nvrtcGetPTXSize : nvrtc.nvrtcGetCUBINSize)(unit, &code.size) == NVRTC_SUCCESS)
    code.bytes = malloc(code.size);
  if (code.bytes && (job->makes_ptx ? nvrtc.nvrtcGetPTX : nvrtc.nvrtcGetCUBIN)(unit, code.bytes) == NVRTC_SUCCESS)
    return code;
  free(code.bytes);
  return (image){0};
}

// Returns no bytes, and reports nothing, if the host runs out of memory.
static image run_nvrtc(const compilation *job, failure *why) {
  text source = {0};
  recipe_expand(&source, job->recipe);
  image code = {0};
  nvrtc_program unit = NULL;
  if (!source.out_of_memory &&
      nvrtc.nvrtcCreateProgram(&unit, source.data, "impel.cu", 0, NULL, NULL) == NVRTC_SUCCESS) {
    const cuda_result result = compile_with_retry(job, unit);
    if (result == NVRTC_SUCCESS)
      code = take_image(job, unit);
    else if (result != NVRTC_ERROR_OUT_OF_MEMORY)
      report_refusal(job, unit, why);
    nvrtc.nvrtcDestroyProgram(&unit);
  }
  text_free(&source);
  return code;
}

static image find_or_compile(const compilation *job, const text *key, cache_use use, failure *why) {
  const double start = omp_get_wtime();
  image code = use == TRUST_CACHE ? disk_cache_load(key) : (image){0};
  const bool is_cached = code.bytes != NULL;
  if (!is_cached) code = run_nvrtc(job, why);
  if (!code.bytes) return code;
  if (!is_cached) disk_cache_store(key, code);
  log_line("%s %s for %s in %.1f ms", is_cached ? "loaded from the cache" : "compiled", job->subject,
           strchr(job->target, '=') + 1, 1e3 * (omp_get_wtime() - start));
  return code;
}

// The key is all that the code depends on. Line info holds each relative file name behind the working directory.
static void write_key(text *to, const compilation *job) {
  text_add(to, "NVRTC %d %s", nvrtc.version, embedded_digest);
  for (int k = 0; k < job->option_count; k++) text_add(to, " %s", job->options[k]);
  text_add(to, "\n");
  char folder[PATH_MAX];
  if (wants_line_info())
    text_add(to, "%s\n%s", getcwd(folder, sizeof folder) ? folder : "", job->recipe);
  else
    recipe_key(to, job->recipe);
}

image compile_recipe(const char *recipe, const char *subject, int compute_capability, cache_use use, failure *why) {
  compilation job = {.recipe = recipe, .subject = subject, .compute_capability = compute_capability};
  if (!choose_options(&job, why)) return (image){0};
  text key = {0};
  write_key(&key, &job);
  const image code = key.out_of_memory ? (image){0} : find_or_compile(&job, &key, use, why);
  text_free(&key);
  if (!code.bytes) fail(why, IMPEL_ERROR_MEMORY, "The host ran out of memory while NVRTC compiled %s.", subject);
  return code;
}

image compile_module(const char *recipe, const module *facts, int compute_capability, cache_use use, failure *why) {
  char subject[MODULE_PHRASE_BYTES];
  describe_module(facts, subject);
  if (!wants_line_info()) return compile_recipe(recipe, subject, compute_capability, use, why);

  text renamed = {0};
  for (int k = 0; k < MAX_KERNELS && facts->file->kernels[k]; k++) {
    char name[KERNEL_NAME_BYTES];
    name_kernel(facts, k, name);
    text_add(&renamed, "#define %s %s\n", facts->file->kernels[k], name);
  }
  text_add(&renamed, "%s", recipe);
  image code = {0};
  if (renamed.out_of_memory)
    fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for a kernel's source.");
  else
    code = compile_recipe(renamed.data, subject, compute_capability, use, why);
  text_free(&renamed);
  return code;
}

image compile_program(program *kernels, int compute_capability, cache_use use, module *facts, failure *why) {
  text recipe = {0};
  image code = {0};
  if (bindings_spell(kernels, &recipe, facts, why))
    code = compile_module(recipe.data, facts, compute_capability, use, why);
  text_free(&recipe);
  return code;
}
