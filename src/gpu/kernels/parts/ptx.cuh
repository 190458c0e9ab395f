// All inline PTX. Each function has a plain form, for older GPUs and for the emulated driver of the tests.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

// A bit for each of the WARP lanes of a warp.
using LaneMask = u32;
constexpr LaneMask ALL_LANES = ~LaneMask(0);

#define INLINE __device__ __forceinline__

#if !defined(IMPEL_EMULATED) && __CUDA_ARCH__ >= 800
#define USES_PTX 1
#else
#define USES_PTX 0
#endif

// The widest access to memory.
struct alignas(16) Chunk {
  u32 parts[4];
};

// The block's dynamic shared memory, aligned for any small element.
INLINE char *dynamic_shared_memory() {
#ifdef IMPEL_EMULATED
  return (char *)emulated_dynamic_shared_memory();
#else
  extern __shared__ __align__(128) char dynamic_shared_bytes[];
  return dynamic_shared_bytes;
#endif
}

// Every loop that waits for another block calls this.
INLINE void spin_pause() {
#ifdef IMPEL_EMULATED
  emulated_pause();
#else
  __nanosleep(40);
#endif
}

// Every loop that waits for the host calls this.
INLINE void pause_for_host() {
#ifdef IMPEL_EMULATED
  emulated_pause_for_host();
#else
  __nanosleep(1000);
#endif
}

// A word that other blocks read or write during the kernel. It orders nothing else.
INLINE u64 load_relaxed(const u64 *from) {
#if USES_PTX
  u64 word;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(word) : "l"(from) : "memory");
  return word;
#else
  return *(const volatile u64 *)from;
#endif
}

// Two such words that are aligned to a chunk, by one access. Each is whole, but they may be from different times.
INLINE void load_relaxed_pair(const u64 *from, u64 &first, u64 &second) {
#if USES_PTX
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];" : "=l"(first), "=l"(second) : "l"(from) : "memory");
#else
  first = load_relaxed(from);
  second = load_relaxed(from + 1);
#endif
}

INLINE void store_relaxed(u64 *to, u64 word) {
#if USES_PTX
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(to), "l"(word) : "memory");
#else
  *(volatile u64 *)to = word;
#endif
}

// Reads a word of shared memory that others change by atomics. The emulator takes only atomics for accesses that race.
template <class T> INLINE T load_shared(T *from) {
#ifdef IMPEL_EMULATED
  return atomicOr(from, 0);
#else
  return *(volatile T *)from;
#endif
}

// Orders this thread's accesses for its block.
INLINE void fence_block() {
#if USES_PTX
  asm volatile("fence.acq_rel.cta;" ::: "memory");
#else
  __threadfence_block();
#endif
}

// Orders this thread's accesses, and those it has seen, for the whole GPU. It is cheaper than __threadfence.
INLINE void fence_device() {
#if USES_PTX
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
#else
  __threadfence();
#endif
}

// The same for the host too.
INLINE void fence_system() {
#if USES_PTX
  asm volatile("fence.acq_rel.sys;" ::: "memory");
#else
  __threadfence_system();
#endif
}

#define HAS_HALF_FENCES (USES_PTX && __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208)

// The acquiring half of fence_block.
INLINE void fence_acquire_block() {
#if HAS_HALF_FENCES
  asm volatile("fence.acquire.cta;" ::: "memory");
#else
  fence_block();
#endif
}

// The acquiring half of fence_device, which need not wait for earlier writes.
INLINE void fence_acquire() {
#if HAS_HALF_FENCES
  asm volatile("fence.acquire.gpu;" ::: "memory");
#else
  fence_device();
#endif
}

// Loads a chunk that the kernel never writes and will not need again, so the caches evict it first.
INLINE Chunk load_once(const Chunk *from) {
#if USES_PTX
  Chunk chunk;
  asm("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
      : "=r"(chunk.parts[0]), "=r"(chunk.parts[1]), "=r"(chunk.parts[2]), "=r"(chunk.parts[3])
      : "l"(from));
  return chunk;
#else
  return *from;
#endif
}

// Stores a chunk in global memory. The compiler splits a plain store of one that has constant parts.
INLINE void store_chunk(Chunk *to, const Chunk &chunk) {
#if USES_PTX
  asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(chunk.parts[0]), "r"(chunk.parts[1]),
               "r"(chunk.parts[2]), "r"(chunk.parts[3])
               : "memory");
#else
  *to = chunk;
#endif
}

