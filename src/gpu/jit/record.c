#include "gpu/jit/record.h"

#include "gpu/jit/recipe.h"

#include <impel.h>

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, LARGEST_NUMBER = 9999 };
static const char BLANKS[] = " \t\r", BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static bool refuse_memory(failure *why) {
  return fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for a record.");
}

static bool refuse_file(const char *action, const char *path, failure *why) {
  return fail(why, IMPEL_ERROR_ARGUMENT, "The record %s cannot be %s: %s.", path, action, strerror(errno));
}

static bool has_capability(const recorded_program *program, int compute_capability) {
  for (int k = 0; program && k < program->capability_count; k++)
    if (program->capabilities[k] == compute_capability) return true;
  return false;
}

static int compare_programs(const void *first, const void *second) {
  const recorded_program *a = first, *b = second;
  const int order = strcmp(a->key, b->key);
  return order ? order : strcmp(a->release, b->release);
}

static recorded_program *find_program(const record *in, const recorded_program *sought) {
  recorded_program *const *found = tfind(sought, &in->tree, compare_programs);
  return found ? *found : NULL;
}

// The copy has no capabilities yet.
static recorded_program *add_program(record *to, const recorded_program *model) {
  const size_t key_bytes = strlen(model->key) + 1;
  recorded_program *added = malloc(sizeof *added + key_bytes);
  if (!added) return NULL;
  *added = *model;
  added->capability_count = 0;
  added->key = memcpy(added + 1, model->key, key_bytes);
  if (!tsearch(added, &to->tree, compare_programs)) {
    free(added);
    return NULL;
  }
  *(to->first ? &to->last->next : &to->first) = added;
  return to->last = added;
}

// Programs with one release and key become one, with the capabilities of all.
static bool merge_program(record *to, const recorded_program *heading, failure *why) {
  recorded_program *program = find_program(to, heading);
  if (!program) program = add_program(to, heading);
  if (!program) return refuse_memory(why);
  for (int k = 0; k < heading->capability_count; k++) {
    if (has_capability(program, heading->capabilities[k])) continue;
    if (program->capability_count == MAX_RECORDED_CAPABILITIES)
      return fail(why, IMPEL_ERROR_LIMIT, "A record may name at most %d compute capabilities for one program.",
                  MAX_RECORDED_CAPABILITIES);
    program->capabilities[program->capability_count++] = heading->capabilities[k];
  }
  return true;
}

bool record_add(record *to, const char *key, int compute_capability, failure *why) {
  const recorded_program heading = {
      .release = IMPEL_VERSION, .capability_count = 1, .capabilities = {compute_capability}, .key = key};
  return merge_program(to, &heading, why);
}

void record_free(record *done) {
  while (done->first) {
    recorded_program *next = done->first->next;
    tdelete(done->first, &done->tree, compare_programs);
    free(done->first);
    done->first = next;
  }
}

// ---- Reading

typedef struct reader {
  const char *path;
  char *rest; // of the file
  int line;
  failure *why;
} reader;

// The next line that is not blank, from its first word on, or null.
static char *next_line(reader *in) {
  while (in->rest) {
    char *line = strsep(&in->rest, "\n");
    in->line++;
    line += strspn(line, BLANKS);
    if (*line) return line;
  }
  return NULL;
}

// Cuts a word off a line. It is empty at the line's end.
static const char *next_word(char **line) {
  if (!*line) return "";
  *line += strspn(*line, BLANKS);
  return strsep(line, BLANKS);
}

static bool takes_word(char **line, const char *word) { return strcasecmp(next_word(line), word) == 0; }

// 0 unless the word is a positive number.
static int number_in(const char *word) {
  char *end;
  const long number = strtol(word, &end, 10);
  return *end || number < 0 || number > LARGEST_NUMBER ? 0 : (int)number;
}

static bool refuse_line(const reader *in, const char *wanted) {
  return fail(in->why, IMPEL_ERROR_ARGUMENT, "%s:%d: The record is damaged, or is no record: %s should stand here.",
              in->path, in->line, wanted);
}

static bool read_version(const reader *in, char *line) {
  const int version = takes_word(&line, "record") ? number_in(next_word(&line)) : 0;
  if (version == 0) return refuse_line(in, "`impel record 1`");
  return version <= FORMAT_VERSION ||
         fail(in->why, IMPEL_ERROR_ARGUMENT,
              "%s:%d: The record has format %d, and Impel %s reads up to format %d. Use a later release.", in->path,
              in->line, version, IMPEL_VERSION, FORMAT_VERSION);
}

static bool read_heading(const reader *in, char *line, recorded_program *heading) {
  *heading = (recorded_program){.path = in->path, .line = in->line};
  bool ok = snprintf(heading->release, sizeof heading->release, "%s", next_word(&line)) < RECORDED_RELEASE_BYTES &&
            takes_word(&line, "for");
  for (const char *word; ok && *(word = next_word(&line));) {
    ok = heading->capability_count < MAX_RECORDED_CAPABILITIES && number_in(word) > 0;
    if (ok) heading->capabilities[heading->capability_count++] = number_in(word);
  }
  return (ok && heading->capability_count > 0) || refuse_line(in, "`program RELEASE for CAPABILITY...`");
}

