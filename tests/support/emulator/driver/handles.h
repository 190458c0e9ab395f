// Streams, modules and functions belong to the context that was current when they were made.
#ifndef IMPEL_EMULATOR_HANDLES_H
#define IMPEL_EMULATOR_HANDLES_H

#include "driver/entry.h"

typedef enum handle_kind { HANDLE_STREAM, HANDLE_MODULE, HANDLE_FUNCTION } handle_kind;

// `subject` is a queue for a stream, a module for a module or a kernel for a function.
void *handle_make(handle_kind kind, void *subject);

// Aborts if the handle was destroyed, where the real driver reads freed memory.
void *handle_subject(const void *handle, handle_kind kind);
bool handle_is_of_current_context(const void *handle, handle_kind kind);

void handle_destroy_stream(void *handle);

// Takes its functions along.
void handle_destroy_module(const void *handle);
void handles_destroy_all_of(cuda_context context);

#endif
