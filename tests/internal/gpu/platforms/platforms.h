// The driver, as an application calls it beside Impel.
#ifndef IMPEL_TESTS_PLATFORMS_H
#define IMPEL_TESTS_PLATFORMS_H

#include "application.h"
#include "arrays.h"

// Only the types of these are used.
#define DECLARE_FUNCTION(symbol, parameters) cuda_result symbol parameters;
EACH_DRIVER_FUNCTION(DECLARE_FUNCTION)
EACH_APPLICATION_FUNCTION(DECLARE_FUNCTION)

void *driver_symbol(const char *name);
#define CUDA(function, ...) \
  EXPECT_EQ((__extension__(__typeof__(function) *) driver_symbol(#function))(__VA_ARGS__), CUDA_SUCCESS)

// As cudaSetDevice does.
void enter_device(int device);

#endif
