// graph MATRIX.mtx: searches a graph breadth first from vertex 1, and ranks its vertices by PageRank.
// Each entry of the matrix is an edge from its row to its column.
#define _POSIX_C_SOURCE 200809L
#include "matrix_market.h"

#include <math.h>

// Compressed rows: the edges of vertex v lead to targets[starts[v]] and on.
typedef struct graph {
  size_t vertices;
  impel_range starts, targets, degrees;
} graph;

static graph graph_of(impel_range from, impel_range to, size_t vertices, impel_place place) {
  const impel_range sources = impel_clone(place, from), starts = impel_alloc(place, int64_t, vertices + 1);
  const impel_range targets = impel_clone(place, to);
  IMPEL_CHECK(impel_sort(sources, .values = targets));
  IMPEL_CHECK(impel_lower_bound(starts, sources, impel_iota(vertices + 1)));
  impel_free(sources);
  return (graph){vertices, starts, targets,
                 impel_map(impel_minus, impel_slice(starts, 1, vertices + 1), impel_slice(starts, 0, vertices))};
}

// The queue holds the levels one behind the other. Each level is one loop over all the edges that leave it.
static void search(const graph *g) {
  const impel_range order = impel_alloc_like(g->targets, g->vertices), marks = impel_alloc_like(order, g->vertices);
  IMPEL_CHECK(impel_fill(marks, 0));
  IMPEL_CHECK(impel_set(marks, 0, 1));
  IMPEL_CHECK(impel_set(order, 0, 0));
  const int64_t *starts = impel_address(g->starts);
  const int32_t *targets = impel_address(g->targets);
  int32_t *queue = impel_address(order), *seen = impel_address(marks);
  for (size_t level = 0, first = 0, count = 1; first < count; level++) {
    printf("level %zu: %zu\n", level, count - first);
    const impel_range degrees = impel_permute(g->degrees, impel_slice(order, first, count));
    const int32_t *frontier = queue + first;
    first = count;
    IMPEL_CHECK(
        impel_for_ragged(i, k, degrees, (frontier, starts, targets, seen, impel_appends(queue, g->vertices, count)), {
          const int32_t next = targets[starts[frontier[i]] + k];
          if (!seen[next] && !impel_atomic_exchange(&seen[next], 1)) impel_push(queue, next);
        }));
  }
  impel_free(order, marks);
}

// A vertex with no edges shares its rank among all.
static void rank_vertices(const graph *out, const graph *in, impel_range ranks) {
  const size_t n = out->vertices;
  const impel_range shares = impel_alloc_like(ranks, n), sums = impel_alloc_like(ranks, n);
  IMPEL_CHECK(impel_fill(ranks, 1 / (double)n));
  const int64_t *starts = impel_address(out->starts);
  double *rank = impel_address(ranks), *share = impel_address(shares), *sum = impel_address(sums);
  for (double change = 1; change > 1e-10;) {
    double stranded = 0;
    IMPEL_CHECK(impel_for(v, n, (rank, share, starts), impel_sum_of(stranded), {
      const int64_t degree = starts[v + 1] - starts[v];
      share[v] = degree > 0 ? rank[v] / (double)degree : 0;
      if (degree == 0) stranded += rank[v];
    }));
    IMPEL_CHECK(impel_reduce(sums, impel_permute(shares, in->targets), .segments = in->starts));
    const double base = (0.15 + 0.85 * stranded) / (double)n;
    change = 0;
    IMPEL_CHECK(impel_for(v, n, (rank, sum, base), impel_sum_of(change), {
      const double next = base + 0.85 * sum[v];
      change += fabs(next - rank[v]);
      rank[v] = next;
    }));
  }
  impel_free(shares, sums);
}

int main(int argc, char **argv) {
  if (argc != 2) quit("Usage: graph MATRIX.mtx");
  const matrix a = read_matrix(argv[1]);
  if (a.rows != a.columns) quit("%s is not square, so it is no graph.", argv[1]);
  const impel_place place = impel_best();
  const impel_range rows = impel_field(a.entries, row), columns = impel_field(a.entries, column);
  const graph out = graph_of(rows, columns, a.rows, place), in = graph_of(columns, rows, a.rows, place);
  const impel_range ranks = impel_alloc(place, double, a.rows),
                    names = impel_clone(place, impel_sequence(1, 1, a.rows));

  const double start = seconds_now();
  search(&out);
  rank_vertices(&out, &in, ranks);
  fprintf(stderr, "%.6f s on %s\n", seconds_now() - start, impel_place_name(place));

  IMPEL_CHECK(impel_sort(ranks, .values = names, .descending = true));
  for (size_t k = 0; k < 5 && k < a.rows; k++) {
    int64_t name;
    double rank;
    IMPEL_CHECK(impel_get(&name, names, k));
    IMPEL_CHECK(impel_get(&rank, ranks, k));
    printf("vertex %lld: %.8f\n", (long long)name, rank);
  }
  impel_free(a.entries, out.starts, out.targets, in.starts, in.targets, ranks, names);
  return 0;
}
