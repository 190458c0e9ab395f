// Folds pieces of the rows that partition_groups.cu has moved to the bytes of Moved.
#include "moved_rows.cuh"

// The `Part` at an offset of each row, as a T.
template <class T, class Part, int offset> struct RowField : View<RowField<T, Part, offset>, T> {
  static constexpr int widest = sizeof(Row);

  static INLINE T read(Context context, i64 i) { return read_pack<1>(context, i)[0]; }

  template <int length> static INLINE Pack<T, length> read_pack(Context context, i64 i) {
    const auto rows = load_pack<length>((const Row *)Moved::data(context) + i);
    Pack<T, length> pack;
#pragma unroll
    for (int k = 0; k < length; k++) pack[k] = converted<T>(bits_as<Part>(rows[k], offset));
    return pack;
  }
};

using Keys = RowField<Key, Key, 0>;
using Values = Either<is_present<Constants>, Constants, RowField<OutValues::Element, MovedValue, sizeof(Key)>>;

#include "folding.cuh"
