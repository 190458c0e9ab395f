#include "gpu/cuda/nvrtc_search.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

// Looks below a folder, which is absolute.
typedef void *searcher(const char *folder, int major);

static void *open_in(const char *folder, const char *below, int major) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s%slibnvrtc.so.%d", folder, below, major) >= PATH_MAX) return NULL;
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

// The wheels of CUDA 12 have a folder each, and those of a later version share one.
static void *search_packages(const char *packages, int major) {
  char shared[32];
  snprintf(shared, sizeof shared, "/nvidia/cu%d/lib/", major);
  void *library = open_in(packages, shared, major);
  return library ? library : open_in(packages, "/nvidia/cuda_nvrtc/lib/", major);
}

// Python keeps its packages in PREFIX/lib/python3.N/site-packages, or on Debian in dist-packages.
static void *search_prefix(const char *prefix, int major) {
  static const char *const kinds[] = {"site-packages", "dist-packages"};
  char path[PATH_MAX];
  DIR *listing = snprintf(path, sizeof path, "%s/lib", prefix) < PATH_MAX ? opendir(path) : NULL;
  if (!listing) return NULL;
  void *library = NULL;
  for (const struct dirent *entry; !library && (entry = readdir(listing));) {
    if (strncmp(entry->d_name, "python3", strlen("python3")) != 0) continue;
    for (size_t k = 0; !library && k < sizeof kinds / sizeof *kinds; k++)
      if (snprintf(path, sizeof path, "%s/lib/%s/%s", prefix, entry->d_name, kinds[k]) < PATH_MAX)
        library = search_packages(path, major);
  }
  closedir(listing);
  return library;
}

static void *search_beside_programs(const char *folder, int major) {
  char prefix[PATH_MAX];
  return snprintf(prefix, sizeof prefix, "%s/..", folder) < PATH_MAX ? search_prefix(prefix, major) : NULL;
}

// A relative folder is passed over, since it would let the working directory supply code.
static void *search_each(const char *folders, searcher *search, int major) {
  void *library = NULL;
  while (!library && folders && *folders) {
    const size_t length = strcspn(folders, ":");
    char folder[PATH_MAX];
    if (*folders == '/' && snprintf(folder, sizeof folder, "%.*s", (int)length, folders) < PATH_MAX)
      library = search(folder, major);
    folders += length + (folders[length] == ':');
  }
  return library;
}

// The interpreter of an environment that was not activated is a link in that environment's folder.
static void *search_own_environment(int major) {
  const char *program = getauxval(AT_SECURE) ? NULL : (const char *)getauxval(AT_EXECFN);
  const char *slash = program ? strrchr(program, '/') : NULL;
  char folder[PATH_MAX];
  if (!slash || strncmp(slash + 1, "python", strlen("python")) != 0) return NULL;
  snprintf(folder, sizeof folder, "%.*s", (int)(slash - program), program);
  return search_beside_programs(folder, major);
}

static void *search_python(int major) {
  static const struct {
    const char *variable;
    searcher *search;
  } places[] = {{"PYTHONPATH", search_packages},
                {"VIRTUAL_ENV", search_prefix},
                {"CONDA_PREFIX", search_prefix},
                {"PATH", search_beside_programs}};
  void *library = search_own_environment(major);
  for (size_t k = 0; !library && k < sizeof places / sizeof *places; k++)
    library = search_each(secure_getenv(places[k].variable), places[k].search, major);
  return library;
}

void *search_nvrtc(int major) {
  const struct {
    const char *root, *below;
  } places[] = {
      {"", ""}, // wherever the system's loader looks
      {secure_getenv("CUDA_HOME"), "/lib64/"},
      {secure_getenv("CUDA_PATH"), "/lib64/"},
      {secure_getenv("CONDA_PREFIX"), "/lib/"},
      {"/usr/local/cuda", "/lib64/"},
      {"/opt/cuda", "/lib64/"},
  };
  void *library = NULL;
  for (size_t k = 0; !library && k < sizeof places / sizeof *places; k++)
    if (places[k].root) library = open_in(places[k].root, places[k].below, major);
  return library ? library : search_python(major);
}
