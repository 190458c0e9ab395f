#include "particles.h"

IMPEL_ADOPT(struct particle, (float, mass), (int, id));
IMPEL_LESS(by_mass, (struct particle a, struct particle b), { return a.mass < b.mass; });

const impel_type *particle_type(void) { return impel_type_of(struct particle); }
impel_function particle_order(void) { return by_mass; }
