// Any text at all must end in a translation or a refusal. Run as `source_fuzz ROUNDS SEED` for a longer search.
#include "check.h"

#include "core/text.h"
#include "translator/describe.h"
#include "translator/generate.h"
#include "translator/library.h"

// Words stand apart, so that a mutation can move whole tokens.
static const char shared_sample[] =
    "enum color { RED , GREEN = 2 << 1 , BLUE } ; typedef const char * name ; "
    "typedef struct item { int a , b [ GREEN ] [ 2 ] ; union { float f ; struct { short s ; } ; } ; struct { unsigned "
    "c : 3 ; } ; "
    "struct item * next ; _Alignas ( 8 ) impel_span span ; } __attribute__ ( ( aligned ( 16 ) ) ) item ; "
    "static const item table [ ] = { [ 1 ] . b [ 2 ] = { 1 , 2 } , 3 , [ 2 ] = { . s = 'x' } } ; "
    "static const name names [ ] = { \"a\\x41\\n\" \"b\" , ( void * ) 0 } ; "
    "static int ( * pick ( int k , int ( * f ) ( int ) ) ) ( int ) { return k ? f : abs ; } ";
static const char body_sample[] =
    "{ item it = { x , . f = 1.5e3f } ; __typeof__ ( x + 1L ) y = sizeof it / 2 % 3 ; char text [ ] = \"hi\" ; "
    "for ( int i = 0 ; i < x ; i ++ ) { if ( i & 1 ) continue ; else y += table [ i ] . a ; } "
    "switch ( x ) { case RED : goto end ; case 2 ... 4 : break ; default : y = - ~ ! y ; } "
    "do y -- ; while ( * ( int [ ] ) { [ 0 ... 2 ] = 1 } > y && names [ 0 ] ) ; "
    "y = ( { double d = sqrt ( y ) ; d ; } ) + _Generic ( x , int : 1 , default : 2 ) + ( & it ) -> c ; "
    "y += impel_element_tag ( ( item * ) 0 ) + __builtin_offsetof ( item , b [ 1 ] ) + __builtin_isnan ( 0x1p2 ) ; "
    "end : return pick ( x , 0 ) ( y ) ?: text [ 1 ] ; } ";

enum { MAX_WORDS = 400, DEFAULT_ROUNDS = 4000 };

static catalog library;
static int translated_count, refused_count;

static void fill_library(void *memory) { library_add_all(memory, &library); }

typedef struct trial {
  arena memory;
  catalog file;
  impel_declaration shared, function;
} trial;

static void fill_file(void *context) {
  trial *one = context;
  catalog_add_declaration(&one->memory, &one->file, &one->shared);
  catalog_add_declaration(&one->memory, &one->file, &one->function);
}

static impel_status try_text(const char *shared, const char *body) {
  static const impel_member parameter = {.type = IMPEL_SPELLING("int x", int)};
  trial one = {.shared = {.form = IMPEL_FORM_SHARED, .char_kind = IMPEL_CHAR_KIND, .file = "fuzz.c", .text = shared}};
  one.function = one.shared;
  one.function.form = IMPEL_FORM_MAP;
  one.function.name = "f";
  one.function.text = body;
  one.function.members = &parameter;
  one.function.member_count = 1;
  one.function.type = (impel_spelling)IMPEL_SPELLING("int", int);

  failure why = {.status = IMPEL_OK};
  if (arena_run(&one.memory, &why, fill_file, &one)) {
    const impel_spelling item = {"item", 96, 16, IMPEL_KIND_OTHER};
    const impel_type *type = describe(&one.file, &library, &item, false, &why);
    EXPECT(type && type->size == item.size);
    if (shared == shared_sample && body == body_sample) EXPECT(type->class == TYPE_STRUCT);
    const bool guards = (translated_count + refused_count) % 2 == 1;
    translation *made = generate(&one.file, &library, &one.function, guards, &why);
    EXPECT(made ? why.status == IMPEL_OK : strlen(why.message) > 0);
    free(made);
  }
  arena_free(&one.memory);
  (why.status == IMPEL_OK ? translated_count++ : refused_count++);
  return why.status;
}

typedef struct words {
  const char *start[MAX_WORDS];
  int count;
} words;

