// One walk serves both purposes, so the words always lie where the text expects them.
#include "gpu/jit/bindings.h"

#include "checking/guards/guard.h"
#include "range/layout.h"
#include "translator/translate.h"

#include <impel/span.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// What a walk gathers only for a compile.
typedef struct spelling {
  text types, translations;
  size_t weight; // of the user's functions together
  bool has_probe;
  module *facts;
} spelling;

enum { MAX_CAPTURES = MAX_WORDS / 5 };

typedef struct walk {
  uint64_t *words;
  int word_count;
  bool may_guard;
  bool has_guards, functions_can_fault;
  guard_capture *captured; // has room for MAX_CAPTURES
  unsigned captured_count;
  signature *signature;
  spelling *spelling; // or null
  failure *why;
  bool failed;
} walk;

// Tokens beside the kinds of views.
enum { TOKEN_ABSENT = 64, TOKEN_GIVEN, TOKEN_STRIDED, TOKEN_GUARDED };

enum { LIGHT_WEIGHT = 2500, MEDIUM_WEIGHT = 5000, ROUTINE_WEIGHT = 1800, PROBE_WEIGHT = 600, COPIED_BYTE_WEIGHT = 24 };

static void refuse_size(walk *w) {
  w->failed =
      !fail(w->why, IMPEL_ERROR_LIMIT,
            "The call's lazy ranges and captures are too many for one GPU kernel. Store one of the ranges first.");
}

static void note(walk *w, uint64_t token) {
  signature *to = w->signature;
  if (to->length == MAX_SIGNATURE_TOKENS) {
    refuse_size(w);
    return;
  }
  to->tokens[to->length++] = token;
  to->hash = (to->hash ^ token) * UINT64_C(0x9e3779b97f4a7c15);
}

