#include "translator/generate.h"

#include "core/process/debugging.h"
#include "translator/guards/markers.h"
#include "translator/own_names.h"
#include "translator/parser/access.h"
#include "translator/record_definitions.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CAPTURE_ALIGNMENT = 8, MAX_INLINED_LOOPS = 4, FIXED_WEIGHT = 600 };

typedef struct generation {
  parser parser;
  buffer code;
  translation *result;
  int wanted_label;
  char *label; // gets its words, unless it is null
} generation;

#define WRITE(job, ...) buffer_add(&(job)->parser.memory, &(job)->code, __VA_ARGS__)

static void check_layout(parser *p, const c_type *type, const impel_spelling *measured) {
  if (type->size != measured->size || (is_aggregate(type) && type->alignment != measured->alignment))
    refuse(p,
           "has `%.200s`, whose declaration gives %zu bytes aligned to %zu, though the C compiler found %zu aligned to "
           "%u. Use __attribute__((packed)) or _Alignas in the struct, not a compiler option; or rebuild the program.",
           measured->text, type->size, type->alignment, measured->size, measured->alignment);
}

// Only the C compiler saw the pragmas and options that can change a layout.
static void check_signature(parser *p, const c_type *body) {
  const impel_declaration *function = p->subject;
  const size_t first = function->captures.text != NULL;
  if (body->shape != SHAPE_FUNCTION || body->member_count != first + (size_t)function->member_count) refuse_syntax(p);
  if (function->type.text) check_layout(p, body->target, &function->type);
  if (function->captures.text) check_layout(p, body->members[0].type, &function->captures);
  for (int i = 0; i < function->member_count; i++)
    check_layout(p, body->members[first + (size_t)i].type, &function->members[i].type);
}

// Kernels inline a function many times over, which for one with many loops costs seconds to compile and gains nothing.
static bool is_worth_inlining(const parser *p) { return p->loops_read <= MAX_INLINED_LOOPS; }

static void write_entry_head(generation *job, const c_type *body, const char *name, bool is_inlined) {
  parser *p = &job->parser;
  WRITE(job, "static %s %s %s(%s", is_inlined ? "__forceinline__" : "__noinline__",
        result_code(&p->memory, body->target), name, p->can_fault ? "const impel_guard guard, " : "");
  for (size_t i = 0; i < body->member_count; i++)
    WRITE(job, "%s%s a%zu", i > 0 ? ", " : "", parameter_code(&p->memory, body->members[i].type), i);
  WRITE(job, ") {\n");
}

static bool has_two_copies(const parser *p, const c_type *body) {
  return !wants_debug_info() && can_start_over(p) && is_worth_inlining(p) && body->target->shape != SHAPE_VOID &&
         !is_passed_by_reference(body->target);
}

// Runs the body with a fresh thread.
static void write_entry(generation *job, const expression *body) {
  parser *p = &job->parser;
  const bool starts_over = has_two_copies(p, body->type);
  buffer list = {0};
  for (size_t i = 0; i < body->type->member_count; i++) buffer_add(&p->memory, &list, ", a%zu", i);
  const char *arguments = buffer_text(&list);
  write_entry_head(job, body->type, starts_over ? "start_over" : "enter", !starts_over && is_worth_inlining(p));
  if (p->can_fault)
    WRITE(job, "  impel_note note;\n  impel_reporting_thread<subject> self = {{{&note}, guard%s}};\n",
          p->checks.looks_up ? ", constants" : "");
  else
    WRITE(job, "  impel_thread self = {};\n");
  WRITE(job, "  return %s%s(self%s);\n}\n", starts_over ? "careful::" : "", body->code, arguments);
  if (!starts_over) return;
  write_entry_head(job, body->type, "enter", true);
  WRITE(job, "  if (guard.is_in_doubt) return start_over(guard%s);\n", arguments);
  WRITE(job, "  impel_note note;\n  impel_checked_thread self = {{&note}, guard};\n  %s result = quick::%s(self%s);\n",
        body->type->target->code, body->code, arguments);
  WRITE(job, "  if (guard.doubt) *guard.doubt |= self.has_stopped();\n");
  WRITE(job, "  else if (__builtin_expect(self.has_stopped(), false)) result = start_over(guard%s);\n", arguments);
  WRITE(job, "  return result;\n}\n");
}

