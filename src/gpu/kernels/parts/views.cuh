// Views as types, one for each view_kind. With `i` an i64, a view V offers what its kind allows of:
//
//   V::Element
//   V::read(context, i)                   an element; a large one that is stored comes by reference
//   V::write(context, i, element)
//   V::read_pack<length>(context, i)      elements i to i + length - 1, by wide loads. Packs need small elements,
//   V::write_pack(context, i, pack)       V::is_aligned(context), and `i` a multiple of their length, a power of two
//   V::widest                             the size of the widest stored element that a pack touches, or 0
//   V::is_contiguous, V::data(context)
//   V::has_addresses, V::address(context, i)   where an element is stored; null after a fault
//
// `word` is where a view's own numbers start among the kernel's words.
#pragma once
#include "context.cuh"

// What a view has unless it knows better: packs that go one element at a time.
template <class V, class T> struct View {
  using Element = T;
  static constexpr int widest = 0;
  static constexpr bool is_contiguous = false, has_addresses = false;

  static INLINE bool is_aligned(Context) { return true; }

  template <int length> static INLINE Pack<T, length> read_pack(Context context, i64 i) {
    Pack<T, length> pack;
#pragma unroll
    for (int k = 0; k < length; k++) pack[k] = V::read(context, i + k);
    return pack;
  }

  template <int length> static INLINE void write_pack(Context context, i64 i, const Pack<T, length> &pack) {
#pragma unroll
    for (int k = 0; k < length; k++) V::write(context, i + k, pack[k]);
  }
};

// A view that uses element i of each child for its own element i.
template <class V, class T, class... Children> struct Elementwise : View<V, T> {
  static constexpr int widest = most(0, 0, Children::widest...);
  static constexpr bool has_small_children = (!is_large<typename Children::Element> && ...);
  static INLINE bool is_aligned(Context context) { return (Children::is_aligned(context) && ...); }
};

// An Elementwise view whose element is V::make(context, the children's elements...).
template <class V, class T, class... Children> struct Computed : Elementwise<V, T, Children...> {
  static INLINE T read(Context context, i64 i) { return V::make(context.at(i), Children::read(context, i)...); }

  template <int length> static INLINE Pack<T, length> read_pack(Context context, i64 i) {
    if constexpr (Computed::has_small_children)
      return V::template make_pack<length>(context, i, Children::template read_pack<length>(context, i)...);
    else
      return View<V, T>::template read_pack<length>(context, i);
  }

  template <int length, class... Packs>
  static INLINE Pack<T, length> make_pack(Context context, i64 i, const Packs &...from) {
    Pack<T, length> pack;
#pragma unroll
    for (int k = 0; k < length; k++) pack[k] = V::make(context.at(i + k), from[k]...);
    return pack;
  }
};

// Writes change(pack[k]) to V for each k.
template <class V, class T, int length, class Change>
INLINE void write_changed_pack(Context context, i64 i, const Pack<T, length> &pack, Change change) {
  if constexpr (is_large<typename V::Element>) {
#pragma unroll 1
    for (int k = 0; k < length; k++) V::write(context, i + k, change(pack[k]));
  } else {
    Pack<typename V::Element, length> changed;
#pragma unroll
    for (int k = 0; k < length; k++) changed[k] = change(pack[k]);
    V::write_pack(context, i, changed);
  }
}

template <class V, class T> struct InMemory : View<V, T> {
  static constexpr int widest = sizeof(T);
  static constexpr bool has_addresses = true;
  static INLINE Handed<T> read(Context context, i64 i) { return *V::address(context, i); }
  static INLINE void write(Context context, i64 i, const T &element) { assign(*V::address(context, i), element); }
};

template <class T, int word> struct Stored : InMemory<Stored<T, word>, T> {
  static constexpr bool is_contiguous = true;
  static INLINE T *data(Context context) { return (T *)context.word(word); }
  static INLINE T *address(Context context, i64 i) { return data(context) + i; }
  static INLINE bool is_aligned(Context context) { return is_chunk_aligned(data(context)); }

  template <int length> static INLINE Pack<T, length> read_pack(Context context, i64 i) {
    if (context.may_be_misaligned && u64(data(context) + i) % (length * sizeof(T)) != 0)
      return View<Stored, T>::template read_pack<length>(context, i);
    if constexpr (length * sizeof(T) == sizeof(Chunk))
      if (context.reads_once) return bits_as<Pack<T, length>>(load_once((const Chunk *)(data(context) + i)));
    return load_pack<length>(data(context) + i);
  }
  template <int length> static INLINE void write_pack(Context context, i64 i, const Pack<T, length> &pack) {
    if constexpr (sizeof pack == sizeof(Chunk))
      store_chunk((Chunk *)(data(context) + i), bits_as<Chunk>(pack));
    else
      store_pack(data(context) + i, pack);
  }
};