static words words_of(const char *sample) {
  words all = {0};
  for (const char *at = sample; *at; at = strchr(at, ' ') + 1) all.start[all.count++] = at;
  return all;
}

static int below(impel_random *stream, int limit) { return (int)impel_next_integer(stream, 0, limit - 1); }

static void add_word(text *to, const char *word) { text_add_bytes(to, word, strcspn(word, " ") + 1); }

// Drops, replaces and inserts a few words and bytes, jumps about, or stops early.
static text mutated(impel_random *stream, const words *from, const words *donor) {
  text result = {0};
  text_add(&result, " ");
  const int rarity = from->count * (1 + below(stream, 8));
  for (int i = 0; i < from->count; i++) {
    const int change = below(stream, rarity);
    if (change == 0 || change == 1) add_word(&result, donor->start[below(stream, donor->count)]);
    if (change == 2) text_add(&result, "%c", 1 + below(stream, UCHAR_MAX));
    if (change == 3) i = below(stream, from->count);
    if (change == 4 && below(stream, 4) == 0) break;
    if (change != 0 && change != 5) add_word(&result, from->start[i]);
  }
  return result;
}

// `before` and `after` are each repeated around the middle.
static impel_status try_repeated(const char *start, const char *before, const char *middle, const char *after,
                                 int count) {
  text body = {0};
  text_add(&body, "{ %s", start);
  for (int i = 0; i < count; i++) text_add_bytes(&body, before, strlen(before));
  text_add(&body, "%s", middle);
  for (int i = 0; i < count; i++) text_add_bytes(&body, after, strlen(after));
  text_add(&body, "; }");
  const impel_status status = try_text("", body.data);
  text_free(&body);
  return status;
}

static void test_limits(void) {
  enum { DEEP = 20000 };
  static const char *const nested[][4] = {
      {"", "(", "x", ")"},         {"", "{", "", "}"},        {"", "- ", "x", ""},
      {"", "x = ", "x", ""},       {"", "x ? x : ", "x", ""}, {"", "if (x) ", "", ""},
      {"int ", "*", "p", ""},      {"int ", "(", "p", ")"},   {"int p", "[1]", "", ""},
      {"int p = ", "{", "1", "}"}, {"", "({", "x", ";})"},    {"", "struct {", "int a;", "} b;"},
      {"", "sizeof ", "x", ""},    {"", "abs(", "x", ")"},    {"", "__typeof__(", "x", ")"}};
  for (size_t i = 0; i < COUNT_OF(nested); i++) {
    EXPECT(try_repeated(nested[i][0], nested[i][1], nested[i][2], nested[i][3], 20) == IMPEL_OK);
    EXPECT(try_repeated(nested[i][0], nested[i][1], nested[i][2], nested[i][3], DEEP) == IMPEL_ERROR_LIMIT);
  }
  // Length alone is no depth.
  EXPECT(try_repeated("return ", "x * 2 + ", "x", "", DEEP) == IMPEL_OK);
  EXPECT(try_repeated("", "if (x) x++; else ", "", "", DEEP) == IMPEL_OK);
  EXPECT(try_repeated("static const int table[] = {", "1, ", "}", "", DEEP) == IMPEL_OK);
  EXPECT(try_text("", "{ char a[1 << 29] = {[1 << 28] = 1}; }") == IMPEL_ERROR_LIMIT);
  EXPECT(try_text("", "{ int a[1 << 30][1 << 30]; }") == IMPEL_ERROR_COMPILE);
}

int main(int argc, char **argv) {
  static arena library_memory;
  EXPECT(arena_run(&library_memory, &(failure){.status = IMPEL_OK}, fill_library, &library_memory));
  EXPECT(try_text(shared_sample, body_sample) == IMPEL_OK);
  test_limits();

  const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_ROUNDS;
  const uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
  const words samples[] = {words_of(shared_sample), words_of(body_sample)};
  for (long round = 0; round < rounds; round++) {
    impel_random stream = impel_random_stream(seed, (uint64_t)round);
    text changed = mutated(&stream, &samples[round % 2], &samples[below(&stream, 2)]);
    try_text(round % 2 ? shared_sample : changed.data, round % 2 ? changed.data : body_sample);
    text_free(&changed);
  }
  printf("%d translated, %d refused\n", translated_count, refused_count);
  EXPECT(translated_count > rounds / 10 && refused_count > rounds / 10);
}