// Each statement is there once, so that a breakpoint has one place.
static void write_for_debugger(generation *job, const char *definitions) {
  parser *p = &job->parser;
  buffer functions = {0};
  expand_markers(p, &functions, definitions, COPY_CAREFUL);
  const char *renamed = with_own_names(&p->memory, buffer_text(&job->code), buffer_text(&functions));
  job->code = (buffer){0};
  WRITE(job, "%s", renamed);
}

static void write_functions(generation *job, const c_type *body) {
  parser *p = &job->parser;
  const char *declarations = buffer_text(&p->forward_declarations), *definitions = buffer_text(&p->definitions);
  if (!has_two_copies(p, body)) {
    WRITE(job, "%s%s", declarations, buffer_text(&p->constants));
    if (wants_debug_info())
      write_for_debugger(job, definitions);
    else
      expand_markers(p, &job->code, definitions, COPY_WHOLE);
    return;
  }
  WRITE(job, "%snamespace quick {\n%s", buffer_text(&p->constants), declarations);
  expand_markers(p, &job->code, definitions, COPY_QUICK);
  WRITE(job, "}\nnamespace careful {\n%s", declarations);
  expand_markers(p, &job->code, definitions, COPY_CAREFUL);
  WRITE(job, "}\n");
}

// Kernels hold elements as bytes. NVRTC draws no conclusions from types, so an argument is read where it lies.
static void write_call(generation *job, const c_type *body) {
  parser *p = &job->parser;
  const c_member *parameter = body->members;
  buffer types = {0}, parameters = {0}, arguments = {0};
  if (p->can_fault) buffer_add(&p->memory, &arguments, p->checks.stack_slack > 0 ? "guard.with_stack(), " : "guard, ");
  if (p->subject->captures.text) {
    const c_type *captures = parameter++->type;
    buffer_add(&p->memory, &arguments,
               captures->alignment > CAPTURE_ALIGNMENT ? "impel_load<%s>(captures), " : "*(%s const *)captures, ",
               captures->code);
  }
  for (int i = 0; i < p->subject->member_count; i++, parameter++) {
    buffer_add(&p->memory, &types, ", class A%d", i);
    buffer_add(&p->memory, &parameters, ", const A%d &a%d", i, i);
    buffer_add(&p->memory, &arguments, "%s*(%s const *)&a%d", i > 0 ? ", " : "", parameter->type->code, i);
  }
  WRITE(job, "struct call {\n%s", p->can_fault ? "  using Guard = impel_guard;\n" : "");
  if (p->can_fault)
    WRITE(job, "  static constexpr bool has_stretch = %d, starts_over = %d;\n", p->checks.has_stretch,
          has_two_copies(p, body));
  WRITE(job, "  template <class R%s> static __forceinline__ R run(%sconst void *captures%s) {\n", buffer_text(&types),
        p->can_fault ? "const impel_guard &guard, " : "", buffer_text(&parameters));
  if (body->target->shape == SHAPE_VOID)
    WRITE(job, "    enter(%s);\n", buffer_text(&arguments));
  else
    WRITE(job, "    R result;\n    new (&result) (%s)(enter(%s));\n    return result;\n",
          result_code(&p->memory, body->target), buffer_text(&arguments));
  WRITE(job, "  }\n};\n");
}

// It leaves out the #line directives, so that compiled kernels stay valid when a source file moves.
static uint64_t hash_of_code(parser *p, const char *code) {
  buffer kept = {0};
  for (const char *directive; (directive = strstr(code, "\n#line ")); code = strchrnul(directive + 1, '\n'))
    buffer_add(&p->memory, &kept, "%.*s", (int)(directive - code), code);
  return string_hash(CODE(p, "%s%s", buffer_text(&kept), code));
}

