#include "translator/generate.h"

#include "translator/parser/access.h"
#include "translator/record_definitions.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdlib.h>

enum { CAPTURE_ALIGNMENT = 8, MAX_INLINED_LOOPS = 4 };

typedef struct generation {
  parser parser;
  buffer code;
  translation *result;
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

// Runs the body with a fresh thread. Kernels inline a function many times over, which for one with many loops costs
// seconds to compile and gains nothing.
static void write_entry(generation *job, const expression *body) {
  parser *p = &job->parser;
  if (p->largest_span_element > 0)
    WRITE(job, "alignas(%zu) __device__ char nowhere[%zu];\n", p->span_alignment, p->largest_span_element);
  WRITE(job, "static %s %s enter(%s", p->loops_read > MAX_INLINED_LOOPS ? "__noinline__" : "__forceinline__",
        result_code(&p->memory, body->type->target), p->guards ? "const impel_guard guard, " : "");
  for (size_t i = 0; i < body->type->member_count; i++)
    WRITE(job, "%s%s a%zu", i > 0 ? ", " : "", parameter_code(&p->memory, body->type->members[i].type), i);
  const char *nowhere = p->largest_span_element > 0 ? "nowhere" : "";
  if (p->guards)
    WRITE(job, ") {\n  impel_reporting_thread<subject> self = {{{%s}, guard}};\n", nowhere);
  else if (p->can_fault)
    WRITE(job, ") {\n  impel_checked_thread<subject, %zu> self = {%s};\n", p->largest_span_element, nowhere);
  else
    WRITE(job, ") {\n  impel_thread self = {%s};\n", nowhere);
  WRITE(job, "  return %s(self", body->code);
  for (size_t i = 0; i < body->type->member_count; i++) WRITE(job, ", a%zu", i);
  WRITE(job, ");\n}\n");
}

// Kernels hold elements as bytes. NVRTC draws no conclusions from types, so an argument is read where it lies.
static void write_call(generation *job, const c_type *body) {
  parser *p = &job->parser;
  const c_member *parameter = body->members;
  buffer types = {0}, parameters = {0}, arguments = {0};
  if (p->guards) buffer_add(&p->memory, &arguments, "guard, ");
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
  WRITE(job, "struct call {\n  template <class R%s> static __forceinline__ R run(%sconst void *captures%s) {\n",
        buffer_text(&types), p->guards ? "const impel_guard &guard, " : "", buffer_text(&parameters));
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

static void finish(generation *job) {
  parser *p = &job->parser;
  const uint64_t hash = hash_of_code(p, job->code.data);
  const char *name = CODE(p, "%s_%016" PRIx64, numbered_name(p, p->subject->name, 0), hash);
  const uint32_t subject = (uint32_t)string_hash(name);
  const char *code = CODE(p, "namespace %s {\n[[maybe_unused]] constexpr unsigned subject = %" PRIu32 "u;\n%s}\n", name,
                          subject, job->code.data);

  translation *result = malloc(sizeof *result + strlen(name) + strlen(code) + 2);
  if (!result) arena_out_of_memory(&p->memory);
  char *name_copy = (char *)(result + 1), *code_copy = stpcpy(name_copy, name) + 1;
  stpcpy(code_copy, code);
  *result = (translation){.code = code_copy, .name = name_copy, .subject = subject, .can_fault = p->can_fault};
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
  parse_pending_functions(p);
  if (p->hides_misalignment && !p->distrusts_alignment) return;
  const bool recurses = may_recurse(p, body.within);

  WRITE(job, "%s", record_definitions(p));
  if (p->asks_about_writes) WRITE(job, "constexpr bool writes_through_pointer = %d;\n", p->writes_through_pointer);
  if (p->steps_aside) WRITE(job, "[[maybe_unused]] constexpr bool can_fault = %d;\n", p->can_fault);
  if (p->guards) WRITE(job, "static __forceinline__ bool is_function(const void *code);\n");
  WRITE(job, "#define IMPEL_STOP(result)%s\n", p->can_fault ? " if (self.has_stopped()) return result;" : "");
  WRITE(job, "%s%s%s", buffer_text(&p->forward_declarations), buffer_text(&p->constants), buffer_text(&p->definitions));
  WRITE(job, "#undef IMPEL_STOP\n#line 1 \"impel's call\"\n");
  if (p->guards) WRITE(job, "%s", static_objects(p));
  write_entry(job, &body);
  write_call(job, body.type);
  finish(job);
  job->result->may_recurse = recurses;
  job->result->copied_bytes = p->copied_bytes;
}

// Constants are worked out as a compiler does it, whatever rounding and flushing the caller has set.
translation *generate(const catalog *file, const catalog *library, const impel_declaration *function, bool guards,
                      failure *why) {
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  generation job = {0};
  for (bool goes_on = true; goes_on && !job.result; arena_free(&job.parser.memory)) {
    const bool distrusts_alignment = job.parser.hides_misalignment;
    parser_start(&job.parser, file, library);
    job.parser.subject = function;
    job.parser.guards = guards;
    job.parser.distrusts_alignment = distrusts_alignment;
    goes_on = arena_run(&job.parser.memory, why, write_translation, &job);
  }
  fesetenv(&callers);
  return job.result;
}