PRINTF_LIKE(2) static void add_phrase(walk *w, const char *format, ...) {
  char phrase[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(phrase, sizeof phrase, format, arguments);
  va_end(arguments);
  text_add(&w->spelling->types, "%s", phrase);
}

// A warm call spells nothing, and should not pay for the arguments either.
#define SAY(w, ...) ((w)->spelling ? add_phrase(w, __VA_ARGS__) : (void)0)

// Returns the index of the first.
static int add_words(walk *w, const void *bytes, size_t size) {
  const int count = (int)((size + sizeof *w->words - 1) / sizeof *w->words);
  if (w->word_count + count >= MAX_WORDS) {
    refuse_size(w);
    return 0;
  }
  memcpy(w->words + w->word_count, bytes, size);
  w->word_count += count;
  return w->word_count - count;
}

// Adds words, and closes a type with the index of the first.
static void close_with_words(walk *w, const void *bytes, size_t size) {
  const int first = add_words(w, bytes, size);
  SAY(w, "%d>", first);
}

static void spell_type(walk *w, const impel_type *type) {
  static const char *const numbers[] = {
      [IMPEL_KIND_BOOL] = "bool",
      [IMPEL_KIND_INT8] = "signed char",
      [IMPEL_KIND_UINT8] = "u8",
      [IMPEL_KIND_INT16] = "short",
      [IMPEL_KIND_UINT16] = "u16",
      [IMPEL_KIND_INT32] = "int",
      [IMPEL_KIND_UINT32] = "u32",
      [IMPEL_KIND_INT64] = "i64",
      [IMPEL_KIND_UINT64] = "u64",
      [IMPEL_KIND_FLOAT] = "float",
      [IMPEL_KIND_DOUBLE] = "double",
      [IMPEL_KIND_INT128] = "__int128",
      [IMPEL_KIND_UINT128] = "unsigned __int128",
      [IMPEL_KIND_FLOAT16] = "impel_half<11>",
      [IMPEL_KIND_BFLOAT16] = "impel_half<8>",
      [IMPEL_KIND_FLOAT_COMPLEX] = "impel_complex<float>",
      [IMPEL_KIND_DOUBLE_COMPLEX] = "impel_complex<double>",
  };
  if (!type_is_number(type))
    SAY(w, "Bytes<%zu, %zu>", type->size, type->alignment);
  else if (type->kind == IMPEL_KIND_LONG_DOUBLE)
    w->failed =
        !fail(w->why, IMPEL_ERROR_COMPILE, "A GPU has no long double. Use double, or run the call on the host.");
  else
    SAY(w, "%s", numbers[type->kind]);
}

// Walks a type, and the text that follows it.
static void walk_type(walk *w, const impel_type *type, const char *after) {
  note(w, type->index);
  if (!w->spelling) return;
  spell_type(w, type);
  SAY(w, "%s", after);
}

static void spell_layout(walk *w, const impel_type *type) {
  if (type_is_number(type)) {
    SAY(w, "Number<");
    spell_type(w, type);
  } else if (type->class != TYPE_STRUCT) {
    SAY(w, "Record<Member<Number<u8>, 0, %zu, 1>", type->size);
  } else {
    SAY(w, "Record<");
    for (int k = 0; k < type->field_count; k++) {
      const field *member = &type->fields[k];
      SAY(w, "%sMember<", k > 0 ? ", " : "");
      spell_layout(w, member->type);
      SAY(w, ", %zu, %zu, %zu>", member->offset, member->count, member->type->size);
    }
  }
  SAY(w, ">");
}

// Guesses how much code one use of a function becomes, in bytes of its source.
static size_t weight_of(const user_function *user, const translation *translated) {
  static const char *const long_routines[] = {"::sin",  "::cos",   "::tan",  "::asin", "::acos",   "::atan",
                                              "::exp",  "::log",   "::pow",  "::erf",  "::lgamma", "::tgamma",
                                              "::cbrt", "::hypot", "::fmod", "::rem"};
  size_t weight = translated->weight + COPIED_BYTE_WEIGHT * translated->copied_bytes;
  // Copies of a loop or a lookup cannot overlap each other's loads, as copies of a few checks can.
  if (translated->has_checks) weight += translated->has_loops || translated->looks_up ? MEDIUM_WEIGHT : 0;
  if (translated->has_checks && weight <= LIGHT_WEIGHT) weight = LIGHT_WEIGHT + 1;
  for (size_t k = 0; k < sizeof long_routines / sizeof *long_routines; k++)
    if (strstr(translated->code, long_routines[k])) weight += ROUTINE_WEIGHT;
  return user->result && user->result->size > MAX_SMALL_BYTES ? weight + MEDIUM_WEIGHT : weight;
}

// Each element that a thread handles at once costs a copy of the user's functions, and many long ones compile slowly.
static int most_unrolled(size_t weight) { return weight <= LIGHT_WEIGHT ? 64 : weight <= MEDIUM_WEIGHT ? 4 : 1; }

static const translation *translation_for(const walk *w, const user_function *user) {
  return w->may_guard ? translate_guarded(user, w->why) : translate(user, w->why);
}

static void spell_user_function(walk *w, const user_function *user, const translation *translated) {
  text_add(&w->spelling->types, "%s::call, ", translated->name);

  module *facts = w->spelling->facts;
  for (int k = 0; k < facts->function_count; k++)
    if (strcmp(translation_for(w, facts->functions[k])->name, translated->name) == 0) return;
  if (facts->function_count == MAX_USER_FUNCTIONS) {
    refuse_size(w);
    return;
  }
  facts->functions[facts->function_count++] = user;
  facts->looks_up |= translated->looks_up;
  if (translated->has_guards && translated->stack_slack > facts->stack_slack)
    facts->stack_slack = translated->stack_slack;
  facts->may_recurse |= translated->stack_slack > 0;
  facts->prints |= strstr(translated->code, "printf") != NULL;
  w->spelling->weight += weight_of(user, translated);
  text_add(&w->spelling->translations, "%s\n", translated->code);
}

static void add_captured(walk *w, const translation *translated, const char *captures) {
  if (w->captured_count + (unsigned)translated->addresses.captured_count > MAX_CAPTURES) refuse_size(w);
  for (int k = 0; k < translated->addresses.captured_count && !w->failed; k++) {
    const captured_address *each = &translated->addresses.captured[k];
    impel_span span = {0};
    memcpy(each->is_span ? (void *)&span : (void *)&span.memory.data, captures + each->offset,
           each->is_span ? sizeof span : sizeof span.memory.data);
    const guard_region given = {(uintptr_t)span.memory.data, (uint64_t)span.length * (span.memory.element >> CHAR_BIT)};
    w->captured[w->captured_count++] = capture_to_arm(given, each->size, each->alignment);
  }
}

static void walk_user_function(walk *w, const function *bound) {
  const user_function *user = bound->user;
  const translation *translated = translation_for(w, user);
  w->failed |= !translated;
  if (!translated) return;
  note(w, user->id);
  w->has_guards |= translated->has_guards;
  w->functions_can_fault |= translated->can_fault;
  SAY(w, "%s%s<", bound->descending ? "Swapped<" : "",
      translated->can_fault ? "Checked"
      : bound->result       ? "User"
                            : "Effect");
  if (w->spelling) spell_user_function(w, user, translated);
  if (bound->result) walk_type(w, bound->result, ", ");
  if (translated->can_fault) SAY(w, "%s%u, ", bound->result ? "" : "void, ", w->captured_count);
  add_captured(w, translated, bound->captures);
  close_with_words(w, bound->captures, user->captures ? user->captures->size : 0);
  if (bound->descending) SAY(w, ">");
}

static void walk_probe(walk *w, const impel_span *table) {
  const uint64_t words[] = {(uintptr_t)table->memory.data, (uint64_t)table->length, table->memory.element >> CHAR_BIT};
  if (w->spelling) w->spelling->weight += PROBE_WEIGHT, w->spelling->has_probe = true;
  SAY(w, "Probe<");
  close_with_words(w, words, sizeof words);
}

static void walk_function(walk *w, const function *bound) {
  static const struct {
    const char *name;
    bool compares;
  } builtins[] = {
      [FUNCTION_PLUS] = {"Plus", false},
      [FUNCTION_TIMES] = {"Times", false},
      [FUNCTION_MIN] = {"Min", true},
      [FUNCTION_MAX] = {"Max", true},
      [FUNCTION_BIT_AND] = {"BitAnd", false},
      [FUNCTION_BIT_OR] = {"BitOr", false},
      [FUNCTION_BIT_XOR] = {"BitXor", false},
      [FUNCTION_LOGICAL_AND] = {"LogicalAnd", false},
      [FUNCTION_LOGICAL_OR] = {"LogicalOr", false},
      [FUNCTION_MINUS] = {"Minus", false},
      [FUNCTION_LESS] = {"BuiltinLess", true},
      [FUNCTION_EQUAL] = {"BuiltinEqual", true},
      [FUNCTION_NOT] = {"Not", false},
      [FUNCTION_HASH] = {"BuiltinHash", true},
  };
  note(w, 2 * (uint64_t)bound->kind + bound->descending);
  if (bound->kind == FUNCTION_USER) {
    walk_user_function(w, bound);
    return;
  }
  if (bound->kind == FUNCTION_PROBE) {
    walk_probe(w, bound->parts[0]->captures);
    return;
  }
  if (bound->kind == FUNCTION_LOOKUP) {
    SAY(w, "Lookup<%s", bound->parameters[1]->class == TYPE_SPAN ? "true" : "false");
    for (int k = 0; k < part_count(bound); k++) {
      SAY(w, ", ");
      walk_function(w, bound->parts[k]);
    }
    SAY(w, ">");
    return;
  }
  const bool by_fields = !builtins[bound->kind].compares && !type_is_number(bound->parameters[0]);
  const bool has_layout = builtins[bound->kind].compares || by_fields;
  SAY(w, by_fields ? "ByFields<%s, " : "%s<", builtins[bound->kind].name);
  walk_type(w, bound->parameters[0], has_layout ? ", " : "");
  if (w->spelling && has_layout) spell_layout(w, bound->parameters[0]);
  SAY(w, "%s>", bound->descending ? ", true" : "");
}

static void walk_constant(walk *w, const impel_type *type, const void *value) {
  SAY(w, "Constant<");
  walk_type(w, type, ", ");
  close_with_words(w, value, type->size);
}

static void walk_view(walk *w, const view *range, const view *given);

// Walks the children, and closes the parent's type.
static void walk_children(walk *w, const view *parent, const view *given) {
  note(w, (uint64_t)parent->child_count);
  for (int k = 0; k < parent->child_count; k++) {
    SAY(w, ", ");
    if (parent->kind == VIEW_ZIP) SAY(w, "Column<%zu, ", parent->type->fields[k].offset);
    walk_view(w, parent->children[k], given);
    if (parent->kind == VIEW_ZIP) SAY(w, ">");
  }
  SAY(w, ">");
}

static void walk_stored(walk *w, const view *range) {
  const bool is_strided = !view_is_contiguous(range);
  const uint64_t words[] = {(uintptr_t)range->data, (uint64_t)range->step};
  if (is_strided) note(w, TOKEN_STRIDED);
  SAY(w, "%s<", is_strided ? "Strided" : "Stored");
  walk_type(w, range->type, ", ");
  close_with_words(w, words, is_strided ? sizeof words : sizeof *words);
}

// Each axis after the first has its extent, its stride, and a multiplier and a shift that divide by the extent.
static void walk_layout(walk *w, const view *indices) {
  const grid_layout *places = layout_in(indices);
  const bool is_short = layout_length(places) <= INT32_MAX;
  int64_t words[4 * MAX_AXES] = {indices->first, indices->step, places->offset, places->stride[0]};
  for (int k = 1; k < places->axis_count; k++) {
    const int64_t extent = places->extent[k], shift = 31 + 64 - __builtin_clzll((uint64_t)extent - 1);
    const int64_t axis[] = {extent, places->stride[k], is_short ? (INT64_C(1) << shift) / extent + 1 : 0, shift};
    memcpy(words + 4 * k, axis, sizeof axis);
  }
  note(w, 2 * (uint64_t)places->axis_count + is_short);
  SAY(w, "Positions<%s, %d, ", is_short ? "u32" : "u64", places->axis_count);
  close_with_words(w, words, 4 * (size_t)places->axis_count * sizeof *words);
}

static void walk_permute(walk *w, const view *range, const view *given) {
  if (view_is_laid_out(range)) {
    SAY(w, "LaidOut<");
    walk_view(w, range->children[0], NULL);
    SAY(w, ", ");
    walk_view(w, range->children[1], NULL);
    SAY(w, ">");
    return;
  }
  const int64_t words[] = {range->children[0]->length, range->argument};
  if (w->spelling) w->spelling->facts->can_fault = true;
  SAY(w, "Permute<");
  walk_view(w, range->children[0], NULL); // it is read at other positions
  SAY(w, ", ");
  walk_view(w, range->children[1], given);
  SAY(w, ", ");
  close_with_words(w, words, sizeof words);
}

static void walk_view(walk *w, const view *range, const view *given) {
  if (range == given) {
    note(w, TOKEN_GIVEN);
    SAY(w, "Given<");
    walk_type(w, range->type, ">");
    return;
  }
  note(w, range->kind);
  switch (range->kind) {
  case VIEW_STORED: walk_stored(w, range); return;
  case VIEW_CONSTANT: walk_constant(w, range->type, range->data); return;
  case VIEW_PERMUTE: walk_permute(w, range, given); return;
  case VIEW_LAYOUT: walk_layout(w, range); return;
  case VIEW_SEQUENCE:
    SAY(w, "Sequence<");
    close_with_words(w, (const int64_t[]){range->first, range->step}, 2 * sizeof(int64_t));
    return;
  case VIEW_MAP:
    SAY(w, "Map<");
    walk_function(w, range->function);
    break;
  case VIEW_MAPPED_OUTPUT:
    SAY(w, "MappedOutput<");
    walk_type(w, range->type, ", ");
    walk_function(w, range->function);
    break;
  case VIEW_FIELD:
    note(w, (uint64_t)range->first);
    SAY(w, "Field<");
    walk_type(w, range->type, ", ");
    SAY(w, "%d", (int)range->first);
    break;
  case VIEW_CONVERT:
  case VIEW_ZIP:
  case VIEW_DISCARD:
    SAY(w, "%s<", range->kind == VIEW_CONVERT ? "Convert" : range->kind == VIEW_ZIP ? "Zip" : "Discard");
    walk_type(w, range->type, "");
    break;
  }
  walk_children(w, range, given);
}

static void walk_binding(walk *w, const binding *bound) {
  note(w, (uintptr_t)bound->name);
  note(w, bound->subject ? bound->kind : TOKEN_ABSENT + bound->kind);
  if (bound->kind == BINDING_CONSTANT) {
    note(w, (uint64_t)bound->constant);
    SAY(w, "constexpr int %s = %d;\n", bound->name, bound->constant);
    return;
  }
  SAY(w, "using %s = ", bound->name);
  if (!bound->subject)
    SAY(w, "Absent");
  else if (bound->kind == BINDING_VIEW)
    walk_view(w, bound->subject, bound->given);
  else if (bound->kind == BINDING_FUNCTION)
    walk_function(w, bound->subject);
  else if (bound->kind == BINDING_VALUE)
    walk_constant(w, bound->type, bound->subject);
  else
    walk_type(w, bound->type, "");
  SAY(w, ";\n");
}

// Returns how many words the program has, or -1.
static int walk_program(program *kernels, signature *found, spelling *spelled, failure *why) {
  guard_capture captured[MAX_CAPTURES];
  walk w = {.words = kernels->arguments.words,
            .may_guard = kernels->has_guards,
            .captured = captured,
            .signature = found,
            .spelling = spelled,
            .why = why};
  found->length = 0;
  found->hash = 0;
  note(&w, (uintptr_t)kernels->file);
  for (int k = 0; k < kernels->binding_count; k++) walk_binding(&w, &kernels->bindings[k]);
  if (w.has_guards) note(&w, TOKEN_GUARDED);
  const int guard_word = w.functions_can_fault
                             ? add_words(&w, &(guard_words){.captured_count = w.captured_count}, sizeof(guard_words))
                             : -1;
  if (w.captured_count > 0) add_words(&w, captured, w.captured_count * sizeof *captured);
  if (spelled) {
    spelled->facts->has_guards = w.has_guards;
    spelled->facts->guard_word = guard_word;
    spelled->facts->can_fault |= w.functions_can_fault;
  }
  return w.failed ? -1 : w.word_count;
}

bool bindings_read(program *kernels, signature *found, failure *why) {
  return walk_program(kernels, found, NULL, why) >= 0;
}

static void add_text(text *to, const text *part) {
  text_add_bytes(to, part->data, part->length);
  to->out_of_memory |= part->out_of_memory;
}

static void include(text *to, const char *file) { text_add(to, "#include \"%s\"\n", file); }

static void write_recipe(text *to, const spelling *spelled, int word_count) {
  include(to, "core/fault.h");
  include(to, "functions/prelude.cuh");
  const module *facts = spelled->facts;
  if (facts->guard_word >= 0) include(to, facts->has_guards ? "functions/guards.cuh" : "functions/faults.cuh");
  add_text(to, &spelled->translations);
  // The word to spare gives an address to a function without captures.
  text_add(to,
           "#line 1 \"bindings\"\n"
           "constexpr int WORD_COUNT = %d, GUARD_WORD = %d, MAX_UNROLLED = %d;\n"
           "constexpr bool CAN_FAULT = %d, HAS_BRIEF_GUARDS = %d;\n",
           word_count + 1, facts->guard_word, most_unrolled(spelled->weight), facts->can_fault,
           facts->has_guards && spelled->weight <= MEDIUM_WEIGHT);
  include(to, "parts/views.cuh");
  include(to, "functions/functions.cuh");
  if (spelled->has_probe) include(to, "functions/probe.cuh");
  text_add(to, "#line 3 \"bindings\"\n");
  add_text(to, &spelled->types);
  include(to, spelled->facts->file->path);
}

bool bindings_spell(program *kernels, text *recipe, module *facts, failure *why) {
  *facts = (module){.file = kernels->file};
  spelling spelled = {.facts = facts};
  signature unused;
  const int word_count = walk_program(kernels, &unused, &spelled, why);
  if (word_count >= 0) write_recipe(recipe, &spelled, word_count);
  text_free(&spelled.types);
  text_free(&spelled.translations);
  if (recipe->out_of_memory) return fail(why, IMPEL_ERROR_MEMORY, "The host is out of memory for a kernel's source.");
  return word_count >= 0;
}
