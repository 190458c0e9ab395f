// Compiles only if what src/gpu/cuda/driver.h declares by hand agrees with CUDA's own headers.
#include <cuda.h>
#include <nvrtc.h>

#include <type_traits>

#define IMPEL_CUDA_LISTS_ONLY
#include "gpu/cuda/driver.h"

// Whether a value of one type can stand for one of the other in a call.
template <class Ours, class Theirs> constexpr bool agree() {
  using A = std::remove_cv_t<Ours>;
  using B = std::remove_cv_t<Theirs>;
  if constexpr (std::is_same_v<A, B>)
    return true;
  else if constexpr (std::is_same_v<A, nvrtc_program>)
    return std::is_same_v<B, nvrtcProgram>;
  else if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>)
    return agree<std::remove_pointer_t<A>, std::remove_pointer_t<B>>();
  else if constexpr (std::is_pointer_v<A>)
    return std::is_void_v<std::remove_pointer_t<A>> && std::is_same_v<B, CUdeviceptr> && sizeof(A) == sizeof(B);
  else if constexpr (std::is_enum_v<B>)
    return std::is_same_v<A, int> && sizeof(A) == sizeof(B);
  else
    return false;
}

template <class Ours, class Theirs> constexpr bool functions_agree = false;
template <class Result, class... Ours, class TheirResult, class... Theirs>
constexpr bool functions_agree<Result(Ours...), TheirResult(Theirs...)> = agree<Result, TheirResult>() &&
                                                                          (agree<Ours, Theirs>() && ...);

static_assert(!agree<int *, size_t *>() && !agree<cuda_stream, CUmodule>() && !agree<unsigned, size_t>());

#define CHECK_CONSTANT(name, value) static_assert(name == (value), #name);
EACH_CUDA_CONSTANT(CHECK_CONSTANT)

// Where cuda.h turns a name into a newer one, as cuMemAlloc into cuMemAlloc_v2, the bare name has another signature.
#define SPELLING(symbol) #symbol
#define CHECK_FUNCTION(symbol, parameters)                                           \
  static_assert(functions_agree<cuda_result parameters, decltype(symbol)>, #symbol); \
  static_assert(sizeof #symbol == sizeof SPELLING(symbol), #symbol " is not the name that cuda.h links to");
EACH_DRIVER_FUNCTION(CHECK_FUNCTION)
EACH_NVRTC_FUNCTION(CHECK_FUNCTION)
