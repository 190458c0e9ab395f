// A bitonic network for vectors of any width. The file that includes it defines
//   LANES, EACH_LANE(f, x)   the width, and f(0, x), f(1, x), ... for it
//   TARGET                   the attribute for its instructions
//   NETWORKS                 the name of the network_set
//   lanes, exchange(a, b)    the vector type, and what leaves the smaller of each lane in `a` and the larger in `b`
//
// The words form a matrix with one vector for each row, and the order runs down the columns. So all but a few stages
// compare whole rows, and need no shuffle. A transposition ends the sort.

#ifdef __clang__
#define SHUFFLE(a, b, index, x) __builtin_shufflevector(a, b, EACH_LANE(index, x))
#else
#define SHUFFLE(a, b, index, x) __builtin_shuffle(a, b, (lanes){EACH_LANE(index, x)})
#endif
#define PARTNER(lane, bits) (((lane) ^ (bits)) % LANES)
#define BY_BIT(lane, bit) ((lane) & (bit) ? (lane) + LANES : (lane))
#define FRONTS(lane, bit) BY_BIT(lane, bit) - ((lane) & (bit))
#define BACKS(lane, bit) FRONTS(lane, bit) + (bit) % LANES

// The rows that stay in registers together. Processors with 16 lanes have twice the registers.
enum { GROUP_STAGES = LANES < 16 ? 3 : 4, GROUP = 1 << GROUP_STAGES };
enum { CACHED_BYTES = 16 << 10 };

// Gives lane i the word of lane i ^ bits.
TARGET IMPEL_INLINE lanes partners(lanes row, int bits) {
  switch (bits) {
  case 1: return SHUFFLE(row, row, PARTNER, 1);
  case 2: return SHUFFLE(row, row, PARTNER, 2);
  case 3: return SHUFFLE(row, row, PARTNER, 3);
  case 4: return SHUFFLE(row, row, PARTNER, 4);
  case 7: return SHUFFLE(row, row, PARTNER, 7);
  case 8: return SHUFFLE(row, row, PARTNER, 8);
  default: return SHUFFLE(row, row, PARTNER, 15);
  }
}

// Takes the lanes whose number has this bit from `set`, and the others from `clear`.
TARGET IMPEL_INLINE lanes by_bit(lanes clear, lanes set, int bit) {
  switch (bit) {
  case 1: return SHUFFLE(clear, set, BY_BIT, 1);
  case 2: return SHUFFLE(clear, set, BY_BIT, 2);
  case 4: return SHUFFLE(clear, set, BY_BIT, 4);
  default: return SHUFFLE(clear, set, BY_BIT, 8);
  }
}

// Swaps the lanes of `upper` whose number has this bit with those of `lower` whose number lacks it.
TARGET IMPEL_INLINE void swap_corners(lanes *upper, lanes *lower, int bit) {
  const lanes a = *upper, b = *lower;
  switch (bit) {
  case 1: *upper = SHUFFLE(a, b, FRONTS, 1), *lower = SHUFFLE(a, b, BACKS, 1); break;
  case 2: *upper = SHUFFLE(a, b, FRONTS, 2), *lower = SHUFFLE(a, b, BACKS, 2); break;
  case 4: *upper = SHUFFLE(a, b, FRONTS, 4), *lower = SHUFFLE(a, b, BACKS, 4); break;
  default: *upper = SHUFFLE(a, b, FRONTS, 8), *lower = SHUFFLE(a, b, BACKS, 8); break;
  }
}

// Stages of a merge on 2^stages rows in registers. A merge starts by comparing its halves `mirrored`.
TARGET IMPEL_INLINE void merge_group(lanes *group, int stages, bool mirrored) {
  const int size = 1 << stages;
  UNROLLED for (int stage = stages - 1; stage >= 0; stage--) {
    const int half = 1 << stage, bits = mirrored && stage == stages - 1 ? 2 * half - 1 : half;
    UNROLLED for (int i = 0; i < size; i++) if (!(i & half)) exchange(&group[i], &group[i ^ bits]);
  }
}

// The first `stages` stages on each block of `span` rows.
TARGET IMPEL_INLINE void merge_blocks(lanes *rows, size_t count, size_t span, int stages, bool mirrored) {
  const size_t distance = span >> stages;
  const int half = 1 << (stages - 1);
  for (lanes *block = rows; block < rows + count; block += span)
    for (size_t row = 0; row < distance; row++) {
      lanes *low = block + row, *high = block + span / 2 + (mirrored ? distance - 1 - row : row);
      lanes group[GROUP];
      UNROLLED for (int i = 0; i < half; i++) group[i] = low[i * distance], group[half + i] = high[i * distance];
      merge_group(group, stages, mirrored);
      UNROLLED for (int i = 0; i < half; i++) low[i * distance] = group[i], high[i * distance] = group[half + i];
    }
}