static bool read_program(reader *in, char *line, record *to) {
  recorded_program heading;
  if (!read_heading(in, line, &heading)) return false;
  text key = {0};
  while ((line = next_line(in)) && *line == '|') recipe_key(&key, line + 1 + (line[1] == ' '));
  heading.key = key.data;
  const bool ok = key.out_of_memory                              ? refuse_memory(in->why)
                  : key.length == 0 || !takes_word(&line, "end") ? refuse_line(in, "a line of the program, or `end`")
                                                                 : merge_program(to, &heading, in->why);
  text_free(&key);
  return ok;
}

// Records may be joined end to end, so the version may come again. `has_version` says that it came before.
static bool read_lines(reader *in, record *to, bool has_version) {
  bool ok = true;
  for (char *line; ok && (line = next_line(in)); has_version = true) {
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0) line += strlen(BYTE_ORDER_MARK);
    const char *word = next_word(&line);
    if (strcasecmp(word, "impel") == 0)
      ok = read_version(in, line);
    else if (has_version && strcasecmp(word, "program") == 0)
      ok = read_program(in, line, to);
    else
      ok = refuse_line(in, has_version ? "`program`" : "`impel record 1`");
  }
  return ok;
}

// Reads on from where the last reading ended.
static bool read_open_file(int file, record_file *known, failure *why) {
  const char *path = known->path;
  text contents = {0};
  char part[1 << 14];
  ssize_t got;
  bool is_text = true;
  while (is_text && (got = TEMP_FAILURE_RETRY(read(file, part, sizeof part))) > 0) {
    text_add_bytes(&contents, part, (size_t)got);
    is_text = !memchr(part, '\0', (size_t)got);
  }
  reader in = {path, contents.data, known->lines, why};
  const bool ok = got < 0                  ? refuse_file("read", path, why)
                  : contents.out_of_memory ? refuse_memory(why)
                  : !is_text
                      ? fail(why, IMPEL_ERROR_ARGUMENT, "%s is not a record: it holds bytes that are not text.", path)
                      : read_lines(&in, &known->contents, known->bytes > 0);
  if (ok && contents.length > 0) {
    known->bytes += (off_t)contents.length;
    known->lines = in.line - 1;
  }
  text_free(&contents);
  return ok;
}

bool record_read(record *to, const char *path, failure *why) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return refuse_file("opened", path, why);
  record_file whole = {.path = path, .contents = *to};
  const bool ok = read_open_file(file, &whole, why);
  *to = whole.contents;
  close(file);
  return ok;
}

// ---- Writing

static void write_program(text *to, const recorded_program *program, const record *present) {
  const recorded_program *known = find_program(present, program);
  int written = 0;
  for (int k = 0; k < program->capability_count; k++) {
    if (has_capability(known, program->capabilities[k])) continue;
    if (written++ == 0) text_add(to, "\nprogram %s for", program->release);
    text_add(to, " %d", program->capabilities[k]);
  }
  if (written == 0) return;
  for (const char *line = program->key; *line; line = strchr(line, '\n') + 1)
    text_add(to, "\n| %.*s", (int)strcspn(line, "\n"), line);
  text_add(to, "\nend\n");
}

// A write that fails is taken back, so that the file stays a record.
static bool write_end(int file, const char *path, const text *added, failure *why) {
  const off_t size = lseek(file, 0, SEEK_END);
  errno = ENOSPC; // a short write sets none
  if (added->length == 0 || write(file, added->data, added->length) == (ssize_t)added->length) return true;
  refuse_file("written", path, why);
  if (ftruncate(file, size) != 0) failure_add(why, " Its end may be damaged.");
  return false;
}

static bool append_to_open_file(int file, record_file *to, const record *found, failure *why) {
  const off_t size = lseek(file, 0, SEEK_END);
  if (size < to->bytes || !to->contents.first) { // somebody emptied it, or it was empty
    record_free(&to->contents);
    *to = (record_file){.path = to->path};
  }
  lseek(file, to->bytes, SEEK_SET);
  if (!read_open_file(file, to, why)) return false;
  text added = {0};
  if (!to->contents.first) text_add(&added, "%simpel record %d\n", size > 0 ? "\n" : "", FORMAT_VERSION);
  for (const recorded_program *each = found->first; each; each = each->next) write_program(&added, each, &to->contents);
  const bool ok = added.out_of_memory ? refuse_memory(why) : write_end(file, to->path, &added, why);
  text_free(&added);
  return ok;
}

bool record_append(record_file *to, const record *found, failure *why) {
  const char *path = to->path;
  const int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, DEFFILEMODE);
  if (file < 0) return refuse_file("opened", path, why);
  // Some network file systems have no locks. At worst a program is then written twice.
  TEMP_FAILURE_RETRY(flock(file, LOCK_EX));
  const bool ok = append_to_open_file(file, to, found, why);
  flock(file, LOCK_UN); // a forked child may hold the descriptor too
  return close(file) == 0 ? ok : refuse_file("written", path, why);
}
