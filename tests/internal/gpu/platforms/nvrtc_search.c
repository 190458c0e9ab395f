// With a major version, prints the NVRTC that the search finds for it. With none, compiles before any other call, and
// prints the NVRTC that this loaded and the best place.
#include "gpu/cuda/nvrtc_search.h"
#include "gpu/cuda/nvrtc.h"

#include <impel.h>

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

IMPEL_MAP(int, twice, (int x), { return 2 * x; });

int main(int argc, char **argv) {
  if (argc == 1) {
    IMPEL_CHECK(impel_compile_functions(90));
    return printf("NVRTC %d on %s\n", cuda_major(nvrtc.version), impel_place_name(impel_best())) < 0;
  }
  void *library = search_nvrtc((int)strtol(argv[1], NULL, 10));
  const struct link_map *map = NULL;
  if (library) dlinfo(library, RTLD_DI_LINKMAP, (void *)&map);
  return puts(map ? map->l_name : "none") == EOF;
}
