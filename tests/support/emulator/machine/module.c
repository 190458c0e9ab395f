#include "machine/module.h"

#include "device/calls.h"
#include "machine/memory.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SHARED_GAP_BYTES = 64 };

static module *loading, *loaded;

int emulated_declare_architecture(int compute_capability, const void *image_begin, const void *image_end) {
  loading->image_begin = image_begin;
  loading->image_end = image_end;
  return loading->compute_capability = compute_capability;
}

int emulated_declare_kernel(const char *name, void (*run)(void **arguments), const unsigned long *parameter_bytes,
                            int most_threads) {
  if (loading->kernel_count == MOST_KERNELS) give_up("a module has more than %d kernels.", MOST_KERNELS);
  loading->kernels[loading->kernel_count] = (kernel){.name = name,
                                                     .run = run,
                                                     .parameter_bytes = parameter_bytes,
                                                     .most_threads = most_threads,
                                                     .most_dynamic_shared = -1,
                                                     .module = loading};
  return loading->kernel_count++;
}

void *emulated_declare_shared(unsigned long bytes, unsigned long alignment) {
  // An odd multiple of its alignment, so that code which counts on more is caught.
  const size_t offset = ((loading->shared_space + alignment - 1) / alignment | 1) * alignment;
  loading->shared_space = offset + bytes + SHARED_GAP_BYTES;
  loading->shared_bytes += bytes;
  if (loading->shared_space > STATIC_SHARED_SPACE || loading->variable_count == MOST_SHARED_VARIABLES)
    give_up("a module has %d __shared__ variables of %zu bytes.", loading->variable_count, loading->shared_bytes);
  loading->variable_bytes[++loading->variable_count] = bytes;
  memset(loading->variable_at + offset, loading->variable_count, bytes);
  return loading->shared + offset;
}

// The driver is not told an image's size. As with a real CUBIN, the table of sections comes last.
static size_t image_bytes(const void *image) {
  if (memcmp(image, ELFMAG, SELFMAG) != 0) return 0;
  Elf64_Ehdr header;
  memcpy(&header, image, sizeof header);
  return header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
}

static void *open_library(const void *image, size_t bytes) {
  char *path = new_string("%s/impel-module-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
  const int file = mkstemp(path);
  if (file < 0 || write(file, image, bytes) != (ssize_t)bytes || close(file) != 0) give_up("cannot write %s.", path);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!setting("IMPEL_EMULATOR_DEBUG", false)) unlink(path);
  free(path);
  return library;
}

module *module_load(const void *image) {
  const size_t bytes = image_bytes(image);
  if (bytes == 0) return NULL;
  module *fresh = loading = resize_array(NULL, 1, sizeof *fresh);
  *fresh = (module){
      .next = loaded, .shared = map_memory(STATIC_SHARED_SPACE), .variable_at = map_memory(STATIC_SHARED_SPACE)};
  memory_lock();
  loaded = fresh;
  memory_unlock();
  fresh->library = open_library(image, bytes);
  loading = NULL;
  if (fresh->library) return fresh;
  module_unload(fresh);
  return NULL;
}

void module_unload(module *done) {
  module **link = &loaded;
  while (*link != done) link = &(*link)->next;
  memory_lock();
  *link = done->next;
  memory_unlock();
  if (done->library) dlclose(done->library);
  munmap(done->shared, STATIC_SHARED_SPACE);
  munmap(done->variable_at, STATIC_SHARED_SPACE);
  free(done);
}

const module *module_at(const void *address) {
  const module *code = loaded;
  while (code && ((const char *)address < code->image_begin || (const char *)address >= code->image_end))
    code = code->next;
  return code;
}

int kernel_static_shared(const kernel *code) {
  return code->module->kernel_count == 1 ? (int)code->module->shared_bytes : 0;
}
