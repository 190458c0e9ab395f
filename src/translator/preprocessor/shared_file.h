// The code between IMPEL_BEGIN_SHARED and IMPEL_END_SHARED.
#ifndef IMPEL_TRANSLATOR_PREPROCESSOR_SHARED_FILE_H
#define IMPEL_TRANSLATOR_PREPROCESSOR_SHARED_FILE_H

#include "translator/support/arena.h"

#include <impel/detail/declare.h>

// Returns the code with its macros expanded, and a line break for each of the file's from the declaration's line on.
// Or returns null, and sets `*refusal` to sentences that say why. Both texts are in `memory`, which is running.
const char *shared_file_text(arena *memory, const impel_declaration *declaration, const char **refusal);

// A text with a macro of each standard header that was not included before the declaration; see IMPEL_HEADERS_HERE.
const char *missing_headers(const impel_declaration *user);

// Whether `user` is such code, and includes this standard header by itself.
bool shared_code_includes(const impel_declaration *user, const char *header);

// Whether a #define of `name` may be in force in the code of `user`, which does not list it, after `owner` shared that
// name. Only the files that have such code can be searched.
bool macro_may_hide(const char *name, const impel_declaration *owner, const impel_declaration *user);

#endif
