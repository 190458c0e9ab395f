// What every function may use without sharing it: the names of <stdint.h>, <math.h> and the like, and Impel's own.
#ifndef IMPEL_TRANSLATOR_LIBRARY_H
#define IMPEL_TRANSLATOR_LIBRARY_H

#include "translator/catalog.h"

void library_add_all(arena *memory, catalog *to);

#endif
