#include "translator/preprocessor/shared_file.h"

#include "translator/preprocessor/lines.h"
#include "translator/preprocessor/preprocessor.h"

#include <ctype.h>

typedef struct reading {
  preprocessor pp;
  const impel_declaration *declaration;
  buffer text;
  failure why;
  arena *keeper;
  const char *kept; // the text or the refusal
} reading;

typedef struct file_text {
  const char *at, *end;
} file_text;

// Finds the next copy of a file after `previous`, which starts as {0}. See <impel/detail/embed.h> for the records.
static bool next_copy(const impel_shared_file *among, const char *wanted, file_text *previous) {
  uint32_t bytes;
  for (const char *at = previous->end ? previous->end : among->records; at < among->records_end; at += bytes) {
    const char *file = at, *main_file = file + strlen(file) + 1;
    at = main_file + strlen(main_file) + 1;
    memcpy(&bytes, at, sizeof bytes);
    at += sizeof bytes;
    if (strcmp(file, wanted) != 0 || strcmp(main_file, among->main_file) != 0) continue;
    *previous = (file_text){at, at + bytes};
    return true;
  }
  return false;
}

static const word *words_of_file(preprocessor *pp, const impel_shared_file *wanted) {
  file_text first = {0};
  if (!next_copy(wanted, pp->file, &first)) return NULL;
  const size_t bytes = (size_t)(first.end - first.at);
  for (file_text other = first; next_copy(wanted, pp->file, &other);)
    if ((size_t)(other.end - other.at) != bytes || memcmp(other.at, first.at, bytes) != 0)
      refuse_line(pp, "is in one of two different files of that name, each included by a `%.200s`. Rename one.",
                  wanted->main_file);
  return split_into_words(&pp->memory, first.at, bytes);
}

static bool is_name_letter(char letter) { return isalnum((unsigned char)letter) || letter == '_'; }

// Passes blanks, and then `start` if that comes next.
static bool take_start(file_text *from, const char *start) {
  while (from->at < from->end && (*from->at == ' ' || *from->at == '\t')) from->at++;
  const size_t length = strlen(start);
  if ((size_t)(from->end - from->at) < length || memcmp(from->at, start, length) != 0) return false;
  from->at += length;
  return true;
}

static bool take_name(file_text *from, const char *name) {
  return take_start(from, name) && (from->at == from->end || !is_name_letter(*from->at));
}

// Moves behind the # of the next directive, and counts the lines on the way.
static bool next_directive(file_text *in, int *line) {
  for (const char *end; (end = *line ? memchr(in->at, '\n', (size_t)(in->end - in->at)) : in->at);) {
    in->at = end + (++*line > 1);
    if (take_start(in, "#")) return true;
  }
  return false;
}

const char *missing_headers(const impel_declaration *user) {
  return user->char_kind & IMPEL_FACT_HEADERS ? strchr(user->file, 0) + 1 : "";
}

bool shared_code_includes(const impel_declaration *user, const char *header) {
  file_text in = {0};
  if (!user->shared_file || !next_copy(user->shared_file, user->file, &in)) return false;
  for (int line = 0; next_directive(&in, &line);)
    if (take_start(&in, "include") && take_start(&in, "<") && take_name(&in, header)) return true;
  return false;
}

// The compiler took the branch of #if that holds line `first`, and so none of the branches beside it.
static bool may_define(const impel_shared_file *among, const char *file, int first, int last, const char *name) {
  file_text in = {0};
  if (!next_copy(among, file, &in)) return false;
  bool is_defined = false, is_skipped = false;
  for (int line = 0, depth = 0, depth_defined = 0; next_directive(&in, &line) && line < last;) {
    if (line <= first) continue;
    if (take_start(&in, "if")) {
      depth++;
    } else if (take_start(&in, "el")) {
      is_skipped |= depth == 0;
    } else if (take_start(&in, "endif")) {
      is_skipped &= depth > 0;
      depth -= depth > 0;
    } else if (take_start(&in, "define")) {
      if (is_skipped || is_defined || !take_name(&in, name)) continue;
      is_defined = true;
      depth_defined = depth;
    } else if (take_start(&in, "undef") && take_name(&in, name)) {
      is_defined &= is_skipped || depth > depth_defined;
    }
  }
  return is_defined;
}

static bool lists_macro(const impel_shared_file *file, const char *name) {
  for (const char *at = file->macro_names; (at = strstr(at, name)); at++)
    if ((at == file->macro_names || !is_name_letter(at[-1])) && !is_name_letter(at[strlen(name)])) return true;
  return false;
}

bool macro_may_hide(const char *name, const impel_declaration *owner, const impel_declaration *user) {
  const impel_shared_file *files = user->shared_file;
  if (lists_macro(files, name)) return false;
  if (strcmp(owner->file, user->file) == 0) return may_define(files, user->file, owner->line, user->line, name);
  return may_define(files, user->file, 0, user->line, name) ||
         may_define(files, owner->file, owner->line, INT_MAX, name);
}

