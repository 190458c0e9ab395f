// Turns the three CUDA keywords that no macro can stand for into C++.
#ifndef IMPEL_EMULATOR_REWRITE_H
#define IMPEL_EMULATOR_REWRITE_H

#include <stdio.h>

// `source` is preprocessed. Every line keeps its number.
void rewrite_keywords(const char *source, FILE *out);

#endif
