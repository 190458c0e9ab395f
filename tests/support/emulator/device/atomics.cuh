// Atomic operations. One thread runs at a time, so each is a plain read and write behind one check.

#define EMULATED_ATOMIC(name, new_value)                                                   \
  template <class T> EMULATED_UNCHECKED T name(T *address, emulated::converted<T> value) { \
    emulated_begin_atomic(address, sizeof(T), true);                                       \
    const T old = *address;                                                                \
    *address = new_value;                                                                  \
    return old;                                                                            \
  }
#define EMULATED_ATOMIC_IN_EACH_SCOPE(name, new_value) \
  EMULATED_ATOMIC(name, new_value) EMULATED_ATOMIC(name##_block, new_value) EMULATED_ATOMIC(name##_system, new_value)

EMULATED_ATOMIC_IN_EACH_SCOPE(atomicAdd, old + value)
EMULATED_ATOMIC_IN_EACH_SCOPE(atomicSub, old - value)
EMULATED_ATOMIC_IN_EACH_SCOPE(atomicExch, value)
EMULATED_ATOMIC_IN_EACH_SCOPE(atomicMin, value < old ? value : old)
EMULATED_ATOMIC_IN_EACH_SCOPE(atomicMax, value > old ? value : old)
EMULATED_ATOMIC_IN_EACH_SCOPE(atomicAnd, (old & value))
EMULATED_ATOMIC_IN_EACH_SCOPE(atomicOr, old | value)
EMULATED_ATOMIC_IN_EACH_SCOPE(atomicXor, old ^ value)
EMULATED_ATOMIC_IN_EACH_SCOPE(atomicInc, old >= value ? 0 : old + 1)
EMULATED_ATOMIC_IN_EACH_SCOPE(atomicDec, old == 0 || old > value ? value : old - 1)

template <class T>
EMULATED_UNCHECKED T atomicCAS(T *address, emulated::converted<T> expected, emulated::converted<T> value) {
  emulated_begin_atomic(address, sizeof(T), true);
  const T old = *address;
  if (old == expected) *address = value;
  return old;
}
#define atomicCAS_block atomicCAS
#define atomicCAS_system atomicCAS
