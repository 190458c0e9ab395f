// Puts a function's translation together from what the parser wrote.
#ifndef IMPEL_SOURCE_GENERATE_H
#define IMPEL_SOURCE_GENERATE_H

#include "source/catalog.h"
#include "source/translate.h"

// The caller frees the result, which is one block.
translation *generate(const catalog *file, const catalog *library, const impel_declaration *function, bool guards,
                      failure *why);

#endif
