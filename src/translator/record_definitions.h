// Writes the structs and unions of a translation as C++.
#ifndef IMPEL_TRANSLATOR_RECORD_DEFINITIONS_H
#define IMPEL_TRANSLATOR_RECORD_DEFINITIONS_H

#include "translator/parser/parser.h"

// Each member is put where the host has it, whatever rules led to that.
const char *record_definitions(parser *p);

#endif
