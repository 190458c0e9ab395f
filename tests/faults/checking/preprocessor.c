// The inside of the reader of shared files: what it makes of a text, and that any text ends in a result or a refusal.
#include "check.h"

#include "core/text.h"
#include "translator/preprocessor/shared_file.h"

typedef struct reading {
  arena memory;
  impel_declaration declaration;
  const char *result;
  bool is_refused;
} reading;

static void add_record(text *to, const char *file_text) {
  static const char names[] = "a.h\0main.c";
  text_add_bytes(to, names, sizeof names);
  text_add_bytes(to, (const char *)&(uint32_t){(uint32_t)strlen(file_text)}, sizeof(uint32_t));
  text_add_bytes(to, file_text, strlen(file_text));
}

static void read_text(void *context) {
  reading *job = context;
  const char *code = shared_file_text(&job->memory, &job->declaration, &job->result);
  job->is_refused = !code;
  if (code) job->result = code;
}

static bool was_refused;

// The code or the refusal, for a file whose first line begins the shared code. `twin` is null or a file of that name.
static const char *read_file(const char *file_text, const char *twin, const char *names, const char *values) {
  text records = {0};
  add_record(&records, file_text);
  if (twin) add_record(&records, twin);
  const impel_shared_file file = {"main.c", names, values, records.data, records.data + records.length};
  reading job = {.declaration = {.file = "a.h", .line = 1, .shared_file = &file}};
  EXPECT(arena_run(&job.memory, &(failure){.status = IMPEL_OK}, read_text, &job));
  const size_t bytes = strlen(job.result) + 1;
  const char *copy = memcpy(host_bytes(bytes), job.result, bytes);
  was_refused = job.is_refused;
  arena_free(&job.memory);
  text_free(&records);
  return copy;
}

#define SHARED(code) "IMPEL_BEGIN_SHARED()\n" code "\nIMPEL_END_SHARED()"

static const struct {
  const char *file, *code;
} accepted[] = {
    {SHARED("a /* 1\r\n2 */ b\\\r\nc d // 3\\\n4\ne"), "\na\n bc\n d\n\n e"},
    {SHARED("#if 0\nit's no code\n#else\nx\n#endif"), "\n\n\n\nx"},
    {SHARED("#define F(a, ...) f(a, ## __VA_ARGS__)\n#define G(rest...) g(rest)\nF(1) F(1, 2) G(3, 4)"),
     "\n\n\nf(1) f(1, 2) g(3, 4)"},
    {SHARED("#define F(a) a\nF(x\n#if 1\ny\n#endif\n) F"), "\n\nx\n\n y\n\n F"},
    {SHARED("#define twice(a) a + again\n#define again(a) twice(a)\ntwice(1)(2)"), "\n\n\n1 + 2 + again"},
    {SHARED("#define E\n+E+ -E- L E\"s\""), "\n\n+ + - - L \"s\""},
};

static const struct {
  const char *file, *phrase;
} refused[] = {
    {SHARED("#ifdef M_PI\n#endif"), "a.h:2 tests `M_PI`"},
    {SHARED("\n#if 0\n#elif WIDTH > 1\n#endif"), "a.h:4 tests `WIDTH`"},
    {SHARED("#if 1 / 0\n#endif"), "a.h:2 has a condition that Impel cannot work out"},
    {SHARED("#error no"), "a.h:2 is an #error"},
    {SHARED("#endif"), "a.h:2 belongs to an #if before"},
    {SHARED("#include <tgmath.h>"), "a.h:2 is under <tgmath.h>"},
    {SHARED("#define F(a) a\nF(1"), "arguments do not end"},
    {"IMPEL_BEGIN_SHARED()\nx", "a.h:1 has no IMPEL_END_SHARED"},
    {"\n" SHARED("x"), "a.h:1 is not in the copy"},
};

TEST(texts_are_read_as_a_compiler_reads_them) {
  for (size_t i = 0; i < sizeof accepted / sizeof *accepted; i++) {
    const char *code = read_file(accepted[i].file, accepted[i].file, "", "");
    note_case("text %zu gave [%s]", i, code);
    EXPECT(strcmp(code, accepted[i].code) == 0);
  }
}

static void expect_refusal(const char *result, const char *phrase) {
  note_case("[%s] for [%s]", result, phrase);
  EXPECT(was_refused && strstr(result, phrase));
}

TEST(what_could_differ_from_the_compilers_view_is_refused) {
  for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
    expect_refusal(read_file(refused[i].file, NULL, "", ""), refused[i].phrase);
  expect_refusal(read_file(SHARED("x"), SHARED("y"), "", ""), "two different files");
  expect_refusal(read_file(SHARED("x"), NULL, "LIST", "1, 2"), "has a comma");
  expect_refusal(read_file(SHARED("x"), NULL, "_TGMATH_H", "1"), "<tgmath.h>");
}

TEST(deep_nesting_is_refused) {
  enum { DEPTH = 300 };
  text file = {0};
  text_add(&file, "IMPEL_BEGIN_SHARED()\n#define F(a) a\n");
  for (int i = 0; i < 2 * DEPTH; i++) text_add(&file, i < DEPTH ? "F(" : ")");
  expect_refusal(read_file(file.data, NULL, "", ""), "200 levels");
  text_free(&file);
}

TEST(any_text_ends_in_code_or_a_refusal) {
  static const char *const pieces[] = {"\n#define ",
                                       "\n#define F(a, ...) ",
                                       "\n#define G(a) ",
                                       "\n#undef ",
                                       "\n#if ",
                                       "\n#ifdef ",
                                       "\n#else",
                                       "\n#endif",
                                       "\n#include",
                                       "\n",
                                       "\\\n",
                                       "F",
                                       "G",
                                       "F(",
                                       "a",
                                       "__VA_ARGS__",
                                       "defined",
                                       "1",
                                       "#",
                                       "##",
                                       "(",
                                       ")",
                                       ")",
                                       ",",
                                       "...",
                                       " ",
                                       " ",
                                       "'",
                                       "\"",
                                       "/*",
                                       "*/"};
  enum { ROUNDS = 400, PIECES = sizeof pieces / sizeof *pieces };
  int refusals = 0;
  for (int round = 0; round < ROUNDS; round++) {
    text file = {0};
    text_add(&file, "IMPEL_BEGIN_SHARED()\n");
    for (size_t count = random_below(30); count > 0; count--) text_add(&file, "%s", pieces[random_below(PIECES)]);
    text_add(&file, "\nIMPEL_END_SHARED()");
    const char *result = read_file(file.data, NULL, "", "");
    EXPECT(!was_refused || strstr(result, "a.h:"));
    refusals += was_refused;
    text_free(&file);
  }
  EXPECT(refusals > ROUNDS / 10 && refusals < ROUNDS - ROUNDS / 10);
}
