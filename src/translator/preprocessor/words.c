// Cuts a file's text into words, each with its line.
#include "translator/preprocessor/preprocessor.h"

word *append_word(arena *memory, word_list *to, const word *model) {
  word *added = ARENA_NEW(memory, word);
  *added = *model;
  added->next = NULL;
  *(to->last ? &to->last->next : &to->first) = added;
  return to->last = added;
}

// Also knows the two punctuators that only a preprocessor has.
static const char *end_of_word(const char *start, token_kind *kind) {
  const char *end = token_end(start, kind);
  return start[0] == '#' && start[1] == '#' ? start + 2 : end;
}

void write_word(arena *memory, buffer *to, const word *previous, const word *added) {
  bool needs_space = added->follows_space;
  if (previous && !needs_space) {
    const char *both = arena_format(memory, "%s%.2s", previous->text, added->text);
    needs_space = end_of_word(both, &(token_kind){0}) != both + strlen(previous->text);
  }
  buffer_add(memory, to, "%s%s", needs_space && previous ? " " : "", added->text);
}

typedef struct splitter {
  arena *memory;
  word_list words;
  word next;
  bool is_in_comment;
} splitter;

// A line ends at a zero, so that a lone apostrophe in a skipped group reaches no further. Where a backslash joined two
// lines of the file, `joints` has the position.
static void split_line(splitter *split, const char *at, const char *const *joints, size_t joint_count) {
  const int next_line = split->next.line + (int)joint_count + 1;
  while (*at && (split->is_in_comment || strncmp(at, "//", 2) != 0)) {
    const char *end = at + strspn(at, " \t\r\f\v");
    if (split->is_in_comment || strncmp(at, "/*", 2) == 0) {
      end = strstr(split->is_in_comment ? at : at + 2, "*/");
      split->is_in_comment = !end;
      end = end ? end + 2 : at + strlen(at);
    }
    if (end > at) {
      split->next.follows_space = true;
    } else {
      for (; joint_count > 0 && *joints <= at; joints++, joint_count--) split->next.line++;
      end = end_of_word(at, &split->next.kind);
      split->next.text = arena_copy(split->memory, at, (size_t)(end - at));
      append_word(split->memory, &split->words, &split->next);
      split->next.starts_line = split->next.follows_space = false;
    }
    at = end;
  }
  split->next.line = next_line;
  split->next.follows_space = true;
  split->next.starts_line |= !split->is_in_comment;
}

const word *split_into_words(arena *memory, const char *text, size_t bytes) {
  splitter split = {.memory = memory, .next = {.line = 1, .starts_line = true}};
  const char **joints = NULL;
  size_t joint_count = 0, joint_capacity = 0;
  char *line = arena_take(memory, bytes + 1), *end = line;
  for (size_t i = 0; i <= bytes; i++) {
    if (i < bytes && text[i] != '\n') {
      *end++ = text[i] ? text[i] : ' ';
      continue;
    }
    if (end > line && end[-1] == '\r') end--;
    if (i < bytes && end > line && end[-1] == '\\') {
      joints = arena_reserve(memory, joints, &joint_capacity, joint_count + 1, sizeof *joints);
      joints[joint_count++] = --end;
      continue;
    }
    *end = '\0';
    split_line(&split, line, joints, joint_count);
    end = line;
    joint_count = 0;
  }
  return split.words.first;
}
