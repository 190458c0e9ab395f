#include "driver/handles.h"

#include "driver/devices.h"
#include "machine/module.h"

// A record outlives what it stands for, so that no handle is ever used twice.
typedef struct record {
  handle_kind kind;
  cuda_context context; // null once it is destroyed
  void *subject;
  struct record *older;
} record;

static record *newest;

void *handle_make(handle_kind kind, void *subject) {
  record *fresh = resize_array(NULL, 1, sizeof *fresh);
  *fresh = (record){.kind = kind, .context = current_context(), .subject = subject, .older = newest};
  census.streams += kind == HANDLE_STREAM;
  census.modules += kind == HANDLE_MODULE;
  return newest = fresh;
}

static const record *live_record(const void *handle, handle_kind kind) {
  static const char *const names[] = {"stream", "module", "function"};
  const record *found = handle;
  if (!found || found->kind != kind || !found->context)
    give_up("the driver was given %p, which is not a %s or was destroyed.", handle, names[kind]);
  return found;
}

void *handle_subject(const void *handle, handle_kind kind) { return live_record(handle, kind)->subject; }

bool handle_is_of_current_context(const void *handle, handle_kind kind) {
  return live_record(handle, kind)->context == current_context();
}

static void destroy(record *done) {
  done->context = NULL;
  census.streams -= done->kind == HANDLE_STREAM;
  census.modules -= done->kind == HANDLE_MODULE;
  if (done->kind == HANDLE_MODULE) module_unload(done->subject);
}

void handle_destroy_stream(void *handle) {
  live_record(handle, HANDLE_STREAM);
  destroy(handle);
}

void handle_destroy_module(const void *handle) {
  const module *done = handle_subject(handle, HANDLE_MODULE);
  record *next = newest;
  for (; next != handle; next = next->older)
    if (next->context && next->kind == HANDLE_FUNCTION && ((kernel *)next->subject)->module == done) destroy(next);
  destroy(next);
}

void handles_destroy_all_of(cuda_context context) {
  for (record *next = newest; next; next = next->older)
    if (next->context == context) destroy(next);
}
