// Calls the exported functions from C++, with a type and an order that a C file defines.
#include "expect.h"
#include "particles.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

static impel_options no_options() {
  impel_options options = {};
  options.size = sizeof options;
  return options;
}

static impel_range wrap(float *data, size_t length) {
  return impel_wrap_typed(impel_type_of_kind(IMPEL_KIND_FLOAT), data, length, false);
}

static void numbers() {
  std::vector<float> values = {2, 9, 4};
  const impel_range keys = wrap(values.data(), values.size());
  impel_options options = no_options();
  options.descending = true;
  IMPEL_CHECK((impel_sort)(&keys, &options));
  EXPECT((values == std::vector<float>{9, 4, 2}));

  float product = 0;
  const impel_range result = wrap(&product, 1);
  options = no_options();
  options.op = impel_builtin_function(IMPEL_BUILTIN_TIMES);
  IMPEL_CHECK((impel_reduce)(&result, &keys, &options));
  EXPECT(product == 72);
  EXPECT(std::strcmp(impel_function_name(options.op), "impel_times") == 0 && !impel_result_type(options.op));
  EXPECT(!impel_function_name(options.less) && !impel_type_of_kind(IMPEL_KIND_OTHER));
}

static void structs() {
  std::vector<particle> particles(1000);
  for (int i = 0; i < 1000; i++) particles[i] = {static_cast<float>(i * 37 % 50), i};
  std::vector<particle> expected = particles;
  std::stable_sort(expected.begin(), expected.end(), [](particle a, particle b) { return a.mass < b.mass; });

  const impel_range keys = impel_wrap_typed(particle_type(), particles.data(), particles.size(), false);
  impel_options options = no_options();
  options.less = particle_order();
  IMPEL_CHECK((impel_sort)(&keys, &options));
  for (int i = 0; i < 1000; i++) EXPECT(particles[i].id == expected[i].id);
  EXPECT(impel_type_kind(impel_result_type(options.less)) == IMPEL_KIND_BOOL);
}

static void errors() {
  const impel_range computed = impel_iota(3);
  EXPECT((impel_sort)(&computed, nullptr) == IMPEL_ERROR_READ_ONLY);
  EXPECT(std::strstr(impel_last_error(), "impel_sort: argument 1 is written here"));

  const impel_site site = {"app.cc", nullptr, 7};
  EXPECT(impel_report_error(IMPEL_ERROR_TYPE, "outer", &site, impel_last_error()) == IMPEL_ERROR_TYPE);
  EXPECT(impel_report_error(IMPEL_OK, "other", nullptr, "nothing") == IMPEL_OK);
  EXPECT(std::strstr(impel_last_error(), "app.cc:7: outer: impel_sort: argument 1"));
#ifdef USES_A_CALL_MACRO
  impel_sort(computed);
#endif
}

int main() {
  numbers();
  structs();
  errors();
}