// Compilers differ in which line of a macro's use they call its own. Returns what follows the closing parenthesis.
static const word *after_beginning(preprocessor *pp, const word *words) {
  for (const word *at = words; at && at->line <= pp->line; at = at->next) {
    if (!word_is(at, "IMPEL_BEGIN_SHARED")) continue;
    const word *end = at->next;
    for (int depth = 0; end && (depth += word_is(end, "(") - word_is(end, ")")) > 0;) end = end->next;
    if (end && end->line >= pp->line) return end->next;
  }
  refuse_line(pp,
              "is not in the copy of the file that the assembler made. Write IMPEL_BEGIN_SHARED in the file itself, "
              "not through a macro or behind a #line, and rebuild.");
}

static const word *directive_at(const word *at) { return at->starts_line && word_is(at, "#") ? at->next : NULL; }
static bool opens_group(const word *directive) { return strncmp(directive->text, "if", strlen("if")) == 0; }

// The #elif, #else or #endif that ends the branch which `at` starts, or null.
static const word *end_of_branch(const word *at) {
  for (int depth = 0; (at = at->next);) {
    const word *directive = directive_at(at);
    if (!directive) continue;
    const bool closes = word_is(directive, "endif");
    if (depth == 0 && (closes || strncmp(directive->text, "el", strlen("el")) == 0)) return directive;
    depth += opens_group(directive) - closes;
  }
  return NULL;
}

// A macro that the file defines above its shared code may hide a shared name, and a header may have changed it since.
// So unless the compiler is asked about it, it becomes a name that the parser refuses. Of the branches of #if, only
// those around the shared code are known to have been taken.
static void mark_earlier_macros(preprocessor *pp, const word *words) {
  for (const word *at = words; at && at->line < pp->line; at = at->next) {
    const word *directive = directive_at(at), *name = directive ? directive->next : NULL;
    if (!name) continue;
    const macro *known = dictionary_get(&pp->macros, name->text);
    if (word_is(directive, "define") && !known) {
      const word marked = {.kind = TOKEN_NAME, .text = arena_format(&pp->memory, UNLISTED_MACRO "%s", name->text)};
      macro *defined = define_macro(pp, name);
      defined->is_assumed = defined->is_unlisted = true;
      defined->body = append_word(&pp->memory, &(word_list){0}, &marked);
    } else if (word_is(directive, "undef") && known && known->is_unlisted) {
      dictionary_set(&pp->memory, &pp->macros, name->text, NULL);
    } else if (opens_group(directive)) {
      for (const word *end = end_of_branch(directive); end && end->line < pp->line; end = end_of_branch(at))
        if (word_is(at = end, "endif")) break;
    }
  }
}

static void read_file(void *context) {
  reading *job = context;
  preprocessor *pp = &job->pp;
  const impel_shared_file *file = job->declaration->shared_file;
  define_known_macros(pp);
  if (!strstr(missing_headers(job->declaration), "FP_ILOGB0")) define_math_macros(pp);
  pp->line = job->declaration->line;
  const word *words = words_of_file(pp, file);
  if (job->declaration->text) {
    mark_earlier_macros(pp, words);
    define_library_macros(pp, job->declaration->text);
  }
  if (!define_listed_macros(pp, file->macro_names, file->macro_values))
    refuse_line(
        pp, "names a macro whose value has a comma outside all brackets. Define that one after IMPEL_BEGIN_SHARED.");
  heed_listed_macros(pp);
  pp->source = after_beginning(pp, words);

  bool has_end;
  const word *code = expand_source(pp, "IMPEL_END_SHARED", &has_end);
  int line = pp->line = job->declaration->line;
  if (!has_end) refuse_line(pp, "has no IMPEL_END_SHARED() in the same file.");
  for (const word *at = code, *previous = NULL; at; previous = at, at = at->next) {
    for (; line < at->line; line++) buffer_add(&pp->memory, &job->text, "\n");
    write_word(&pp->memory, &job->text, previous, at);
  }
}

static void keep_text(void *context) {
  reading *job = context;
  const char *text = job->why.status == IMPEL_OK ? buffer_text(&job->text) : job->why.message;
  job->kept = arena_copy(job->keeper, text, strlen(text));
}

// The words take many times the memory of the result, so they get an arena of their own. That must be freed even if
// `memory` runs out, so the copy has a run of its own too.
const char *shared_file_text(arena *memory, const impel_declaration *declaration, const char **refusal) {
  reading job = {.pp = {.file = declaration->file, .file_number = file_number_of(declaration)},
                 .declaration = declaration,
                 .keeper = memory};
  const bool is_read = arena_run(&job.pp.memory, &job.why, read_file, &job);
  jmp_buf *outer_exit = memory->exit;
  arena_run(memory, memory->why, keep_text, &job);
  memory->exit = outer_exit;
  arena_free(&job.pp.memory);
  if (!job.kept) arena_abandon(memory);
  if (job.why.status == IMPEL_ERROR_MEMORY) arena_out_of_memory(memory);
  if (!is_read) *refusal = job.kept;
  return is_read ? job.kept : NULL;
}
