// How the modules that use CUB call it: with scratch that was allocated beforehand.
#pragma once

#include "common.h"

#include <stdexcept>

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  cudaGetLastError();
  throw std::runtime_error(cudaGetErrorString(error));
}

// Device memory that only grows, so that a timed run allocates nothing.
struct buffer {
  void *data = nullptr;
  size_t bytes = 0;

  template <class T> T *hold(size_t length) {
    if (length * sizeof(T) > bytes) {
      check(cudaFree(data));
      *this = {};
      check(cudaMalloc(&data, length * sizeof(T)));
      bytes = length * sizeof(T);
    }
    return static_cast<T *>(data);
  }
};

inline buffer scratch, spare_keys, spare_values;

// Runs one of CUB's two-step calls to completion. Only a job's first run asks for the size.
template <class Call> void complete(const peer_job &job, Call call) {
  size_t bytes = 0;
  if (job.is_first) {
    check(call(nullptr, bytes));
    scratch.hold<char>(bytes + 1);
  }
  bytes = scratch.bytes;
  check(call(scratch.data, bytes));
  check(cudaStreamSynchronize(nullptr));
}

#define COMPLETE(function, ...) \
  complete(job, [&](void *storage, size_t &bytes) { return cub::function(storage, bytes, __VA_ARGS__); })
