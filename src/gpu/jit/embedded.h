// The kernels' source files, which the build puts into the library.
#ifndef IMPEL_GPU_JIT_EMBEDDED_H
#define IMPEL_GPU_JIT_EMBEDDED_H

#include "core/text.h"

enum { MAX_EMBEDDED_FILES = 128 };

typedef struct embedded_file {
  const char *path; // below src/
  const char *text;
} embedded_file;

extern const embedded_file embedded_files[];
extern const int embedded_file_count;

// A text for NVRTC in the making. It starts as {0}.
typedef struct source_text {
  text text;
  bool has_file[MAX_EMBEDDED_FILES];
} source_text;

// Adds a file unless the text has it, with each `#include "name"` replaced in the same way.
// A name is relative to the including file, to src/gpu/kernels or to src.
void source_include(source_text *to, const char *name);

#endif
