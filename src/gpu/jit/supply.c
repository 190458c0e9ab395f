#include "gpu/jit/supply.h"

#include "core/process/debugging.h"
#include "gpu/jit/compile.h"
#include "gpu/jit/recipe.h"

#include <omp.h>
#include <stdlib.h>

static bool nvrtc_covers(int compute_capability, failure *why) {
  return nvrtc_suits_driver(why) &&
         (compute_capability == ANY_COMPUTE_CAPABILITY || nvrtc_architecture_for(compute_capability, why) != 0);
}

bool supply_covers(int compute_capability, failure *why) {
  failure lack;
  lack.status = IMPEL_OK;
  if (bundles_serve(compute_capability) || nvrtc_covers(compute_capability, &lack)) return true;
  bundles_explain(compute_capability, &lack);
  return fail(why, lack.status, "%s", lack.message);
}

// Code can be whole and still no use to this driver.
static bool is_refusal(cuda_result result) {
  return result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_NO_BINARY_FOR_GPU;
}

// A bundle's kernels have no line info, so a run that wants it compiles its own. `*code` may stay null.
static bool find_in_bundles(const char *recipe, int compute_capability, const void **code, failure *why) {
  if (wants_line_info() || !bundles_serve(compute_capability)) return true;
  text key = {0};
  recipe_key(&key, recipe);
  const bool ok = !key.out_of_memory;
  if (ok) *code = bundles_find(&key, compute_capability);
  text_free(&key);
  return ok || fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for a kernel's source.");
}

static bool check_nvrtc(const module *facts, int compute_capability, bool was_refused, failure *why) {
  failure lack;
  lack.status = IMPEL_OK;
  if (nvrtc_covers(compute_capability, &lack)) return true;
  char subject[MODULE_PHRASE_BYTES];
  describe_module(facts, subject);
  const char *remedy = wants_line_info() ? "Bundles have no line info, so unset IMPEL_LINE_INFO and IMPEL_DEBUG."
                       : was_refused
                           ? "The driver refuses its code. Build it with an older NVRTC."
                           : "Record a run that makes this call with IMPEL_RECORD, and build the bundle again.";
  bundles_explain(compute_capability, &lack);
  return fail(why, IMPEL_ERROR_COMPILE, "The bundle cannot supply the kernel %s for compute capability %d.%d. %s %s",
              subject, compute_capability / 10, compute_capability % 10, remedy, lack.message);
}

static cuda_module compile_and_load(const char *recipe, const module *facts, int compute_capability, cache_use use,
                                    failure *why) {
  const image code = compile_module(recipe, facts, compute_capability, use, why);
  if (!code.bytes) return NULL;
  cuda_module loaded = NULL;
  const cuda_result result = driver.cuModuleLoadData(&loaded, code.bytes);
  free(code.bytes);
  if (is_refusal(result) && use == TRUST_CACHE)
    return compile_and_load(recipe, facts, compute_capability, RENEW_CACHE, why);
  return driver_check(result, "load a kernel", why) ? loaded : NULL;
}

cuda_module supply_module(const char *recipe, const module *facts, int compute_capability, failure *why) {
  const double start = omp_get_wtime();
  const void *code = NULL;
  if (!find_in_bundles(recipe, compute_capability, &code, why)) return NULL;
  if (code) {
    cuda_module loaded = NULL;
    const cuda_result result = driver.cuModuleLoadData(&loaded, code);
    if (result == CUDA_SUCCESS)
      log_line("loaded %s from a bundle in %.1f ms", facts->file->path, 1e3 * (omp_get_wtime() - start));
    if (!is_refusal(result)) return driver_check(result, "load a kernel", why) ? loaded : NULL;
  }
  if (!check_nvrtc(facts, compute_capability, code != NULL, why)) return NULL;
  return compile_and_load(recipe, facts, compute_capability, TRUST_CACHE, why);
}

void supply_describe(text *to) {
  failure why = {.status = IMPEL_OK};
  if (nvrtc_load(&why))
    text_add(to, "NVRTC: %d.%d, %s\n", cuda_major(nvrtc.version), cuda_minor(nvrtc.version), nvrtc.path);
  else
    text_add(to, "NVRTC: none. %s\n", why.message);
  bundles_describe(to);
  disk_cache_describe(to);
}
