#include "translator/describe.h"

#include "translator/parser/parser.h"

typedef struct description {
  parser parser;
  const impel_spelling *spelling;
  bool must_see_spans;
  const impel_type *result;
} description;

static const impel_type *interned(parser *p, const impel_type *model) {
  const impel_type *type = type_intern(model);
  if (!type) arena_out_of_memory(&p->memory);
  return type;
}

static const impel_type *span_type(const parser *p, const c_type *record) {
  if (record->home != &p->library || !record->name) return NULL;
  if (strcmp(record->name, "impel_span") == 0) return type_of_span(false);
  return strcmp(record->name, "impel_writable_span") == 0 ? type_of_span(true) : NULL;
}

static c_type *innermost_item(c_type *type) {
  while (type->shape == SHAPE_ARRAY) type = type->target;
  return type;
}

static bool has_plain_fields(const c_type *record) {
  for (size_t i = 0; i < record->member_count; i++)
    if (record->members[i].is_bit_field) return false;
  return !record->is_union && !record->is_opaque;
}

typedef struct field_list {
  field *fields;
  size_t count, capacity;
} field_list;

static const impel_type *describe_item(parser *p, c_type *type);

// The fields of an anonymous struct count as its parent's, and an array with no length is no part of an element.
static void add_fields(parser *p, field_list *to, const c_type *record, size_t start) {
  for (const c_member *member = record->members; member < record->members + record->member_count; member++) {
    if (member->is_bit_field || member->type->size == 0) continue;
    if (!member->name && has_plain_fields(member->type)) {
      add_fields(p, to, member->type, start + member->offset);
      continue;
    }
    c_type *item = innermost_item(member->type);
    to->fields = arena_reserve(&p->memory, to->fields, &to->capacity, to->count + 1, sizeof(field));
    to->fields[to->count++] = (field){.name = member->name ? member->name : "an anonymous member",
                                      .type = describe_item(p, item),
                                      .offset = start + member->offset,
                                      .count = member->type->size / item->size,
                                      .is_array = item != member->type};
  }
}

static bool holds_span(parser *p, c_type *type) {
  type = natural_type(innermost_item(type));
  if (type->shape != SHAPE_RECORD) return false;
  describe_item(p, type);
  return type->holds_span;
}

static const impel_type *describe_record(parser *p, c_type *record) {
  impel_type model = {.class = has_plain_fields(record) ? TYPE_STRUCT : TYPE_OPAQUE,
                      .size = record->size,
                      .alignment = record->alignment,
                      .name = record->name ? record->name : "an unnamed struct",
                      .definition =
                          record->body ? tokens_text(&p->memory, record->body, token_skip(record->body)) : ""};
  for (size_t i = 0; i < record->member_count; i++) record->holds_span |= holds_span(p, record->members[i].type);
  if (model.class == TYPE_OPAQUE && record->holds_span) refuse(p, "has a span in a union or beside a bit-field.");
  field_list list = {0};
  if (model.class == TYPE_STRUCT) add_fields(p, &list, record, 0);
  model.fields = list.fields;
  model.field_count = (int)list.count;
  return interned(p, &model);
}

static const impel_type *describe_item(parser *p, c_type *type) {
  type = natural_type(type);
  if (kind_in_program(p, type) != IMPEL_KIND_OTHER) return type_of_kind(type->kind);
  if (type->shape == SHAPE_POINTER) return type_of_pointer();
  if (type->shape != SHAPE_RECORD) {
    const impel_type model = {.class = TYPE_OPAQUE,
                              .size = type->size,
                              .alignment = type->alignment,
                              .name = type->name ? type->name : type->code,
                              .definition = ""};
    return interned(p, &model);
  }
  if (type->description) return type->description;
  type->description = span_type(p, type);
  type->holds_span = type->description != NULL;
  if (!type->description) type->description = describe_record(p, type);
  return type->description;
}

static void read_type(void *context) {
  description *job = context;
  parser *p = &job->parser;
  p->at.token = tokenize(&p->memory, job->spelling->text);
  c_type *type = complete(p, parse_type_name(p).type);
  if (type->shape == SHAPE_ARRAY) refuse(p, "is an array.");
  if (type->size != job->spelling->size || type->alignment != job->spelling->alignment)
    refuse(p, "has a layout that a pragma, an attribute or a compiler option changed.");
  job->result = describe_item(p, type);
  if (type->shape != SHAPE_RECORD || !type->natural) return;
  impel_type model = *job->result;
  model.alignment = type->alignment;
  job->result = interned(p, &model);
}

static void make_opaque(void *context) {
  description *job = context;
  parser *p = &job->parser;
  const token *name = simple_type_name(tokenize(&p->memory, job->spelling->text));
  if (job->must_see_spans && name && catalog_leads_to_span(&p->memory, p->file.catalog, name->text)) return;
  const impel_type model = {.class = TYPE_OPAQUE,
                            .size = job->spelling->size,
                            .alignment = job->spelling->alignment,
                            .name = name ? name->text : job->spelling->text,
                            .definition = ""};
  job->result = interned(p, &model);
}

const impel_type *describe(const catalog *file, const catalog *library, const impel_spelling *spelling,
                           bool must_see_spans, failure *why) {
  description job = {.spelling = spelling, .must_see_spans = must_see_spans};
  failure unread = {.status = IMPEL_OK};
  parser_start(&job.parser, file, library);
  if (!arena_run(&job.parser.memory, &unread, read_type, &job) && unread.status != IMPEL_ERROR_MEMORY) {
    arena_free(&job.parser.memory);
    arena_run(&job.parser.memory, why, make_opaque, &job);
  }
  arena_free(&job.parser.memory);
  if (!job.result) fail(why, unread.status, "%s", unread.message);
  return job.result;
}
