// What captured calls use belongs to their graph, which may be replayed on any stream and may outlive the queue.
#ifndef IMPEL_GPU_RUNTIME_GRAPHS_H
#define IMPEL_GPU_RUNTIME_GRAPHS_H

#include "gpu/runtime/queued_stream.h"

// The queued stream for a queue's calls in the capture with this id. It needs the GPU's context to be current.
queued_stream *graph_stream(const gpu_queue *queue, const queued_stream *queues_own, cuda_graph graph, uint64_t id,
                            failure *why);

// Keeps the array at this address for as long as the graph of a stream from graph_stream.
bool graph_keep_address(queued_stream *call, uintptr_t address, failure *why);

// As queued_find_fault, for all graphs of a queue. Those that the application has destroyed are let go.
bool graphs_find_fault(const gpu_queue *queue, const gpu_stream *side, blamed_fault *found, failure *why);
void graphs_forget_faults(const gpu_queue *queue, const gpu_stream *side);

// Before a queue is closed.
void graphs_disown(const gpu_queue *queue);

// Whether a graph uses this block, which then goes back to the pool when the last such graph is gone.
bool graphs_keep_block(void *memory, size_t bytes);

// Hands back the memory of the graphs that are gone.
void graphs_trim(void);

#endif
