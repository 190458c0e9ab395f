// The kernels' source files, which the build puts into the library.
#ifndef IMPEL_GPU_JIT_EMBEDDED_H
#define IMPEL_GPU_JIT_EMBEDDED_H

enum { MAX_EMBEDDED_FILES = 128 };

typedef struct embedded_file {
  const char *path; // below src/
  const char *text;
} embedded_file;

extern const embedded_file embedded_files[];
extern const int embedded_file_count;

// A digest of all these files. Code that was compiled from other ones is of no use.
extern const char embedded_digest[];

#endif
