// The rows in Impel. Each is one source for the CPU and a GPU, except where it says otherwise.
#include "problem.h"

#include <impel.h>

#include <math.h>

static impel_range square(const float *data, const problem *job) {
  return impel_shaped(impel_wrap(float, (float *)data, (size_t)job->length), job->side, job->side);
}

static void column_sums(problem *job) {
  IMPEL_CHECK(impel_reduce(impel_wrap(float, job->out, (size_t)job->side), square(job->in, job), .axis = 0));
}

static void row_sums(problem *job) {
  const impel_range rows = impel_shaped(square(job->in, job), job->length / ROW_LENGTH, ROW_LENGTH);
  IMPEL_CHECK(impel_reduce(impel_wrap(float, job->out, impel_extent(rows, 0)), rows, .axis = 1));
}

static void column_scan(problem *job) {
  IMPEL_CHECK(impel_inclusive_scan(square(job->out, job), square(job->in, job), .axis = 0));
}

static void transpose(problem *job) {
  IMPEL_CHECK(impel_copy(square(job->out, job), impel_transposed(square(job->in, job))));
}

static void jacobi(problem *job) {
  const int w = (int)job->side;
  const float *old = job->in;
  for (int sweep = 0; sweep < SWEEPS; sweep++) {
    float *new = sweep % 2 ? job->out : job->spare, change = 0;
    IMPEL_CHECK(impel_for_2d(r, 1, w - 1, c, 1, w - 1, (old, new, w), impel_max_of(change), {
      const int64_t at = r * w + c;
      const float mean = (old[at - 1] + old[at + 1] + old[at - w] + old[at + w]) / 4;
      change = fmaxf(change, fabsf(mean - old[at]));
      new[at] = mean;
    }));
    job->residual = change;
    old = new;
  }
}

static void stencil(problem *job) {
  const int64_t n = job->side;
  const impel_range u = impel_shaped(impel_wrap(float, job->in, (size_t)job->length), n, n, n);
  const impel_range v = impel_shaped(impel_wrap(float, job->out, (size_t)job->length), n, n, n);
  IMPEL_CHECK(
      impel_for_3d(p, 1, n - 1, r, 1, n - 1, c, 1, n - 1, (impel_grid_in(float, u), impel_grid_inout(float, v)), {
        impel_cell(v, p, r, c) =
            0.4F * impel_cell(u, p, r, c) +
            0.1F * (impel_cell(u, p, r, c - 1) + impel_cell(u, p, r, c + 1) + impel_cell(u, p, r - 1, c) +
                    impel_cell(u, p, r + 1, c) + impel_cell(u, p - 1, r, c) + impel_cell(u, p + 1, r, c));
      }));
}

static void stencil_by_pointers(problem *job) {
  const int n = (int)job->side, plane = n * n;
  const float *u = job->in;
  float *v = job->out;
  IMPEL_CHECK(impel_for_3d(p, 1, n - 1, r, 1, n - 1, c, 1, n - 1, (u, v, n, plane), {
    const int64_t at = p * plane + r * n + c;
    v[at] = 0.4F * u[at] + 0.1F * (u[at - 1] + u[at + 1] + u[at - n] + u[at + n] + u[at - plane] + u[at + plane]);
  }));
}

static void nbody(problem *job) {
  const int n = (int)job->length;
  const float *x = job->in, *y = x + n, *z = y + n, *mass = z + n;
  float *pull = job->out;
  IMPEL_CHECK(impel_for(i, n, (n, x, y, z, mass, pull), impel_fast_math, {
    const float xi = x[i], yi = y[i], zi = z[i];
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
      const float dx = x[j] - xi, dy = y[j] - yi, dz = z[j] - zi;
      const float inverse = impel_rsqrtf(SOFTENING + dx * dx + dy * dy + dz * dz);
      const float weight = mass[j] * inverse * inverse * inverse;
      ax += dx * weight;
      ay += dy * weight;
      az += dz * weight;
    }
    pull[i] = ax;
    pull[n + i] = ay;
    pull[2 * n + i] = az;
  }));
}

