// The rows as hand-written OpenMP loops.
#include "problem.h"

#include <math.h>
#include <omp.h>
#include <string.h>

static void copy_bytes(problem *job) {
#pragma omp parallel
  {
    const int64_t first = job->length * omp_get_thread_num() / omp_get_num_threads();
    const int64_t end = job->length * (omp_get_thread_num() + 1) / omp_get_num_threads();
    memcpy((char *)job->out + first, (const char *)job->in + first, (size_t)(end - first));
  }
}

static void column_sums(problem *job) {
  const int64_t n = job->side;
  const float *in = job->in;
  float *sums = memset(job->out, 0, (size_t)n * sizeof *sums);
#pragma omp parallel for reduction(+ : sums[:n])
  for (int64_t r = 0; r < n; r++) {
#pragma omp simd
    for (int64_t c = 0; c < n; c++) sums[c] += in[r * n + c];
  }
}

static void row_sums(problem *job) {
  const float *in = job->in;
  float *out = job->out;
#pragma omp parallel for
  for (int64_t r = 0; r < job->length / ROW_LENGTH; r++) {
    float sum = 0;
    for (int c = 0; c < ROW_LENGTH; c++) sum += in[r * ROW_LENGTH + c];
    out[r] = sum;
  }
}

static void column_scan(problem *job) {
  const int64_t n = job->side;
  const float *in = job->in;
  float *out = job->out;
#pragma omp parallel
  {
    const int64_t first = n * omp_get_thread_num() / omp_get_num_threads();
    const int64_t end = n * (omp_get_thread_num() + 1) / omp_get_num_threads();
    for (int64_t c = first; c < end; c++) out[c] = in[c];
    for (int64_t r = 1; r < n; r++) {
#pragma omp simd
      for (int64_t c = first; c < end; c++) out[r * n + c] = out[(r - 1) * n + c] + in[r * n + c];
    }
  }
}

static inline void transpose_by(const problem *job, int64_t tile) {
  const int64_t n = job->side;
  const float *restrict in = job->in;
  float *restrict out = job->out;
#pragma omp parallel for collapse(2)
  for (int64_t top = 0; top < n; top += tile)
    for (int64_t left = 0; left < n; left += tile)
      for (int64_t r = top; r < top + tile && r < n; r++)
        for (int64_t c = left; c < left + tile && c < n; c++) out[r * n + c] = in[c * n + r];
}

static void transpose_by_8(problem *job) { transpose_by(job, 8); }
static void transpose_by_32(problem *job) { transpose_by(job, 32); }

static void jacobi(problem *job) {
  const int64_t w = job->side;
  const float *old = job->in;
  for (int sweep = 0; sweep < SWEEPS; sweep++) {
    float *new = sweep % 2 ? job->out : job->spare, change = 0;
#pragma omp parallel for reduction(max : change)
    for (int64_t r = 1; r < w - 1; r++) {
#pragma omp simd reduction(max : change)
      for (int64_t at = r * w + 1; at < r * w + w - 1; at++) {
        const float mean = (old[at - 1] + old[at + 1] + old[at - w] + old[at + w]) / 4, moved = fabsf(mean - old[at]);
        change = moved > change ? moved : change;
        new[at] = mean;
      }
    }
    job->residual = change;
    old = new;
  }
}

static void stencil(problem *job) {
  const int64_t n = job->side, plane = n * n;
  const float *u = job->in;
  float *v = job->out;
#pragma omp parallel for collapse(2)
  for (int64_t p = 1; p < n - 1; p++)
    for (int64_t r = 1; r < n - 1; r++) {
#pragma omp simd
      for (int64_t at = p * plane + r * n + 1; at < p * plane + r * n + n - 1; at++)
        v[at] = 0.4F * u[at] + 0.1F * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + u[at - plane] + u[at + plane]);
    }
}

static void nbody(problem *job) {
  const int64_t n = job->length;
  const float *x = job->in, *y = x + n, *z = y + n, *mass = z + n;
#pragma omp parallel for
  for (int64_t i = 0; i < n; i++) {
    float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
    for (int64_t j = 0; j < n; j++) {
      const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + SOFTENING);
      const float weight = mass[j] * inverse * inverse * inverse;
      ax += dx * weight;
      ay += dy * weight;
      az += dz * weight;
    }
    job->out[i] = ax;
    job->out[n + i] = ay;
    job->out[2 * n + i] = az;
  }
}

