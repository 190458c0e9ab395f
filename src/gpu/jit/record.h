// A record is a text file that lists the programs of a run, for impel-bundle. docs/startup.md gives its format.
#ifndef IMPEL_GPU_JIT_RECORD_H
#define IMPEL_GPU_JIT_RECORD_H

#include "core/text.h"

#include <sys/types.h>

enum { MAX_RECORDED_CAPABILITIES = 64, RECORDED_RELEASE_BYTES = 32 };

typedef struct recorded_program {
  struct recorded_program *next;
  char release[RECORDED_RELEASE_BYTES];
  const char *path; // with `line`, where it was read; null if this process made it
  int line;
  int capability_count;
  int capabilities[MAX_RECORDED_CAPABILITIES]; // of the GPUs that need it
  const char *key;                             // of its recipe
} recorded_program;

// Starts as {0}.
typedef struct record {
  recorded_program *first, *last;
  void *tree; // of the same programs, by release and key
} record;

// A file that this process appends to, and what it has read of it so far. It starts as {path}.
typedef struct record_file {
  const char *path;
  record contents;
  off_t bytes;
  int lines;
} record_file;

// Notes that GPUs of a compute capability need a program of this release.
bool record_add(record *to, const char *key, int compute_capability, failure *why);

// Adds a file's programs. They point to `path`.
bool record_read(record *to, const char *path, failure *why);

// Appends what a file lacks of `found`, and makes the file if there is none. Processes may do so at the same time.
bool record_append(record_file *to, const record *found, failure *why);

void record_free(record *done);

#endif