static void finish(generation *job, const symbol *body) {
  parser *p = &job->parser;
  const uint64_t hash = hash_of_code(p, job->code.data);
  const char *name = CODE(p, "%s_%016" PRIx64, numbered_name(p, p->subject->name, 0), hash);
  const uint32_t subject = (uint32_t)string_hash(name);
  const char *code = CODE(p, "namespace %s {\n[[maybe_unused]] constexpr unsigned subject = %" PRIu32 "u;\n%s}\n", name,
                          subject, job->code.data);

  translation facts = {.subject = subject,
                       .weight =
                           p->forward_declarations.length + p->constants.length + p->definitions.length + FIXED_WEIGHT,
                       .has_checks = p->checks.has_checks,
                       .copied_bytes = p->copied_bytes,
                       .has_loops = p->loops_read > 0,
                       .has_local_arrays = p->checks.has_local_arrays,
                       .has_effects = p->checks.has_effects,
                       .can_fault = p->can_fault,
                       .stack_slack = p->checks.stack_slack,
                       .has_guards = p->checks.uses_guards,
                       .has_loose_guards = p->checks.has_loose_guards,
                       .looks_up = p->checks.looks_up};
  describe_addresses(p, body, &facts.addresses);
  translation *result = malloc(sizeof *result + strlen(name) + strlen(code) + 2);
  if (!result) arena_out_of_memory(&p->memory);
  char *name_copy = (char *)(result + 1), *code_copy = stpcpy(name_copy, name) + 1;
  stpcpy(code_copy, code);
  *result = facts;
  result->code = code_copy;
  result->name = name_copy;
  job->result = result;
}

static void write_translation(void *context) {
  generation *job = context;
  parser *p = &job->parser;
  if (p->file.catalog->refusal)
    refuse(p, "is in a file whose shared code Impel cannot read. %s", p->file.catalog->refusal);
  p->at.token = tokenize(&p->memory, CODE(p, "%s_impel_body", p->subject->name));
  const expression body = parse_primary(p);
  check_signature(p, body.type);
  note_entry(p, body.within);
  parse_pending_functions(p);
  if (p->hides_misalignment && !p->distrusts_alignment) return;
  p->checks.stack_slack = stack_slack(p, body.within);
  settle_markers(p, buffer_text(&p->definitions));

  WRITE(job, "%s", record_definitions(p));
  if (p->asks_about_writes) WRITE(job, "constexpr bool writes_through_pointer = %d;\n", p->writes_through_pointer);
  if (p->guards) WRITE(job, "static __forceinline__ bool is_function(const void *code);\n");
  WRITE(job, "#define IMPEL_STOP(result)%s\n", p->can_fault ? " if (self.is_stopped) return result;" : "");
  write_functions(job, body.type);
  WRITE(job, "#undef IMPEL_STOP\n#line 1 \"impel's call\"\n");
  if (p->guards) WRITE(job, "%s", static_objects(p));
  write_entry(job, &body);
  write_call(job, body.type);
  finish(job, body.within);
  if (job->label && p->checks.label) snprintf(job->label, LABEL_BYTES, "%s", p->checks.label);
}

// Constants are worked out as a compiler does it, whatever rounding and flushing the caller has set.
static translation *run(generation job, const catalog *file, const catalog *library, const impel_declaration *function,
                        bool guards, failure *why) {
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  for (bool goes_on = true; goes_on && !job.result; arena_free(&job.parser.memory)) {
    const bool distrusts_alignment = job.parser.hides_misalignment;
    parser_start(&job.parser, file, library);
    job.parser.subject = function;
    job.parser.guards = guards;
    job.parser.checks.wanted_label = job.wanted_label;
    job.parser.distrusts_alignment = distrusts_alignment;
    goes_on = arena_run(&job.parser.memory, why, write_translation, &job);
  }
  fesetenv(&callers);
  return job.result;
}

translation *generate(const catalog *file, const catalog *library, const impel_declaration *function, bool guards,
                      failure *why) {
  return run((generation){0}, file, library, function, guards, why);
}

void generate_label(const catalog *file, const catalog *library, const impel_declaration *function, bool guards,
                    int number, char label[LABEL_BYTES]) {
  free(run((generation){.wanted_label = number, .label = label}, file, library, function, guards,
           &(failure){.status = IMPEL_OK}));
}
