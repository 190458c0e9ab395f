// Code that units.c loads and unloads.
#include <impel.h>

IMPEL_STRUCT(pair, { int a, b; });
IMPEL_MAP(int, from_plugin, (pair p), { return p.a + p.b; });

const impel_function *const plugin_function = &from_plugin;
