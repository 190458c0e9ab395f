// Finds the element type that a source file means by a spelling.
#ifndef IMPEL_TRANSLATOR_DESCRIBE_H
#define IMPEL_TRANSLATOR_DESCRIBE_H

#include "core/types.h"
#include "translator/catalog.h"

// What cannot be read, or has another layout than the C compiler found, is opaque. Null if memory runs out, and with
// `must_see_spans`, if an opaque type would hide a span.
const impel_type *describe(const catalog *file, const catalog *library, const impel_spelling *spelling,
                           bool must_see_spans, failure *why);

#endif
