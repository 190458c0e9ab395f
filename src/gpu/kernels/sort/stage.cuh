// A sort's tile in shared memory. Keys move about in it and remember their origins. Values lie still until they leave.
// The program binds VALUE_BYTES, which may be 0, VALUE_ALIGNMENT and SHARED_BYTES.
#pragma once
#include "jobs.h"
#include "parts/block.cuh"

constexpr bool HAS_VALUES = VALUE_BYTES > 0;
using Value = Bytes<most(VALUE_BYTES, 1), VALUE_ALIGNMENT>;
using ValueUnit = Unit<VALUE_ALIGNMENT>;

template <class Shared> INLINE Shared &shared_memory() {
  static_assert(sizeof(Shared) <= SHARED_BYTES, "the launcher asks for too little shared memory");
  return *(Shared *)dynamic_shared_memory();
}

// The same address in shared memory, which the assembler then keeps in a register. All lanes call this.
// Otherwise it may compute the address anew for each conditional access.
template <class T> INLINE T *held_address(T *shared) {
#if USES_PTX
  return (T *)__cvta_shared_to_generic(__shfl_sync(ALL_LANES, (u32)__cvta_generic_to_shared(shared), 0));
#else
  return shared;
#endif
}

INLINE u32 segments_in(const sort_scope &scope) { return scope.listed ? u32(*scope.segments_and_tiles) : 1; }

// The arrays of one side, from some position on.
template <class Key> struct Elements {
  Key *keys;
  Value *values;

  INLINE Elements(const sort_arrays &arrays, int side, i64 begin = 0)
      : keys(in_global_memory((Key *)(side == HOME ? arrays.keys : arrays.spare_keys)) + begin),
        values(HAS_VALUES ? in_global_memory((Value *)(side == HOME ? arrays.values : arrays.spare_values)) + begin
                          : nullptr) {}
};

// All threads call this. await_copies and a barrier complete it.
template <class T> INLINE void start_block_copy(T *shared, const T *global, int count) {
  using U = Unit<alignof(T)>;
  const int units = count * int(sizeof(T) / sizeof(U));
#pragma unroll 4
  for (int k = threadIdx.x; k < units; k += blockDim.x) start_copy((U *)shared + k, (const U *)global + k);
}

template <class Key, int capacity> struct Stage {
  alignas(Chunk) Key keys[capacity];
  alignas(Chunk) Value values[HAS_VALUES ? capacity : 1];
  u16 origins[HAS_VALUES ? capacity : 1];

  INLINE void start_loading_values(const Value *from, int count, int first_origin = 0) {
    if constexpr (HAS_VALUES) start_block_copy(values + first_origin, from, count);
  }

  INLINE int origin(int slot) const { return HAS_VALUES ? origins[slot] : slot; }

  INLINE void put(int slot, const Key &key, int from) {
    keys[slot] = key;
    if constexpr (HAS_VALUES) origins[slot] = from;
  }

  // Writes `key`, and the value of the key in `slot`.
  template <class Index> INLINE void store(Elements<Key> to, Index position, const Key &key, int slot) const {
    to.keys[position] = key;
    if constexpr (HAS_VALUES) to.values[position] = values[origins[slot]];
  }
};
