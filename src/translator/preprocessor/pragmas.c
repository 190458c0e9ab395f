#include "translator/preprocessor/pragmas.h"

#include <stdlib.h>
#include <string.h>

static bool take_text(const char **at, const char *text) {
  *at += strspn(*at, " \t");
  if (strncmp(*at, text, strlen(text)) != 0) return false;
  *at += strlen(text);
  return true;
}

// Returns false for a form whose effect is not known, such as one with a label or a macro.
static bool follow_pack(pack_stack *packs, const char *at) {
  if (take_text(&at, "pop")) {
    if (packs->depth == 0) return false;
    packs->current = packs->saved[--packs->depth];
    return take_text(&at, ")");
  }
  if (take_text(&at, "push")) {
    if (packs->depth == sizeof packs->saved) return false;
    packs->saved[packs->depth++] = packs->current;
    if (!take_text(&at, ",")) return take_text(&at, ")");
  }
  char *end;
  const unsigned long bytes = strtoul(at, &end, 0);
  packs->current = bytes == 0 ? IMPEL_UNPACKED : (uint8_t)bytes;
  at = end;
  return bytes < IMPEL_UNPACKED && (bytes & (bytes - 1)) == 0 && take_text(&at, ")");
}

void follow_pragma(pack_stack *packs, const char *pragma) {
  const char *at = pragma;
  if (!take_text(&at, "\"")) return;
  if (take_text(&at, "ms_struct") || take_text(&at, "scalar_storage_order") ||
      (take_text(&at, "pack") && take_text(&at, "(") && !follow_pack(packs, at)))
    packs->current = PACK_UNKNOWN;
}
