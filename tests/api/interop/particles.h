// What a C file hands to C++.
#ifndef IMPEL_TESTS_PARTICLES_H
#define IMPEL_TESTS_PARTICLES_H

#include <impel.h>

struct particle {
  float mass;
  int id;
};

#ifdef __cplusplus
extern "C" {
#endif
const impel_type *particle_type(void);
impel_function particle_order(void);
#ifdef __cplusplus
}
#endif

#endif
