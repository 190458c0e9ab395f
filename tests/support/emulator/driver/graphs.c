#include "driver/graphs.h"

#include <stdlib.h>

enum { MOST_JOINED = 8, MOST_USER_OBJECTS = 16, CAPTURE_STATUS_INVALIDATED = 2 };

struct CUuserObject_st {
  void *subject;
  void (*destroy)(void *);
};

struct CUgraph_st {
  uint64_t id;
  step_list steps;
  bool is_spoiled;
  int references; // itself and its instances
  int joined_count, object_count;
  queue *joined[MOST_JOINED];
  cuda_user_object objects[MOST_USER_OBJECTS];
};

static cuda_graph open_capture; // one at a time
static _Thread_local int capture_mode;

step_list *graph_steps(cuda_graph graph) { return &graph->steps; }
uint64_t capture_id(const queue *line) { return line->capture ? line->capture->id : 0; }

bool capture_join(uint64_t id, queue *line) {
  if (!open_capture || open_capture->id != id) return false;
  if (open_capture->joined_count == MOST_JOINED) give_up("more than %d streams joined a capture.", MOST_JOINED);
  if (!line->capture) open_capture->joined[open_capture->joined_count++] = line;
  line->capture = open_capture;
  return true;
}

bool spoils_capture(const queue *line) {
  const bool spoils = open_capture && (capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED || (line && line->capture));
  if (spoils) open_capture->is_spoiled = true;
  return spoils;
}

cuda_result cuThreadExchangeStreamCaptureMode(int *mode) {
  const int before = capture_mode;
  capture_mode = *mode;
  *mode = before;
  return CUDA_SUCCESS;
}

cuda_result cuStreamBeginCapture_v2(cuda_stream stream, int mode) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  static uint64_t last_id;
  if (open_capture || mode != 0) give_up("only one capture at a time is emulated, in the global mode.");
  if ((uintptr_t)stream <= LEGACY_STREAM) return RESULT_CAPTURE_UNSUPPORTED;
  open_capture = resize_array(NULL, 1, sizeof *open_capture);
  *open_capture = (struct CUgraph_st){.id = ++last_id, .references = 1};
  capture_join(last_id, queue_of(stream));
  return CUDA_SUCCESS;
}

cuda_result cuStreamGetCaptureInfo_v2(cuda_stream stream, int *status, uint64_t *id, cuda_graph *graph,
                                      const void **dependencies, size_t *dependency_count) {
  BEGIN_CALL(NEEDS_CONTEXT, RESULT_UNKNOWN);
  if (dependencies || dependency_count) give_up("a capture's dependencies are not emulated.");
  const queue *line = queue_of(stream);
  if (!line) return RESULT_INVALID_HANDLE;
  *status = !line->capture              ? CU_STREAM_CAPTURE_STATUS_NONE
            : line->capture->is_spoiled ? CAPTURE_STATUS_INVALIDATED
                                        : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  if (id) *id = capture_id(line);
  if (graph) *graph = line->capture;
  return CUDA_SUCCESS;
}

static void release_object(cuda_user_object object) {
  object->destroy(object->subject);
  free(object);
}

static void release_graph(cuda_graph graph) {
  if (--graph->references > 0) return;
  if (graph->object_count > 0) queue_finish(); // a launch holds them too
  for (int k = 0; k < graph->object_count; k++) release_object(graph->objects[k]);
  steps_free(&graph->steps);
  free(graph);
}

cuda_result cuStreamEndCapture(cuda_stream stream, cuda_graph *graph) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  if (!open_capture || open_capture->joined[0] != queue_of(stream)) return RESULT_INVALID_VALUE;
  *graph = open_capture;
  open_capture = NULL;
  for (int k = 0; k < (*graph)->joined_count; k++) (*graph)->joined[k]->capture = NULL;
  if (!(*graph)->is_spoiled) return CUDA_SUCCESS;
  release_graph(*graph);
  *graph = NULL;
  return RESULT_CAPTURE_INVALIDATED;
}

cuda_result cuUserObjectCreate(cuda_user_object *object, void *subject, void (*destroy)(void *), unsigned references,
                               unsigned flags) {
  BEGIN_CALL(NEEDS_INIT, CUDA_ERROR_OUT_OF_MEMORY);
  if (references != 1 || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) return RESULT_INVALID_VALUE;
  *object = resize_array(NULL, 1, sizeof **object);
  **object = (struct CUuserObject_st){subject, destroy};
  return CUDA_SUCCESS;
}

cuda_result cuUserObjectRelease(cuda_user_object object, unsigned references) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  if (references != 1) return RESULT_INVALID_VALUE;
  release_object(object);
  return RESULT_OF_RELEASE;
}

cuda_result cuGraphRetainUserObject(cuda_graph graph, cuda_user_object object, unsigned references, unsigned flags) {
  BEGIN_CALL(NEEDS_INIT, CUDA_ERROR_OUT_OF_MEMORY);
  if (references != 1 || flags != CU_GRAPH_USER_OBJECT_MOVE) return RESULT_INVALID_VALUE;
  if (graph->object_count == MOST_USER_OBJECTS) give_up("a graph has more than %d user objects.", MOST_USER_OBJECTS);
  graph->objects[graph->object_count++] = object;
  return CUDA_SUCCESS;
}

// An instance is one more reference to its graph.
cuda_result cuGraphInstantiateWithFlags(cuda_graph *instance, cuda_graph graph, unsigned long long flags) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  if (!graph || flags != 0) return RESULT_INVALID_VALUE;
  graph->references++;
  *instance = graph;
  return CUDA_SUCCESS;
}

cuda_result cuGraphLaunch(cuda_graph instance, cuda_stream stream) {
  BEGIN_SURE_CALL(NEEDS_CONTEXT);
  if (!queue_of(stream)) return RESULT_INVALID_HANDLE;
  queue_replay(queue_of(stream), &instance->steps);
  return CUDA_SUCCESS;
}

cuda_result cuGraphDestroy(cuda_graph graph) {
  BEGIN_SURE_CALL(NEEDS_INIT);
  release_graph(graph);
  return CUDA_SUCCESS;
}

cuda_result cuGraphExecDestroy(cuda_graph instance) { return cuGraphDestroy(instance); }
