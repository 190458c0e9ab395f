// Searches by bisection, or where the queries are many enough to repay it, through an index.
#include "gpu/engines/engines.h"

#include "gpu/engines/sort/tuning.h"
#include "gpu/kernels/sort/jobs.h"

enum { BUILD_INDEX, SEARCH_INDEXED };
static const kernel_file INDEXED_FILE = {"search_indexed.cu", {"impel_build_index", "impel_search_indexed"}};
static const kernel_file PLAIN_FILE = {"search_plain.cu", {"impel_search_plain"}};

enum { PLAIN_THREADS = 256, MAX_PLAIN_BLOCKS = 1 << 20, LEVEL_ALIGNMENT = 64 };
enum { CHUNK_BYTES = 16, LANES_FOR_A_NODE = 4, MOST_CACHED_BYTES = 48 << 20 };

static int floor_log2(size_t number) { return 63 - __builtin_clzll(number); }

static void begin_search(program *kernels, const kernel_file *file, const search_job *job, int threads) {
  program_begin(kernels, file);
  bind_view(kernels, "Out", job->out);
  bind_view(kernels, "Sorted", job->sorted);
  bind_view(kernels, "Queries", job->queries);
  bind_function(kernels, "Less", job->less);
  bind_constant(kernels, "UPPER", job->upper);
  bind_constant(kernels, "THREADS", threads);
}

static launch_shape shape_for_queries(const search_job *job, int threads, int64_t most_blocks, size_t shared_bytes) {
  const int64_t blocks = divide_up(job->queries->length, threads);
  return (launch_shape){blocks < most_blocks ? blocks : most_blocks, threads, shared_bytes, true};
}

static bool search_plainly(launcher *run, const search_job *job) {
  program kernels;
  begin_search(&kernels, &PLAIN_FILE, job, PLAIN_THREADS);
  const search_parameters parameters = {.sorted_length = job->sorted->length, .query_count = job->queries->length};
  return launcher_load(run, &kernels) &&
         launch(run, &kernels, 0, shape_for_queries(job, PLAIN_THREADS, MAX_PLAIN_BLOCKS, 0), &parameters);
}

// Adds levels of nodes until the rest fits in the top.
static search_parameters plan_index(const search_job *job, int leaf_bits, int node_bits, int most_top_depth) {
  if (job->sorted->length < 1 << most_top_depth) leaf_bits = 0;
  search_parameters index = {
      .sorted_length = job->sorted->length, .query_count = job->queries->length, .leaf_bits = leaf_bits};
  int64_t children = index.level_lengths[0] = (job->sorted->length >> leaf_bits) + 1;
  while (children > 1 << most_top_depth) {
    const int64_t entries = divide_up(children, LEVEL_ALIGNMENT) * LEVEL_ALIGNMENT;
    const int above = ++index.node_levels;
    index.level_starts[above] = index.level_starts[above - 1] + entries;
    index.level_lengths[above] = children = divide_up(children, 1 << node_bits);
  }
  while (1 << index.top_depth < children) index.top_depth++;
  index.level_starts[index.node_levels + 1] = index.level_starts[index.node_levels] + (1 << index.top_depth);
  return index;
}

static bool search_by_index(launcher *run, const search_job *job, const order_limits *limits) {
  const size_t element_bytes = job->sorted->type->size;
  const int node_bits = bit_width(larger(CHUNK_BYTES / (int64_t)element_bytes, 1) * LANES_FOR_A_NODE) - 1;
  const int threads = limits->search_threads;
  const int blocks = element_bytes <= sizeof(uint64_t) ? limits->search_blocks : 2; // wider ones need more registers

  program kernels;
  begin_search(&kernels, &INDEXED_FILE, job, threads);
  bind_constant(&kernels, "RESIDENT_BLOCKS", blocks);
  bind_type(&kernels, "Position",
            type_of_kind(job->sorted->length <= INT32_MAX ? IMPEL_KIND_UINT32 : IMPEL_KIND_INT64));
  bind_constant(&kernels, "LEAF_BITS", limits->leaf_bits);
  bind_constant(&kernels, "NODE_BITS", node_bits);
  if (!launcher_load(run, &kernels)) return false;

  search_parameters index =
      plan_index(job, limits->leaf_bits, node_bits, floor_log2((size_t)limits->top_bytes / element_bytes));
  index.leaves_outgrow_cache = (size_t)job->sorted->length * element_bytes > MOST_CACHED_BYTES;
  const int64_t entries = index.level_starts[index.node_levels + 1];
  index.index = launcher_scratch(run, (size_t)entries * element_bytes);
  const launch_shape building = {.blocks = divide_up(entries, threads), .threads = threads};
  const launch_shape searching =
      shape_for_queries(job, threads, (int64_t)run->gpu->multiprocessors * blocks, element_bytes << index.top_depth);
  return index.index && launch(run, &kernels, BUILD_INDEX, building, &index) &&
         launch(run, &kernels, SEARCH_INDEXED, searching, &index);
}

bool gpu_search(struct work *work, const search_job *job) {
  launcher run;
  if (!launcher_begin(&run, work)) return false;
  const order_limits *limits = order_limits_of(run.gpu);
  const int64_t leaves = job->sorted->length >> limits->leaf_bits, queries = job->queries->length;
  const bool index_pays = leaves > 0 && queries >= leaves && queries >= limits->least_indexed_queries &&
                          job->sorted->type->size <= (size_t)limits->widest_indexed_bytes;
  return launcher_end(&run, index_pays ? search_by_index(&run, job, limits) : search_plainly(&run, job));
}
