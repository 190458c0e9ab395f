// The loops of ranks.c for one width of rank. It includes this file twice, with WORD, SIGNED_WORD and NAMED defined.

IMPEL_INLINE bool NAMED(is_float)(part_form form) { return form == FORM_FLOAT || form == FORM_DOUBLE; }

static const WORD NAMED(sign) = (WORD)1 << (sizeof(WORD) * CHAR_BIT - 1);

IMPEL_INLINE WORD NAMED(is_minus_zero)(part_form form, const char *number) {
  if (!NAMED(is_float)(form)) return 0;
  return (form == FORM_FLOAT ? *(const loose32 *)number : (WORD) * (const loose64 *)number) == NAMED(sign);
}

IMPEL_INLINE void NAMED(bound)(rank_task *task, numbers in, WORD flip) {
  const size_t count = task->count;
  WORD low = ~(WORD)0, high = 0, minus_zeros = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(| : minus_zeros)
  for (size_t i = 0; i < count; i++) {
    const WORD rank = NAMED(rank)(in.form, number_at(in, i), flip);
    low = rank < low ? rank : low;
    high = rank > high ? rank : high;
    minus_zeros |= NAMED(is_minus_zero)(in.form, number_at(in, i));
  }
  task->window.low = low;
  task->window.high = high;
  task->is_lossy = in.form == FORM_HALF || (NAMED(is_float)(in.form) && (minus_zeros || high == ~(WORD)0));
}

IMPEL_INLINE void NAMED(to_windows)(const rank_task *task, numbers in, WORD flip) {
  const size_t count = task->count;
  const WORD low = (WORD)task->window.low, high = (WORD)task->window.high, shift = (WORD)task->window.shift;
  uint32_t *windows = task->words;
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    WORD rank = NAMED(rank)(in.form, number_at(in, i), flip);
    rank = rank < low ? low : rank;
    rank = rank > high ? high : rank;
    windows[i] = (uint32_t)((rank - low) >> shift);
  }
}

IMPEL_INLINE void NAMED(store)(part_form form, char *number, WORD rank, WORD flip) {
  WORD bits = rank ^ flip;
  if (NAMED(is_float)(form)) {
    const WORD below = rank < NAMED(sign) ? ~(WORD)0 : 0, magnitude = ((rank - NAMED(sign)) ^ below) - below;
    bits = magnitude | ((below ^ flip) & -magnitude & NAMED(sign)); // a zero gets no sign
  }
  switch (form_size(form)) {
  case 1: *(uint8_t *)number = (uint8_t)bits; break;
  case 2: *(loose16 *)number = (uint16_t)bits; break;
  case 4: *(loose32 *)number = (uint32_t)bits; break;
  default: *(loose64 *)number = bits; break;
  }
}

IMPEL_INLINE void NAMED(to_keys)(const rank_task *task, numbers in, WORD flip) {
  const size_t count = task->count;
  const WORD low = (WORD)task->window.low;
  const uint32_t *windows = task->words;
#pragma omp simd
  for (size_t i = 0; i < count; i++) NAMED(store)(in.form, number_at(in, i), low + windows[i], flip);
}

IMPEL_INLINE void NAMED(survey)(rank_task *task, numbers in, WORD flip) {
  const size_t count = task->count;
  WORD rises = 0, falls = 0;
#pragma omp simd reduction(+ : rises, falls)
  for (size_t i = 0; i < count; i++) {
    const WORD rank = NAMED(rank)(in.form, number_at(in, i), flip);
    const WORD next = NAMED(rank)(in.form, number_at(in, i + 1), flip);
    rises += rank < next;
    falls += rank > next;
  }
  task->seen = (rises ? SEEN_RISE : 0) | (falls ? SEEN_FALL : 0) | (rises + falls < count ? SEEN_TIE : 0);
}

// Each key's place is the number of keys that go before it. A vector of them is compared with one key at a time.
IMPEL_INLINE void NAMED(order_few)(const rank_task *task, numbers in, WORD flip) {
  enum { LANES = 32 / sizeof(WORD) };
  const SIGNED_WORD count = (SIGNED_WORD)task->count;
  SIGNED_WORD ranks[FEW_KEYS];
  for (SIGNED_WORD i = 0; i < FEW_KEYS; i += LANES) memset(ranks + i, 0, LANES * sizeof *ranks);
#pragma omp simd
  for (SIGNED_WORD i = 0; i < count; i++)
    ranks[i] = (SIGNED_WORD)(NAMED(rank)(in.form, number_at(in, (size_t)i), flip) ^ NAMED(sign));
  for (SIGNED_WORD first = 0; first < count; first += LANES) {
    SIGNED_WORD places[LANES] = {0};
    for (SIGNED_WORD other = 0; other < count; other++) {
      const SIGNED_WORD rank = ranks[other];
#pragma omp simd
      for (SIGNED_WORD i = 0; i < LANES; i++)
        places[i] += other - first < i ? rank <= ranks[first + i] : rank < ranks[first + i];
    }
    for (SIGNED_WORD i = 0; i < LANES && first + i < count; i++) task->words[places[i]] = (uint32_t)(first + i);
  }
}

IMPEL_INLINE void NAMED(run)(rank_task *task, numbers in, WORD flip) {
  switch (task->kind) {
  case TASK_BOUND: NAMED(bound)(task, in, flip); break;
  case TASK_WINDOWS: NAMED(to_windows)(task, in, flip); break;
  case TASK_KEYS: NAMED(to_keys)(task, in, flip); break;
  case TASK_ORDER: NAMED(order_few)(task, in, flip); break;
  case TASK_SURVEY: NAMED(survey)(task, in, flip); break;
  }
}

#undef WORD
#undef SIGNED_WORD
#undef NAMED
