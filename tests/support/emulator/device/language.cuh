// CUDA's keywords, built-in variables and vector types.

#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)
// __global__, __shared__ and __launch_bounds__ outlive the preprocessor; nvrtc/rewrite.c deals with them.

// Its memory accesses are not checked: it reads the host's memory, or has checked by itself.
#define EMULATED_UNCHECKED __attribute__((no_sanitize("kernel-address", "alignment")))

typedef unsigned long size_t;
typedef long ptrdiff_t;
typedef emulated_index uint3, dim3;

#define threadIdx emulated_now.thread
#define blockIdx emulated_now.block
#define blockDim emulated_now.block_size
#define gridDim emulated_now.grid_size
constexpr int warpSize = 32;

#define EMULATED_VECTORS(name, T)                              \
  struct alignas(2 * sizeof(T)) name##2 {                      \
    T x, y;                                                    \
  };                                                           \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { \
    T x, y, z, w;                                              \
  };                                                           \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }   \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
EMULATED_VECTORS(uchar, unsigned char)
EMULATED_VECTORS(ushort, unsigned short)
EMULATED_VECTORS(int, int)
EMULATED_VECTORS(uint, unsigned)
EMULATED_VECTORS(longlong, long long)
EMULATED_VECTORS(ulonglong, unsigned long long)
EMULATED_VECTORS(float, float)
EMULATED_VECTORS(double, double)

extern "C" {
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
int printf(const char *, ...);
}
inline void *operator new(size_t, void *place) noexcept { return place; }

#define __isLocal emulated_is_local
#define __trap emulated_trap
#define __nanosleep(nanoseconds) ((void)(nanoseconds), emulated_pause())
#define __threadfence emulated_fence
#define __threadfence_block emulated_fence
#define __threadfence_system emulated_fence

// Cache hints change nothing here.
#define EMULATED_LOAD(name) \
  template <class T> T name(const T *from) { return *from; }
#define EMULATED_STORE(name) \
  template <class T, class V> void name(T *to, V value) { *to = value; }
EMULATED_LOAD(__ldg)
EMULATED_LOAD(__ldca)
EMULATED_LOAD(__ldcg)
EMULATED_LOAD(__ldcs)
EMULATED_LOAD(__ldcv)
EMULATED_STORE(__stcg)
EMULATED_STORE(__stcs)
EMULATED_STORE(__stwt)

namespace emulated {

template <class T> struct same { using type = T; };

// A parameter of this type plays no part in deduction, so arguments convert to it.
template <class T> using converted = typename same<T>::type;

template <class To, class From> To bits_as(From from) { return __builtin_bit_cast(To, from); }

template <class... Parameters, class... Unpacked>
EMULATED_UNCHECKED void call(void (*kernel)(Parameters...), void **arguments, Unpacked... unpacked) {
  if constexpr (sizeof...(Unpacked) == sizeof...(Parameters)) {
    kernel(*(Parameters *)unpacked...);
  } else {
    call(kernel, arguments + 1, unpacked..., *arguments);
  }
}

template <class... Parameters> const size_t *parameter_bytes(void (*)(Parameters...)) {
  static const size_t bytes[] = {sizeof(Parameters)..., 0};
  return bytes;
}

constexpr int most_threads(int threads = 1024, int = 0, int = 0) { return threads; }

// The address of a __shared__ variable, which is the one member of `Holder`. Each is declared as the module loads, so
// the size of a block's shared memory is known before it starts.
template <class Holder> struct shared {
  static Holder *address() {
    static void *const declared = emulated_declare_shared(sizeof(Holder), alignof(Holder));
    (void)&at_load;
    return (Holder *)declared;
  }
  static inline Holder *const at_load = address();
};

// The linker defines these.
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];
static const int architecture = emulated_declare_architecture(__CUDA_ARCH__ / 10, __ehdr_start, _end);

} // namespace emulated
