#include "translator/own_names.h"

#include "translator/support/dictionary.h"

#include <string.h>

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

enum { LONGEST_WHOLE_NAME = 39, LONGEST_CAPITAL_NAME = 3 };

// The keywords that C++ adds to C's, and the stand-in for a member without a name.
static const char RESERVED[] =
    " alignas alignof and and_eq anonymous asm bitand bitor bool catch char8_t char16_t char32_t class co_await"
    " co_return co_yield compl concept const_cast consteval constexpr constinit decltype delete dynamic_cast explicit"
    " export false friend mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public"
    " reinterpret_cast requires static_assert static_cast template this thread_local throw true try typeid typename"
    " typeof using virtual wchar_t xor xor_eq ";

// The kernels' own code uses these members. prelude.cuh renames those that users often have too.
static const char SHARED_MEMBERS[] = " data_0m element_1m imaginary_1m length_0m memory_1m real_0m value_0m ";

typedef struct renaming {
  arena *memory;
  dictionary used;     // every name in the code, except after a dot
  dictionary declared; // the names outside functions
  dictionary owners;   // for each own name in the current function, the numbered one that has it
} renaming;

// Moves `at` to the next name, past strings and numbers. Returns its length, or 0 at the end.
static size_t find_name(const char **at) {
  for (const char *next = *at; *(*at = next);) {
    const size_t length = strspn(next, "_" LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS);
    if (length > 0 && !strchr(DIGITS, *next)) return length;
    if (*next == '"')
      for (next++; *next && *next != '"';) next += *next == '\\' && next[1] ? 2 : 1;
    next += length > 0 ? length : *next != '\0';
  }
  return 0;
}

static void list_names(renaming *job, dictionary *to, const char *code) {
  const char *at = code;
  for (size_t length; (length = find_name(&at)); at += length)
    if (at == code || at[-1] != '.') dictionary_set(job->memory, to, arena_copy(job->memory, at, length), job);
}

static bool is_listed(renaming *job, const char *name, const char *list) {
  return strstr(list, arena_format(job->memory, " %s ", name));
}

// A long name in capitals may be a macro of the kernels.
static bool is_free(renaming *job, const char *name) {
  const size_t length = strlen(name);
  return length > 0 && length <= LONGEST_WHOLE_NAME && (length <= LONGEST_CAPITAL_NAME || strpbrk(name, LOWER_CASE)) &&
         name[0] != '_' && strncmp(name, "impel_", strlen("impel_")) != 0 && !is_listed(job, name, RESERVED) &&
         !dictionary_get(&job->used, name);
}

// A function declares all its variables at its top, so only the first of a name can have that name.
static const char *own_name(renaming *job, char *name) {
  const char *suffix = strrchr(name, '_');
  const size_t digits = suffix ? strspn(suffix + 1, DIGITS) : 0;
  const char *own = digits > 0 ? arena_copy(job->memory, name, (size_t)(suffix - name)) : "";
  if (!is_free(job, own)) return name;
  if (strcmp(suffix + 1 + digits, "m") == 0) return is_listed(job, name, SHARED_MEMBERS) ? name : own;
  if (suffix[1 + digits] || dictionary_get(&job->declared, name)) return name;
  if (!dictionary_get(&job->owners, own)) dictionary_set(job->memory, &job->owners, own, name);
  return strcmp(dictionary_get(&job->owners, own), name) == 0 ? own : name;
}

const char *with_own_names(arena *memory, const char *declarations, const char *functions) {
  renaming job = {.memory = memory};
  const char *at = arena_format(memory, "%s%s", declarations, functions), *copied = at;
  list_names(&job, &job.used, at);
  list_names(&job, &job.declared, declarations);
  buffer renamed = {0};
  for (size_t length; (length = find_name(&at)); copied = at += length) {
    char *name = arena_copy(memory, at, length);
    if (strcmp(name, "impel_thread") == 0) job.owners = (dictionary){0}; // the type of every first parameter
    buffer_add(memory, &renamed, "%.*s%s", (int)(at - copied), copied, own_name(&job, name));
  }
  buffer_add(memory, &renamed, "%s", copied);
  return buffer_text(&renamed);
}
