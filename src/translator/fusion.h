// Keeps a user's function out of the CPU loops in which its compiler may have fused a product with a sum.
// <impel/detail/loops.h> describes the fault in GCC.
#ifndef IMPEL_TRANSLATOR_FUSION_H
#define IMPEL_TRANSLATOR_FUSION_H

#include "core/user_function.h"
#include "translator/catalog.h"

// A first test that parses nothing. If it fails, the function keeps all its loops.
bool loops_may_fuse(const impel_declaration *declaration);

// Takes those loops out of `user->loops`, if the function has what GCC fuses. For a loop in place, it sets
// `user->may_fuse`. False if memory ran out.
bool drop_fusing_loops(const catalog *in, user_function *user, failure *why);

#endif
