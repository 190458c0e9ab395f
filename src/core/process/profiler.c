#include "core/process/profiler.h"

bool profiler_listens;

#ifdef IMPEL_HAS_NVTX

#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static nvtxDomainHandle_t domain;

// NVTX finds its tool by this variable, so without it a call need not build its label.
__attribute__((constructor)) static void look_for_profiler(void) {
  profiler_listens = getenv("NVTX_INJECTION64_PATH") != NULL;
}

static void create_domain(void) { domain = nvtxDomainCreateA("Impel"); }

void profiler_begin(const char *name, const impel_site *site) {
  enum { LABEL_BYTES = 256 };
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_domain);
  char label[LABEL_BYTES];
  const bool has_site = site && site->file;
  if (has_site) snprintf(label, sizeof label, "%s (%s:%d)", name, site->file, site->line);
  nvtxDomainRangePushEx(domain, &(nvtxEventAttributes_t){.version = NVTX_VERSION,
                                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                         .message.ascii = has_site ? label : name});
}

void profiler_end(void) { nvtxDomainRangePop(domain); }

#else

void profiler_begin(const char *name, const impel_site *site) { (void)name, (void)site; }
void profiler_end(void) {}

#endif
