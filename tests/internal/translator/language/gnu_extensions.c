// The GNU extensions that everyday macros are made of.
#include "probes.h"

#pragma GCC diagnostic ignored "-Wshadow"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wbool-operation"
#endif

#define LARGER(a, b)                 \
  ({                                 \
    __auto_type first = (a);         \
    typeof(b) second = (b);          \
    first > second ? first : second; \
  })

// clang-format off
IMPEL_SHARED(static const uint8_t is_digit[256] = {['0' ... '9'] = 1};);

PROBE(extensions,
  int n = i;
  NOTE(LARGER(n++, 2.5)); NOTE(n); NOTE(LARGER(LARGER(i, -i), 2)); NOTE(n++ ?: 7); NOTE(n); NOTE(0b101);
  NOTE(({ int sum = 0; for (int k = 0; k < 9; k++) { if (k == i) break; sum += k; } sum; }));
  NOTE(is_digit['0' + 2 * i]);
  switch (i) {
  case -2 ... 1: NOTE(1); break;
  default: NOTE(2);
  }
  int pair[2] = {}, größe = 3;
  void *bytes = pair;
  NOTE(*(int *)(bytes + sizeof(int)) + größe);
  bool flag = i & 1;
  NOTE(flag++); NOTE(flag); NOTE(--flag); NOTE(flag--); NOTE(flag);
  for (int i = 0; i < 2; i++) { int i = 9; NOTE(i); }
  { typedef short notes; notes color = 1; NOTE(sizeof color); }
);
// clang-format on

int main(int argc, char **argv) {
  compile_if_asked(argc, argv);
  CHECK_PROBE(extensions, 0);
}