// Starts a copy from global to shared memory that passes through no register.
INLINE void start_copy(Chunk *shared, const Chunk *global) {
#if USES_PTX
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((u32)__cvta_generic_to_shared(shared)), "l"(global)
               : "memory");
#elif defined(IMPEL_EMULATED)
  emulated_start_copy(shared, global, sizeof(Chunk));
#else
  *shared = *global;
#endif
}

// The same for a narrower unit. One of under 4 bytes is copied at once.
template <class U> INLINE void start_copy(U *shared, const U *global) {
#if USES_PTX
  if constexpr (sizeof(U) >= sizeof(u32)) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"((u32)__cvta_generic_to_shared(shared)), "l"(global),
                 "n"(sizeof(U))
                 : "memory");
    return;
  }
#elif defined(IMPEL_EMULATED)
  if constexpr (sizeof(U) >= sizeof(u32)) return emulated_start_copy(shared, global, sizeof(U));
#endif
  *shared = *global;
}

// Asks for chunks to be brought into the L2 cache. It does nothing before Hopper.
INLINE void prefetch_chunks(const void *first, u32 count) {
#if USES_PTX && __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first), "r"(u32(count * sizeof(Chunk))));
#endif
}

// The same for one address, which need not be valid.
INLINE void prefetch_line(const void *address) {
#if USES_PTX
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

// Waits for the copies that this thread started. Other threads need a barrier as well.
INLINE void await_copies() {
#if USES_PTX
  asm volatile("cp.async.wait_all;" ::: "memory");
#elif defined(IMPEL_EMULATED)
  emulated_await_copies();
#endif
}

// Sets the copies that this thread started so far apart from its later ones.
INLINE void close_earlier_copies() {
#if USES_PTX
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits at least for those earlier copies.
INLINE void await_earlier_copies() {
#if USES_PTX
  asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
#else
  await_copies();
#endif
}

// The lanes whose `value` has `bit` as this lane's has. All lanes call this. The plain form takes twice the
// instructions.
INLINE LaneMask lanes_that_agree(u32 value, u32 bit) {
#if USES_PTX
  LaneMask lanes;
  asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
               "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
               : "=r"(lanes)
               : "r"(value), "r"(bit));
  return lanes;
#else
  const LaneMask lanes = __ballot_sync(ALL_LANES, value & bit);
  return value & bit ? lanes : ~lanes;
#endif
}

// For u32 and u64. The plain form takes an instruction more.
template <class T> INLINE void add_if_less(u32 &sum, u32 addend, T a, T b) {
#if USES_PTX
  if constexpr (sizeof(T) == sizeof(u32))
    asm("{ .reg .pred less; setp.lt.u32 less, %2, %3; @less add.u32 %0, %0, %1; }"
        : "+r"(sum)
        : "r"(addend), "r"(a), "r"(b));
  else
    asm("{ .reg .pred less; setp.lt.u64 less, %2, %3; @less add.u32 %0, %0, %1; }"
        : "+r"(sum)
        : "r"(addend), "l"(a), "l"(b));
#else
  if (a < b) sum += addend;
#endif
}

// Whether (high, low) is less than (other_high, other_low), as 1 or 0.
INLINE int is_pair_less(u32 high, u32 low, u32 other_high, u32 other_low) {
  return (u64(high) << 32 | low) < (u64(other_high) << 32 | other_low);
}

INLINE int is_pair_less(u64 high, u32 low, u64 other_high, u32 other_low) {
#if USES_PTX
  int borrow;
  // The differences go to local registers, since NVRTC 12.0 refuses an early-clobber output.
  asm("{ .reg .u32 narrow; .reg .u64 wide; sub.cc.u32 narrow, %2, %4; subc.cc.u64 wide, %1, %3; subc.u32 %0, 0, 0; }"
      : "=r"(borrow)
      : "l"(high), "r"(low), "l"(other_high), "r"(other_low));
  return -borrow;
#else
  return high < other_high || (high == other_high && low < other_low);
#endif
}

// The same number, though the compiler cannot tell. It then computes anew what it would rather keep in registers.
template <class Integer> INLINE Integer disguised(Integer number) {
#if USES_PTX
  if constexpr (sizeof number == sizeof(u64))
    asm volatile("" : "+l"(number));
  else
    asm volatile("" : "+r"(number));
#endif
  return number;
}

// Tells the compiler that an address is not in shared or local memory, which makes its accesses cheaper.
template <class T> INLINE T *in_global_memory(T *address) {
#if USES_PTX
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}
