// Refuses a name that may mean one thing to the user's compiler and another to the translator.
#include "translator/generate.h"
#include "translator/parser/parser.h"
#include "translator/preprocessor/shared_file.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

// The macros are those of IMPEL_HEADERS_HERE. A name also stands for its twin that ends in f.
static const struct {
  const char *header, *macro, *feature_macro, *names;
} library_headers[] = {
    {"stdlib.h", "EXIT_FAILURE", NULL, " abs labs llabs "},
    {"inttypes.h", "PRIdMAX", NULL, " imaxabs "},
    {"string.h", "_STRING_H", "IMPEL_HAS_STRNLEN", " strnlen "},
    {"string.h", "_STRING_H", NULL,
     " memchr memcmp memcpy memmove memset strcat strchr strcmp strcpy strcspn strlen strncmp strncpy strpbrk strrchr"
     " strspn strstr "},
    {"ctype.h", "_CTYPE_H", NULL,
     " isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower"
     " toupper "},
    {"complex.h", "_Complex_I", NULL,
     " cabs carg ccos ccosh cexp cimag clog conj cpow creal csin csinh csqrt ctan ctanh "},
    {"math.h", "FP_ILOGB0", "IMPEL_HAS_BESSEL", " j0 j1 y0 y1 "},
    {"math.h", "FP_ILOGB0", "IMPEL_HAS_SINCOS", " sincos "},
    {"math.h", "FP_ILOGB0", "IMPEL_HAS_EXP10", " exp10 "},
    {"math.h", "FP_ILOGB0", "IMPEL_HAS_RSQRT", " rsqrt "},
    {"math.h", "FP_ILOGB0", NULL,
     " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim floor fma"
     " fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan"
     " nearbyint nextafter pow remainder remquo rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc "},
};

static bool is_among(const char *names, const char *name) {
  const size_t length = strlen(name);
  const size_t stem = length > 1 && name[length - 1] == 'f' ? length - 1 : length;
  for (const char *at = names + 1; *at; at += strcspn(at, " ") + 1) {
    const size_t listed = strcspn(at, " ");
    if ((listed == length || listed == stem) && strncmp(at, name, listed) == 0) return true;
  }
  return false;
}

enum { ALL_NAMES_BYTES = 2048 }; // of the table, with the twins

// The names that the program itself defines, each between spaces.
static _Atomic(const char *) replaced_names;

// A program may hold a stub for a function of the C library, or a sanitizer's stand-in.
static bool is_defined_by_program(const char *name) {
  void *address = dlsym(RTLD_DEFAULT, name);
  Dl_info place;
  const struct link_map *holder = NULL;
  const ElfW(Sym) *entry = NULL;
  char stand_in[64];
  snprintf(stand_in, sizeof stand_in, "__interceptor_%s", name);
  return address && address != dlsym(RTLD_NEXT, name) && dladdr1(address, &place, (void **)&holder, RTLD_DL_LINKMAP) &&
         !holder->l_name[0] && dladdr1(address, &place, (void **)&entry, RTLD_DL_SYMENT) && entry &&
         entry->st_shndx != SHN_UNDEF && !dlsym(RTLD_DEFAULT, stand_in);
}

// Two threads may both look. Any lock could deadlock with the loader's, under which constructors call the library.
void find_replaced_functions(void) {
  if (replaced_names) return;
  char found[ALL_NAMES_BYTES] = " ", *end = found + 1;
  for (size_t i = 0; i < sizeof library_headers / sizeof *library_headers; i++)
    for (const char *at = library_headers[i].names + 1; *at; at += strcspn(at, " ") + 1)
      for (int is_float = 0; is_float < 2; is_float++) {
        char name[16];
        snprintf(name, sizeof name, "%.*s%s", (int)strcspn(at, " "), at, is_float ? "f" : "");
        if (is_defined_by_program(name)) end = stpcpy(stpcpy(end, name), " ");
      }
  dlerror();
  char *kept = strdup(found);
  if (!atomic_compare_exchange_strong(&replaced_names, &(const char *){NULL}, kept)) free(kept);
}

void refuse_if_own_function(parser *p, const char *name) {
  const impel_declaration *user = p->at.item ? p->at.item->origin : NULL;
  if (!user || !(user->char_kind & IMPEL_FACT_HEADERS) || user->char_kind & IMPEL_FACT_BUILT_IN) return;
  const char *missing = missing_headers(user), *replaced = replaced_names;
  if (replaced && strstr(replaced, CODE(p, " %s ", name)))
    refuse(p,
           "uses `%s`, which the program defines in place of the C library's. Define it inside IMPEL_SHARED, or give "
           "it another name.",
           name);
  for (size_t i = 0; i < sizeof library_headers / sizeof *library_headers; i++) {
    if (!is_among(library_headers[i].names, name)) continue;
    const char *header = library_headers[i].header, *feature = library_headers[i].feature_macro;
    const bool is_left_out = feature && strstr(missing, feature);
    if (!is_left_out && (!strstr(missing, library_headers[i].macro) || shared_code_includes(user, header))) return;
    refuse(p,
           "uses `%s`, which is not shared, and which no <%s> declares there. If it is your own, define it inside "
           "IMPEL_SHARED. For the C library's, include that header%s.",
           name, header, is_left_out ? " under _GNU_SOURCE" : "");
  }
}

void refuse_if_hidden_by_macro(parser *p, const char *name) {
  const impel_declaration *user = p->at.item ? p->at.item->origin : NULL;
  if (!user || !user->shared_file || !user->text) return;
  const catalog_entry *entry = dictionary_get(&p->file.catalog->names, name);
  if (!entry || !entry->item || entry->item->origin == user) return;
  const char *question = CODE(p, "%p %s", (const void *)user, name);
  if (dictionary_get(&p->items_read, question)) return;
  dictionary_set(&p->memory, &p->items_read, question, p);
  if (macro_may_hide(name, entry->item->origin, user))
    refuse(p,
           "uses `%s`, which is shared but may also be a macro there. Name it in the parentheses of "
           "IMPEL_BEGIN_SHARED, with the macro's parameters if it has some.",
           name);
}