static void append(int32_t *queue, int64_t *count, const int32_t *found, int found_count) {
  memcpy(queue + __atomic_fetch_add(count, found_count, __ATOMIC_RELAXED), found, (size_t)found_count * sizeof *found);
}

static void search(problem *job) {
  enum { GATHERED = 1024 };
  const int32_t *starts = job->starts, *targets = job->targets;
  int32_t *depth = (int32_t *)job->out, *queue = (int32_t *)job->spare;
#pragma omp parallel for
  for (int64_t v = 0; v < job->length; v++) depth[v] = -1;
  depth[0] = queue[0] = 0;
  int64_t first = 0, count = 1;
  for (int32_t level = 1; first < count; level++) {
    const int64_t end = count;
#pragma omp parallel
    {
      int32_t found[GATHERED];
      int found_count = 0;
#pragma omp for schedule(dynamic, 64) nowait
      for (int64_t i = first; i < end; i++)
        for (int32_t e = starts[queue[i]], last = starts[queue[i] + 1]; e < last; e++) {
          const int32_t next = targets[e];
          if (depth[next] >= 0 || __atomic_exchange_n(&depth[next], level, __ATOMIC_RELAXED) >= 0) continue;
          found[found_count++] = next;
          if (found_count == GATHERED) append(queue, &count, found, found_count), found_count = 0;
        }
      append(queue, &count, found, found_count);
    }
    first = end;
  }
}

static void pagerank(problem *job) {
  const int32_t *starts = job->starts, *targets = job->targets;
  float *sum = job->out, *share = job->spare;
  for (int step = 0; step < RANK_STEPS; step++) {
#pragma omp parallel for simd
    for (int64_t v = 0; v < job->length; v++) {
      const int32_t degree = starts[v + 1] - starts[v];
      share[v] = (step == 0 ? 1 : 1 - DAMPING + DAMPING * sum[v]) / (float)(degree > 0 ? degree : 1);
    }
#pragma omp parallel for schedule(dynamic, 512)
    for (int64_t v = 0; v < job->length; v++) {
      float total = 0;
      for (int32_t e = starts[v]; e < starts[v + 1]; e++) total += share[targets[e]];
      sum[v] = total;
    }
  }
}

static void kmers(problem *job) {
  const int64_t count = job->length - MER + 1;
  const uint8_t *bases = (const uint8_t *)job->in;
  uint64_t *canonical = (uint64_t *)job->out;
#pragma omp parallel
  {
    const int64_t first = count * omp_get_thread_num() / omp_get_num_threads();
    const int64_t end = count * (omp_get_thread_num() + 1) / omp_get_num_threads();
    uint64_t forward = 0, reverse = 0;
    for (int64_t i = first - MER + 1; i < end; i++) {
      const uint64_t base = bases[i + MER - 1] & 3;
      forward = (forward << 2 | base) & (UINT64_MAX >> (64 - 2 * MER));
      reverse = reverse >> 2 | (3 - base) << (2 * MER - 2);
      if (i >= first) canonical[i] = forward < reverse ? forward : reverse;
    }
  }
}

const contender openmp_contenders[] = {
    {"floor", "memcpy", copy_bytes},
    {"column_sums", "OpenMP", column_sums},
    {"row_sums_16", "OpenMP", row_sums},
    {"column_scan", "OpenMP", column_scan},
    {"transpose", "OpenMP 8x8", transpose_by_8},
    {"transpose", "OpenMP 32x32", transpose_by_32},
    {"jacobi", "OpenMP", jacobi},
    {"stencil_3d", "OpenMP", stencil},
    {"stencil_3d_pointers", "OpenMP", stencil},
    {"nbody", "OpenMP", nbody},
    {"bfs", "OpenMP", search},
    {"pagerank", "OpenMP", pagerank},
    {"kmers", "OpenMP", kmers},
    {0},
};