static void search(problem *job) {
  const size_t n = (size_t)job->length;
  const int32_t *starts = job->starts, *targets = job->targets;
  int32_t *depth = (int32_t *)job->out, *queue = (int32_t *)job->spare;
  const impel_range order = impel_wrap(int32_t, queue, n), offsets = impel_wrap(int32_t, starts, n + 1);
  const impel_range degrees = impel_map(impel_minus, impel_slice(offsets, 1, n + 1), impel_slice(offsets, 0, n));
  IMPEL_CHECK(impel_for(v, n, (depth, queue), {
    depth[v] = v == 0 ? 0 : -1;
    if (v == 0) queue[0] = 0;
  }));
  int32_t level = 1;
  for (size_t first = 0, count = 1; first < count; level++) {
    const impel_range lengths = impel_permute(degrees, impel_slice(order, first, count));
    const int32_t *frontier = queue + first;
    first = count;
    IMPEL_CHECK(
        impel_for_ragged(i, k, lengths, (frontier, starts, targets, depth, level, impel_appends(queue, n, count)), {
          const int32_t next = targets[starts[frontier[i]] + k];
          if (depth[next] < 0 && impel_atomic_exchange(&depth[next], level) < 0) impel_push(queue, next);
        }));
  }
}

// A GPU reduces the rows as segments. On the CPU a loop over each row is faster.
static void pagerank(problem *job) {
  const size_t n = (size_t)job->length;
  const int32_t *starts = job->starts, *targets = job->targets;
  float *sum = job->out, *share = job->spare;
  const impel_range sums = impel_wrap(float, sum, n), offsets = impel_wrap(int32_t, starts, n + 1);
  const impel_range flows =
      impel_permute(impel_wrap(float, share, n), impel_wrap(int32_t, targets, n * EDGES_FOR_A_VERTEX));
  for (int step = 0; step < RANK_STEPS; step++) {
    IMPEL_CHECK(impel_for(v, n, (sum, share, starts, step), {
      const int32_t degree = starts[v + 1] - starts[v];
      share[v] = (step == 0 ? 1 : 1 - DAMPING + DAMPING * sum[v]) / (float)(degree > 0 ? degree : 1);
    }));
    if (impel_place_of(sums).kind == IMPEL_PLACE_DEVICE) {
      IMPEL_CHECK(impel_reduce(sums, flows, .segments = offsets));
      continue;
    }
    IMPEL_CHECK(impel_for(v, n, (sum, share, starts, targets), {
      float total = 0;
      for (int32_t e = starts[v]; e < starts[v + 1]; e++) total += share[targets[e]];
      sum[v] = total;
    }));
  }
}

// Each iteration rolls its window over a stretch of the bases.
static void kmers(problem *job) {
  const int64_t count = job->length - MER + 1, stretch = 4096, mer = MER;
  const uint8_t *bases = (const uint8_t *)job->in;
  uint64_t *canonical = (uint64_t *)job->out;
  IMPEL_CHECK(impel_for(part, (count - 1) / stretch + 1, (bases, canonical, count, stretch, mer), {
    const int64_t first = part * stretch, end = first + stretch < count ? first + stretch : count;
    uint64_t forward = 0, reverse = 0;
    for (int64_t i = first - mer + 1; i < end; i++) {
      const uint64_t base = bases[i + mer - 1] & 3;
      forward = (forward << 2 | base) & (UINT64_MAX >> (64 - 2 * mer));
      reverse = reverse >> 2 | (3 - base) << (2 * mer - 2);
      if (i >= first) canonical[i] = forward < reverse ? forward : reverse;
    }
  }));
}

const contender impel_contenders[] = {
    {"column_sums", "Impel", column_sums},
    {"row_sums_16", "Impel", row_sums},
    {"column_scan", "Impel", column_scan},
    {"transpose", "Impel", transpose},
    {"jacobi", "Impel", jacobi},
    {"stencil_3d", "Impel", stencil},
    {"stencil_3d_pointers", "Impel", stencil_by_pointers},
    {"nbody", "Impel", nbody},
    {"bfs", "Impel", search},
    {"pagerank", "Impel", pagerank},
    {"kmers", "Impel", kmers},
    {0},
};