template <class T, int word> struct Strided : InMemory<Strided<T, word>, T> {
  static INLINE bool is_aligned(Context) { return false; } // neighbouring lanes had better take neighbouring elements
  static INLINE T *address(Context context, i64 i) { return (T *)(context.word(word) + i * context.word(word + 1)); }
};

template <int word> struct Sequence : View<Sequence<word>, i64> {
  static INLINE i64 read(Context context, i64 i) { return context.word(word) + i * context.word(word + 1); }
};

template <class T, int word> struct Constant : View<Constant<T, word>, T> {
  static INLINE T read(Context context, i64 = 0) { return bits_as<T>(context.word(word)); }
};

// Stands for a view whose element the kernel already holds; see Context::with_given.
template <class T> struct Given : View<Given<T>, T> {
  static INLINE Handed<T> read(Context context, i64) { return *(const T *)context.given; }
};

template <class F, class... Inputs> struct Map : Computed<Map<F, Inputs...>, typename F::Result, Inputs...> {
  static INLINE typename F::Result make(Context context, const typename Inputs::Element &...inputs) {
    return F::apply(context, inputs...);
  }

  template <int length, class... Packs> static INLINE auto make_pack(Context context, i64 i, const Packs &...from) {
    if constexpr (F::starts_over && length > 1)
      return F::template apply_to_packs<length>(context, i, from...);
    else
      return Map::Computed::template make_pack<length>(context, i, from...);
  }
};

template <class T, class Child> struct Convert : Computed<Convert<T, Child>, T, Child> {
  using Inner = typename Child::Element;
  static INLINE T make(Context, Inner inner) { return converted<T>(inner); }
  static INLINE void write(Context context, i64 i, T element) { Child::write(context, i, converted<Inner>(element)); }
  template <int length> static INLINE void write_pack(Context context, i64 i, const Pack<T, length> &pack) {
    write_changed_pack<Child>(context, i, pack, [](T element) { return converted<Inner>(element); });
  }
};

// The part of `whole` that starts at `offset`. A small whole stays in registers, and a large one in memory.
template <class T, int offset, class Whole> INLINE decltype(auto) part_of(const Whole &whole) {
  if constexpr (is_large<Whole> && offset % alignof(T) == 0 && alignof(Whole) % alignof(T) == 0)
    return *(const T *)((const char *)&whole + offset);
  else
    return bits_as<T>(whole, offset);
}

template <class T, int offset, class Child> struct Field : Computed<Field<T, offset, Child>, T, Child> {
  static INLINE T make(Context, const typename Child::Element &whole) { return part_of<T, offset>(whole); }
};

// A view, and the offset of its field in a Zip's element.
template <int field_offset, class V> struct Column : V { static constexpr int offset = field_offset; };

template <class T, class... Columns> struct Zip : Computed<Zip<T, Columns...>, T, Columns...> {
  static INLINE T make(Context, const typename Columns::Element &...fields) {
    T element = {};
    (memcpy((char *)&element + Columns::offset, &fields, sizeof fields), ...);
    return element;
  }
  static INLINE void write(Context context, i64 i, const T &element) {
    (Columns::write(context, i, part_of<typename Columns::Element, Columns::offset>(element)), ...);
  }
  template <int length> static INLINE void write_pack(Context context, i64 i, const Pack<T, length> &pack) {
    // A store is slow if its line is still loading, as in a swap. Adding this zero makes each wait for all columns.
    i += (bits_as<u8>(pack[0], Columns::offset) & ... & blockIdx.y);
    (write_column<Columns>(context, i, pack), ...);
  }
  template <class C, int length> static INLINE void write_column(Context context, i64 i, const Pack<T, length> &pack) {
    write_changed_pack<C>(context, i, pack,
                          [](const T &element) { return bits_as<typename C::Element>(element, C::offset); });
  }
};

// What a large element reads as after a fault.
template <class T> __device__ T zeroed_element;