// Sorts blocks of `span` rows whose columns are bitonic.
TARGET static void finish_merge(lanes *rows, size_t count, size_t span) {
  for (; span >= GROUP; span /= GROUP) merge_blocks(rows, count, span, GROUP_STAGES, false);
  UNROLLED for (int stages = 1; stages < GROUP_STAGES; stages++) if (span == (size_t)1 << stages)
      merge_blocks(rows, count, (size_t)1 << stages, stages, false);
}

TARGET IMPEL_INLINE void sort_groups(lanes *rows, size_t count, int stages) {
  const int size = 1 << stages;
  for (lanes *block = rows; block < rows + count; block += size) {
    lanes group[GROUP];
    UNROLLED for (int i = 0; i < size; i++) group[i] = block[i];
    UNROLLED for (int merged = 1; merged <= stages; merged++) UNROLLED for (int i = 0; i < size; i += 1 << merged)
        merge_group(group + i, merged, true);
    UNROLLED for (int i = 0; i < size; i++) block[i] = group[i];
  }
}

TARGET IMPEL_INLINE lanes merge_within_row(lanes row, int span) {
  UNROLLED for (int stage = __builtin_ctz(LANES) - 1; stage >= 0; stage--) {
    const int bit = 1 << stage;
    if (bit >= span) continue;
    lanes other = partners(row, bit);
    exchange(&row, &other);
    row = by_bit(row, other, bit);
  }
  return row;
}

// The stages of a merge of `span` columns that compare one column with another.
TARGET IMPEL_INLINE void merge_columns(lanes *rows, size_t count, int span) {
  for (lanes *top = rows, *bottom = rows + count - 1; top < bottom; top++, bottom--) {
    lanes low = *top, high = partners(*bottom, span - 1);
    exchange(&low, &high);
    *top = merge_within_row(by_bit(low, high, span / 2), span / 2);
    *bottom = merge_within_row(partners(by_bit(high, low, span / 2), span - 1), span / 2);
  }
}

TARGET IMPEL_INLINE void transpose(lanes *out, const lanes *rows, size_t count) {
  const size_t squares = count / LANES;
  for (size_t s = 0; s < squares; s++) {
    lanes square[LANES];
    UNROLLED for (int i = 0; i < LANES; i++) square[i] = rows[s * LANES + i];
    UNROLLED for (int bit = 1; bit < LANES; bit *= 2) UNROLLED for (int i = 0; i < LANES; i++) {
      if (!(i & bit)) swap_corners(&square[i], &square[i | bit], bit);
    }
    UNROLLED for (int i = 0; i < LANES; i++) out[i * squares + s] = square[i];
  }
}

TARGET static void sort_matrix(uint32_t *out, uint32_t *words, size_t size) {
  lanes *rows = (lanes *)words;
  const size_t count = size / LANES;
  if (LANES < GROUP && count < GROUP)
    sort_groups(rows, count, GROUP_STAGES - 1);
  else
    sort_groups(rows, count, GROUP_STAGES);
  for (size_t span = 2 * GROUP; span <= count; span *= 2) {
    merge_blocks(rows, count, span, GROUP_STAGES, true);
    finish_merge(rows, count, span / GROUP);
  }
  UNROLLED for (int span = 2; span <= LANES; span *= 2) {
    merge_columns(rows, count, span);
    finish_merge(rows, count, count);
  }
  transpose((lanes *)out, rows, count);
}

// Sorts a bitonic run whose order goes along the rows, in parts that fit the first cache.
TARGET static void sort_bitonic(lanes *rows, size_t count) {
  if (count * sizeof *rows > CACHED_BYTES) {
    merge_blocks(rows, count, count, GROUP_STAGES, false);
    for (size_t part = 0; part < GROUP; part++) sort_bitonic(rows + part * (count / GROUP), count / GROUP);
    return;
  }
  finish_merge(rows, count, count);
  for (size_t row = 0; row < count; row++) rows[row] = merge_within_row(rows[row], LANES);
}

TARGET static void merge_runs(uint32_t *words, size_t first_size, size_t second_size) {
  lanes *first = (lanes *)words, *second = first + first_size / LANES;
  for (lanes *low = second - 1, *high = second; high < second + second_size / LANES; low--, high++) {
    lanes mirrored = partners(*high, LANES - 1);
    exchange(low, &mirrored);
    *high = partners(mirrored, LANES - 1);
  }
  sort_bitonic(first, first_size / LANES);
  sort_bitonic(second, second_size / LANES);
}

const network_set NETWORKS = {sort_matrix, merge_runs};
