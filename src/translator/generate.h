// Puts a function's translation together from what the parser wrote.
#ifndef IMPEL_TRANSLATOR_GENERATE_H
#define IMPEL_TRANSLATOR_GENERATE_H

#include "translator/catalog.h"
#include "translator/translate.h"

// The caller frees the result, which is one block.
translation *generate(const catalog *file, const catalog *library, const impel_declaration *function, bool guards,
                      failure *why);

// As translation_label, for the code that `generate` writes.
void generate_label(const catalog *file, const catalog *library, const impel_declaration *function, bool guards,
                    int number, char label[LABEL_BYTES]);

// Finds the functions of the C library that the program has replaced, which a translation then refuses. The caller must
// hold no lock.
void find_replaced_functions(void);

#endif