// Its words are the source's length and the argument's number.
template <class Source, class Indices, int word>
struct Permute : View<Permute<Source, Indices, word>, typename Source::Element> {
  using T = typename Source::Element;
  static constexpr int widest = Indices::widest;
  static constexpr bool has_addresses = Source::has_addresses;

  static INLINE bool is_aligned(Context context) { return Indices::is_aligned(context); }

  static INLINE bool is_valid(Context context, i64 i, i64 index) {
    if (u64(index) < context.word(word)) return true;
    raise_fault(context.header(), fault{FAULT_INDEX, u32(context.word(word + 1)), i, index, i64(context.word(word))});
    return false;
  }

  static INLINE T *address(Context context, i64 i) {
    const i64 index = Indices::read(context, i);
    return is_valid(context, i, index) ? Source::address(context, index) : nullptr;
  }

  static INLINE decltype(auto) read(Context context, i64 i) {
    if constexpr (is_large<T> && has_addresses) {
      const T *element = address(context, i);
      return *(element ? element : (const T *)&zeroed_element<T>);
    } else {
      return read_at(context, i, Indices::read(context, i));
    }
  }

  // All indices are checked before the first element loads, so that no branch comes between the loads.
  template <int length> static INLINE Pack<T, length> read_pack(Context context, i64 i) {
    const auto indices = Indices::template read_pack<length>(context, i);
    bool are_valid = true;
#pragma unroll
    for (int k = 0; k < length; k++) are_valid &= u64(indices[k]) < context.word(word);
    Pack<T, length> pack = {};
    if (are_valid) {
#pragma unroll
      for (int k = 0; k < length; k++) pack[k] = Source::read(context, indices[k]);
    } else {
      int first = length - 1;
      i64 index = indices[first];
#pragma unroll
      for (int k = length - 2; k >= 0; k--)
        if (u64(indices[k]) >= context.word(word)) first = k, index = indices[k];
      is_valid(context, i + first, index);
    }
    return pack;
  }

  static INLINE T read_at(Context context, i64 i, i64 index) {
    if (is_valid(context, i, index)) return Source::read(context, index);
    return T{};
  }

  static INLINE void write(Context context, i64 i, const T &element) {
    const i64 index = Indices::read(context, i);
    if (is_valid(context, i, index)) Source::write(context, index, element);
  }
};

// Its words are the first position, the step, the offset and the first stride, and then four for each further axis.
// Positions below 2^31 are divided by a multiplication.
template <class Position, int axes, int word> struct Positions : View<Positions<Position, axes, word>, i64> {
  static INLINE i64 read(Context context, i64 i) {
    Position position = Position(context.word(word) + i * context.word(word + 1));
    u64 found = context.word(word + 2);
#pragma unroll
    for (int k = axes - 1; k > 0; k--) {
      const Position extent = Position(context.word(word + 4 * k));
      Position rest;
      if constexpr (is_same<Position, u32>)
        rest = u32(u64(position) * u32(context.word(word + 4 * k + 2)) >> u32(context.word(word + 4 * k + 3)));
      else
        rest = position / extent;
      found += (position - rest * extent) * context.word(word + 4 * k + 1);
      position = rest;
    }
    return found + position * context.word(word + 3);
  }
};

// A permute by Positions, whose indices need no check.
template <class Source, class Places> struct LaidOut : View<LaidOut<Source, Places>, typename Source::Element> {
  using T = typename Source::Element;
  static constexpr int widest = Source::widest;
  static constexpr bool has_addresses = Source::has_addresses;

  static INLINE bool is_aligned(Context) { return false; } // as for Strided
  static INLINE T *address(Context context, i64 i) { return Source::address(context, Places::read(context, i)); }
  static INLINE decltype(auto) read(Context context, i64 i) { return Source::read(context, Places::read(context, i)); }
  static INLINE void write(Context context, i64 i, const T &element) {
    Source::write(context, Places::read(context, i), element);
  }
};

template <class T> struct Discard : View<Discard<T>, T> {
  static INLINE void write(Context, i64, const T &) {}
};

template <class T, class F, class Child> struct MappedOutput : Elementwise<MappedOutput<T, F, Child>, T, Child> {
  static INLINE void write(Context context, i64 i, const T &element) {
    Child::write(context, i, F::apply(context.at(i), element));
  }
  template <int length> static INLINE void write_pack(Context context, i64 i, const Pack<T, length> &pack) {
    i64 next = i;
    write_changed_pack<Child>(context, i, pack,
                              [&](const T &element) { return F::apply(context.at(next++), element); });
  }
};
