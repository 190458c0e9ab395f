// An index of one source file's shared text: which top-level item declares each name. Items are parsed only when a
// function or type reaches them, so what is never used on a device may hold anything.
#ifndef IMPEL_TRANSLATOR_CATALOG_H
#define IMPEL_TRANSLATOR_CATALOG_H

#include "translator/support/dictionary.h"
#include "translator/support/tokens.h"

#include <impel/detail/declare.h>

// One declaration or function definition at file scope.
typedef struct source_item {
  const token *first, *end;
  const impel_declaration *origin; // null in the library
  const char *key;                 // unique among all catalogs' items
} source_item;

// What is known about a name. Either member may be null.
typedef struct catalog_entry {
  const source_item *item;
  const impel_spelling *spelling; // what the C compiler said about the type of this name
} catalog_entry;

// Starts as {0}.
typedef struct catalog {
  dictionary names, tags; // of catalog_entry
  const char *refusal;    // why some of the shared code could not be read, or null
  bool is_probed;         // its declarations have IMPEL_FACT_PROBED, so they were not built with 0.1.0
} catalog;

void catalog_add_text(arena *memory, catalog *to, const char *source, const impel_declaration *origin);

// Adds a declaration as the C text that its macro stands for.
void catalog_add_declaration(arena *memory, catalog *to, const impel_declaration *declaration);

// The name in `point`, `const struct point` or `point p`. Null for any other shape of text.
const token *simple_type_name(const token *spelling);

// The item that declares `name`, and then all that it names in turn.
const source_item *catalog_items_reached(arena *memory, const catalog *in, const char *name, size_t *count);

// Whether the item that declares `name`, or one that it names in turn, names a span type.
bool catalog_leads_to_span(arena *memory, const catalog *in, const char *name);

// The same for an assert.
bool catalog_leads_to_assert(arena *memory, const catalog *in, const char *name);

#endif
