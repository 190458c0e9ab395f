// What all peers share: the element types and user functions of the cases, and the export of a module.
#pragma once

#include "../peer.h"

#include <cstdio>
#include <exception>
#include <type_traits>

struct affine {
  float scale, shift;
};

template <int Bytes> struct record { uint64_t key, payload[Bytes / 8 - 1]; };

template <class T> constexpr element_type element_of = NO_ELEMENT;
template <> inline constexpr element_type element_of<uint8_t> = U8;
template <> inline constexpr element_type element_of<uint16_t> = U16;
template <> inline constexpr element_type element_of<uint32_t> = U32;
template <> inline constexpr element_type element_of<uint64_t> = U64;
template <> inline constexpr element_type element_of<float> = F32;
template <> inline constexpr element_type element_of<double> = F64;
template <> inline constexpr element_type element_of<affine> = AFFINE;
template <> inline constexpr element_type element_of<record<16>> = RECORD16;
template <> inline constexpr element_type element_of<record<32>> = RECORD32;

struct add {
  template <class T> ON_BOTH T operator()(T a, T b) const { return a + b; }
  ON_BOTH affine operator()(affine a, affine b) const { return {a.scale * b.scale, a.shift * b.scale + b.shift}; }
};

struct by_key {
  template <class T> ON_BOTH bool operator()(const T &a, const T &b) const { return a.key < b.key; }
};

struct low_byte_under {
  uint8_t limit;
  explicit low_byte_under(const peer_job &job) : limit(static_cast<uint8_t>(job.parameter)) {}
  template <class T> ON_BOTH bool operator()(T x) const { return static_cast<uint8_t>(x) < limit; }
  template <int Bytes> ON_BOTH bool operator()(const record<Bytes> &x) const { return (*this)(x.key); }
};

template <class T> struct typed_array {
  T *begin, *end;
  int length; // The runner's sizes fit, and libraries tune best for 32-bit lengths.
  typed_array(const job_array &array)
      : begin(static_cast<T *>(array.data)), end(begin + array.length), length(static_cast<int>(array.length)) {}
};

// A job's arrays with their types.
template <class First, class Second = First> struct arrays {
  using type = First;
  typed_array<First> in, out;
  typed_array<Second> in2, out2;
  explicit arrays(const peer_job &job) : in(job.in[0]), out(job.out[0]), in2(job.in[1]), out2(job.out[1]) {}
};

// Calls `work` with the job's arrays if their type is one of `Types`.
template <class... Types, class Work> bool with_arrays(const peer_job &job, Work work) {
  const element_type type = job.type == I32 ? U32 : job.type;
  return ((type == element_of<Types> && (work(arrays<Types>(job)), true)) || ...);
}

template <class Work> bool with_integers(const peer_job &job, Work work) {
  return with_arrays<uint8_t, uint16_t, uint32_t, uint64_t>(job, work);
}

template <class Work> bool with_numbers(const peer_job &job, Work work) {
  return with_integers(job, work) || with_arrays<float>(job, work);
}

template <class Work> bool with_records(const peer_job &job, Work work) {
  return with_arrays<record<16>, record<32>>(job, work);
}

template <class Work> bool with_scanned(const peer_job &job, Work work) {
  return with_numbers(job, work) || with_arrays<affine>(job, work);
}

template <class Work> bool with_filtered(const peer_job &job, Work work) {
  return with_integers(job, work) || with_records(job, work);
}

// A peer is a function that returns whether it has the operation, and throws if it fails.
template <bool (*Run)(peer_job &)> peer_outcome guarded(peer_job *job) {
  try {
    return Run(*job) ? PEER_DONE : PEER_LACKS_IT;
  } catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return PEER_FAILED;
  }
}

#if defined(__AVX512F__)
constexpr int vector_bits = 512;
#elif defined(__AVX2__)
constexpr int vector_bits = 256;
#else
constexpr int vector_bits = 0;
#endif

#define EXPORT_PEERS(use_threads, ...)              \
  extern "C" __attribute__((visibility("default"))) \
  const peer_module bench_module = {PEER_INTERFACE, vector_bits, use_threads, {__VA_ARGS__}}
