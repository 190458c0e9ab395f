#include "translator/catalog.h"

#include "translator/preprocessor/shared_file.h"

static catalog_entry *entry_for(arena *memory, dictionary *in, const char *name) {
  catalog_entry *entry = dictionary_get(in, name);
  if (!entry) dictionary_set(memory, in, name, entry = ARENA_NEW(memory, catalog_entry));
  return entry;
}

// Splits text into items, and finds the names that they declare, without knowing any type.
typedef struct splitter {
  arena *memory;
  catalog *catalog;
  source_item *item;
} splitter;

static const token *skip_attributes(const token *at) {
  while (token_is(at, "__attribute__")) at = token_skip(at + 1);
  return at;
}

static void note_enumerators(splitter *split, const token *brace) {
  const token *end = token_skip(brace);
  for (const token *at = brace + 1, *previous = brace; at < end; previous = at, at = token_skip(at))
    if (at->kind == TOKEN_NAME && (previous == brace || token_is(previous, ",")))
      entry_for(split->memory, &split->catalog->names, at->text)->item = split->item;
}

// Notes the tag and the enumerators that `keyword` starts to define, if any. Returns the token after the tag.
static const token *note_tag(splitter *split, const token *keyword) {
  const token *tag = skip_attributes(keyword + 1);
  const token *after = tag + (tag->kind == TOKEN_NAME);
  if (!token_is(after, "{")) return after;
  if (tag != after) entry_for(split->memory, &split->catalog->tags, tag->text)->item = split->item;
  if (token_is(keyword, "enum")) note_enumerators(split, after);
  return after;
}

// Tags and enumerators inside a struct belong to the file too.
static const token *pass_tagged_type(splitter *split, const token *keyword) {
  const token *body = note_tag(split, keyword);
  if (!token_is(body, "{")) return body;
  const token *end = token_skip(body);
  for (const token *at = body; at < end; at++)
    if (token_starts_tag(at)) note_tag(split, at);
  return end;
}

static const token *pass_specifiers(splitter *split, const token *at) {
  for (bool has_type = false;;) {
    const bool is_type = at->kind == TOKEN_TYPE_WORD || (at->kind == TOKEN_NAME && !has_type);
    if (!is_type && at->kind != TOKEN_MODIFIER) return at;
    has_type |= is_type;
    if (token_starts_tag(at))
      at = pass_tagged_type(split, at);
    else if (token_is(at, "__attribute__") || token_is(at, "_Alignas") || token_is(at, "__typeof__"))
      at = token_skip(at + 1);
    else
      at++;
  }
}

// Returns the comma, semicolon or function body after a declarator and its initialiser.
static const token *pass_declarator(splitter *split, const token *at) {
  for (at = skip_attributes(at); token_is(at, "*") || token_is(at, "(") || token_is_qualifier(at);)
    at = skip_attributes(at + 1);
  const token *name = at;
  bool has_value = false;
  for (; at->kind != TOKEN_END && !token_is(at, ",") && !token_is(at, ";"); at = token_skip(at)) {
    if (token_is(at, "{") && !has_value) break;
    has_value |= token_is(at, "=");
  }
  if (name->kind == TOKEN_NAME) {
    catalog_entry *entry = entry_for(split->memory, &split->catalog->names, name->text);
    if (!entry->item || has_value || token_is(at, "{")) entry->item = split->item;
  }
  return at;
}

void catalog_add_text(arena *memory, catalog *to, const char *source, const impel_declaration *origin) {
  for (const token *at = tokenize(memory, source); at->kind != TOKEN_END;) {
    splitter split = {memory, to, ARENA_NEW(memory, source_item)};
    *split.item = (source_item){.first = at, .origin = origin, .key = arena_format(memory, "%p", (void *)split.item)};
    at = pass_declarator(&split, pass_specifiers(&split, at));
    while (token_is(at, ",")) at = pass_declarator(&split, at + 1);
    split.item->end = at = token_skip(at);
  }
}

const token *simple_type_name(const token *spelling) {
  while (token_is_qualifier(spelling) || token_starts_tag(spelling)) spelling++;
  for (const token *at = spelling; at->kind != TOKEN_END; at++)
    if (at->kind != TOKEN_NAME && !token_is_qualifier(at)) return NULL;
  return spelling->kind == TOKEN_NAME ? spelling : NULL;
}

// A type that was declared outside IMPEL_SHARED is known from the places where a macro measured it.
static void learn(arena *memory, catalog *to, const impel_spelling *spelling) {
  const token *first = tokenize(memory, spelling->text), *name = simple_type_name(first);
  if (!name) return;
  const bool is_tag = name > first && token_starts_tag(name - 1);
  entry_for(memory, is_tag ? &to->tags : &to->names, name->text)->spelling = spelling;
}

// An array's length may be an enum constant that is not shared, so it is worked out from the size where possible.
static void add_adopted_field(arena *memory, buffer *to, const impel_member *field) {
  const char *type = field->type.text, *bracket = strchr(type, '[');
  if (bracket && bracket == strrchr(type, '[') && !strchr(type, '(')) {
    const char *item = arena_copy(memory, type, (size_t)(bracket - type));
    buffer_add(memory, to, "%s %s[%zu / sizeof(%s)];", item, field->name, field->type.size, item);
  } else {
    buffer_add(memory, to, "__typeof__(%s) %s;", type, field->name);
  }
}

