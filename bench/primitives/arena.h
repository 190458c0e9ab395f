// A back end with all that the benchmark needs there: its place, its workbench and its peers.
#ifndef BENCH_ARENA_H
#define BENCH_ARENA_H

#include "../workbench.h"
#include "cases.h"

#include <impel.h>

enum { MAX_MODULES = 12, MAX_PEERS = MAX_MODULES * MODULE_PEERS };

typedef struct arena {
  int backend;
  impel_place place;
  const workbench *tools;
  const peer_module *modules[MAX_MODULES];
  const peer *peers[MAX_PEERS]; // The first that has an operation gives its expected result.
  int module_count, peer_count;
  int threads;
  double copy_rate; // Bytes read and written in a microsecond, or 0 until it is measured.
} arena;

extern const char *const backend_names[BACKEND_COUNT];

// Loads the modules beside the program and names those that are missing. False if the back end cannot be used.
bool arena_open(arena *self, int backend);

// Limits Impel and all peers to this many threads.
void arena_use_threads(arena *self, int threads);

// The time to move this many bytes, reads and writes together, at the rate of a large copy.
double arena_floor_us(arena *self, double bytes);

double now_us(void);

#endif
