// The workbench for host memory. What runs just before a timed call stays on one thread, to favour no thread pool.
#include "../workbench.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_PARALLEL = 1 << 17 };

static void generate(void *array, const recipe *how) {
#pragma omp parallel for if (how->length >= SHORTEST_PARALLEL)
  for (int64_t i = 0; i < how->length; i++) write_element(array, how, i);
}

static void copy(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }

static void copy_at_full_speed(void *to, const void *from, size_t bytes) {
#pragma omp parallel
  {
    const size_t thread = (size_t)omp_get_thread_num(), threads = (size_t)omp_get_num_threads();
    const size_t begin = bytes * thread / threads, end = bytes * (thread + 1) / threads;
    memcpy((char *)to + begin, (const char *)from + begin, end - begin);
  }
}

static void poison(void *array, size_t bytes) { memset(array, POISON_BYTE, bytes); }

static int64_t first_difference(const comparison *what) {
  if (memcmp(what->seen, what->expected, (size_t)what->length * element_size(what->type)) == 0) return what->length;
  int64_t i = 0;
  while (i < what->length && agrees_at(what, i)) i++;
  return i;
}

static const char *latest_trouble;

static void reset_peak(void) {
  FILE *file = fopen("/proc/self/clear_refs", "w");
  if (file != NULL) fputs("5", file); // The kernel's code for resetting the peak resident size.
  if (file == NULL || fclose(file) != 0) latest_trouble = "cannot write /proc/self/clear_refs";
}

static int64_t peak_bytes(void) {
  static const char label[] = "VmHWM:";
  int64_t kibibytes = 0;
  FILE *file = fopen("/proc/self/status", "r");
  if (file == NULL) {
    latest_trouble = "cannot read /proc/self/status";
    return 0;
  }
  for (char line[256]; fgets(line, sizeof line, file) != NULL;)
    if (strncmp(line, label, strlen(label)) == 0) kibibytes = strtoll(line + strlen(label), NULL, 10);
  fclose(file);
  return kibibytes * 1024;
}

static const char *trouble(void) {
  const char *text = latest_trouble;
  latest_trouble = NULL;
  return text;
}

const workbench host_workbench = {PEER_INTERFACE, generate,   copy,   copy_at_full_speed, poison, first_difference,
                                  reset_peak,     peak_bytes, trouble};
