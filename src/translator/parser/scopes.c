// Finds what a name means: in the blocks around it, then in the file's shared text, then in the library's.
#include "translator/parser/parser.h"

void open_scope(parser *p) {
  scope *inner = ARENA_NEW(&p->memory, scope);
  inner->parent = p->at.scope;
  p->at.scope = inner;
}

static symbol *declare_in(parser *p, scope *home, const char *name, symbol_kind kind, expression value) {
  symbol *made = ARENA_NEW(&p->memory, symbol);
  *made = (symbol){.kind = kind, .value = value, .name = name};
  dictionary_set(&p->memory, &home->names, name, made);
  return made;
}

symbol *declare(parser *p, const char *name, symbol_kind kind, expression value) {
  return declare_in(p, p->at.scope, name, kind, value);
}

static void read_item(parser *p, scope *home, const catalog_entry *entry) {
  if (!entry || !entry->item || dictionary_get(&p->items_read, entry->item->key)) return;
  dictionary_set(&p->memory, &p->items_read, entry->item->key, home);
  const position interrupted = p->at;
  p->at = (position){.token = entry->item->first, .item = entry->item, .scope = home};
  descend(p);
  parse_declaration(p);
  ascend(p);
  p->at = interrupted;
}

c_type *new_record(parser *p, scope *home, const char *tag) {
  c_type *record = ARENA_NEW(&p->memory, c_type);
  *record = (c_type){.shape = SHAPE_RECORD, .code = unique_name(p, tag ? tag : "record"), .name = tag, .home = home};
  if (home == &p->library && tag && strcmp(tag, "impel_float16") == 0) record->kind = IMPEL_KIND_FLOAT16;
  if (home == &p->library && tag && strcmp(tag, "impel_bfloat16") == 0) record->kind = IMPEL_KIND_BFLOAT16;
  record->next_named = p->named_records;
  p->named_records = record;
  if (!tag) return record;
  dictionary_set(&p->memory, &home->tags, tag, record);
  if (home->catalog) record->entry = dictionary_get(&home->catalog->tags, tag);
  return record;
}

// A type that only the C compiler knows is a number, or else stands for the struct with that tag.
static symbol *find_measured_type(parser *p, const char *name) {
  const catalog_entry *entry = dictionary_get(&p->file.catalog->names, name);
  if (!entry || !entry->spelling) return NULL;
  c_type *type = number_type(entry->spelling->kind);
  if (entry->spelling->kind != IMPEL_KIND_OTHER) {
    type = realigned(p, type, entry->spelling->alignment);
  } else {
    type = dictionary_get(&p->file.tags, name);
    if (!type) type = new_record(p, &p->file, name);
    if (!type->entry) type->entry = entry;
  }
  return declare_in(p, &p->file, name, SYMBOL_TYPE, (expression){.type = type});
}

symbol *find_name(parser *p, const char *name) {
  bool has_passed_file = false;
  for (scope *in = p->at.scope; in; in = in->parent) {
    if (in->catalog && !dictionary_get(&in->names, name)) read_item(p, in, dictionary_get(&in->catalog->names, name));
    symbol *found = dictionary_get(&in->names, name);
    has_passed_file |= !found && in == &p->file;
    if (!found) continue;
    if (in == &p->file) refuse_if_hidden_by_macro(p, name);
    // A file that does not include <math.h> may call a type `log`.
    symbol *measured = has_passed_file && found->kind != SYMBOL_TYPE ? find_measured_type(p, name) : NULL;
    return measured ? measured : found;
  }
  return find_measured_type(p, name);
}

// A record's definition is read only when its size is needed, so that records can point to each other.
c_type *find_tag(parser *p, const char *name, bool is_enum) {
  for (scope *in = p->at.scope; in; in = in->parent) {
    const catalog_entry *entry = in->catalog ? dictionary_get(&in->catalog->tags, name) : NULL;
    if (is_enum) read_item(p, in, entry);
    c_type *found = dictionary_get(&in->tags, name);
    if (found) return found;
    if (entry && entry->spelling && entry->spelling->kind != IMPEL_KIND_OTHER)
      return number_type(entry->spelling->kind);
    if (entry) return new_record(p, in, name);
  }
  return NULL;
}

void add_complete_record(parser *p, c_type *record) {
  const impel_spelling *measured = record->entry ? record->entry->spelling : NULL;
  if (measured && (measured->size != record->size || measured->alignment != record->alignment))
    refuse(p,
           "uses `%s`, whose fields take %zu bytes aligned to %zu, though the C compiler gave it %zu aligned to %u. "
           "Use __attribute__((packed)) or _Alignas in the struct, not a compiler option; or rebuild the program.",
           record->name, record->size, record->alignment, measured->size, measured->alignment);
  *p->complete_records_end = record;
  p->complete_records_end = &record->next_complete;
}

c_type *complete(parser *p, c_type *type) {
  if (type->is_complete) return type;
  if (type->shape != SHAPE_RECORD) refuse(p, "needs the size of a function or of an array with no length.");
  read_item(p, type->home, type->entry);
  if (type->is_complete) return type;
  if (!type->entry || type->entry->item)
    refuse(p,
           "uses the type `%s`, which is not shared. Declare it inside IMPEL_SHARED or with IMPEL_STRUCT, or describe "
           "it with IMPEL_ADOPT.",
           type->name);
  type->size = type->entry->spelling->size;
  type->alignment = type->entry->spelling->alignment;
  type->is_opaque = type->is_complete = true;
  add_complete_record(p, type);
  return type;
}