static void add_struct(arena *memory, catalog *to, const impel_declaration *declaration, const char *body) {
  const token *name = simple_type_name(tokenize(memory, declaration->name));
  if (!name) return;
  catalog_add_text(memory, to, arena_format(memory, "struct %s %s;", name->text, body), declaration);
  entry_for(memory, &to->tags, name->text)->spelling = &declaration->type;
  entry_for(memory, &to->names, name->text)->spelling = &declaration->type;
}

static void add_adopted(arena *memory, catalog *to, const impel_declaration *declaration) {
  buffer fields = {0};
  for (int i = 0; i < declaration->member_count; i++) add_adopted_field(memory, &fields, &declaration->members[i]);
  add_struct(memory, to, declaration, arena_format(memory, "{%s}", buffer_text(&fields)));
}

// This follows <impel/detail/define.h>. Parameters count down, so the last is 1.
static void add_function(arena *memory, catalog *to, const impel_declaration *function) {
  const char *name = function->name, *result = function->type.text ? function->type.text : "void";
  buffer source = {0}, parameters = {0}, fields = {0}, arguments = {0};
  if (function->type.text) learn(memory, to, &function->type);
  if (function->captures.text) {
    buffer_add(memory, &source, "typedef struct {%s} %s_impel_captures;", function->captures.text, name);
    buffer_add(memory, &parameters, "const %s_impel_captures env,", name);
    buffer_add(memory, &arguments, "*(%s_impel_captures *)captures,", name);
  }
  for (int i = 0, k = function->member_count; k > 0; i++, k--) {
    const char *parameter = function->members[i].type.text, *comma = k > 1 ? "," : "";
    buffer_add(memory, &parameters, "%s%s", parameter, comma);
    buffer_add(memory, &fields, "%s, impel_%d;", parameter, k);
    buffer_add(memory, &arguments, "((__typeof__(((struct %s_impel_parameters *)0)->impel_%d) *)in[%d])[i]%s", name, k,
               i, comma);
  }
  buffer_add(memory, &source, "typedef %s %s_impel_result;", result, name);
  buffer_add(memory, &source, "struct %s_impel_parameters {%s};", name, buffer_text(&fields));
  buffer_add(memory, &source,
             "void %s_impel_step(const void *captures, void *out, const void *const *in, size_t i) {"
             "  ((%s_impel_result *)out)[i] = %s_impel_body(%s);"
             "}",
             name, name, name, buffer_text(&arguments));
  buffer_add(memory, &source, "%s %s_impel_body(%s) %s", result, name, buffer_text(&parameters), function->text);
  catalog_add_text(memory, to, source.data, function);
}

static void add_shared(arena *memory, catalog *to, const impel_declaration *shared) {
  const char *text = shared->shared_file ? shared_file_text(memory, shared, &to->refusal) : shared->text;
  if (text) catalog_add_text(memory, to, text, shared);
}

void catalog_add_declaration(arena *memory, catalog *to, const impel_declaration *declaration) {
  to->is_probed |= (declaration->char_kind & IMPEL_FACT_PROBED) != 0;
  for (int i = 0; i < declaration->member_count; i++) learn(memory, to, &declaration->members[i].type);
  switch (declaration->form) {
  case IMPEL_FORM_SHARED: add_shared(memory, to, declaration); break;
  case IMPEL_FORM_STRUCT: add_struct(memory, to, declaration, declaration->text); break;
  case IMPEL_FORM_ADOPTED: add_adopted(memory, to, declaration); break;
  default: add_function(memory, to, declaration);
  }
}

typedef struct item_queue {
  dictionary seen;
  source_item *items;
  size_t count, capacity;
} item_queue;

static void enqueue(arena *memory, item_queue *queue, catalog_entry *entry) {
  if (!entry || !entry->item || dictionary_get(&queue->seen, entry->item->key)) return;
  dictionary_set(memory, &queue->seen, entry->item->key, entry);
  queue->items = arena_reserve(memory, queue->items, &queue->capacity, queue->count + 1, sizeof *queue->items);
  queue->items[queue->count++] = *entry->item;
}

static item_queue reach(arena *memory, const catalog *in, const char *name, bool are_types) {
  item_queue queue = {0};
  enqueue(memory, &queue, dictionary_get(&in->names, name));
  for (size_t i = 0; i < queue.count; i++) {
    for (const token *at = queue.items[i].first; at < queue.items[i].end; at++) {
      // A field's name is no type, so it cannot lead to one.
      if (at->kind != TOKEN_NAME || (are_types && (token_is(at + 1, ",") || token_is(at + 1, ";")))) continue;
      enqueue(memory, &queue, dictionary_get(&in->names, at->text));
      enqueue(memory, &queue, dictionary_get(&in->tags, at->text));
    }
  }
  return queue;
}

const source_item *catalog_items_reached(arena *memory, const catalog *in, const char *name, size_t *count) {
  const item_queue reached = reach(memory, in, name, false);
  *count = reached.count;
  return reached.items;
}

static bool leads_to(arena *memory, const catalog *in, const char *name, const char *const goals[2], bool are_types) {
  const item_queue reached = reach(memory, in, name, are_types);
  for (size_t i = 0; i < reached.count; i++)
    for (const token *at = reached.items[i].first; at < reached.items[i].end; at++)
      if (token_is(at, goals[0]) || token_is(at, goals[1])) return true;
  return false;
}

bool catalog_leads_to_span(arena *memory, const catalog *in, const char *name) {
  return leads_to(memory, in, name, (const char *const[]){"impel_span", "impel_writable_span"}, true);
}

bool catalog_leads_to_assert(arena *memory, const catalog *in, const char *name) {
  return leads_to(memory, in, name, (const char *const[]){"__assert_fail", "impel_fail_assertion"}, false);
}
