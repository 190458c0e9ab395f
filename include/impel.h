// Impel: sort, scan, filter and reduce on all CPU cores or on an NVIDIA GPU, from plain C11.
#ifndef IMPEL_H
#define IMPEL_H

/// The version of these headers.
#define IMPEL_VERSION "0.2.0"

#include <impel/arithmetic.h>
#include <impel/bindings.h>
#include <impel/dlpack.h>
#include <impel/error.h>
#include <impel/find.h>
#include <impel/function.h>
#include <impel/grid.h>
#include <impel/half.h>
#include <impel/lazy.h>
#include <impel/merge.h>
#include <impel/options.h>
#include <impel/place.h>
#include <impel/print.h>
#include <impel/queue.h>
#include <impel/random.h>
#include <impel/range.h>
#include <impel/rearrange.h>
#include <impel/reduce.h>
#include <impel/scan.h>
#include <impel/search.h>
#include <impel/segments.h>
#include <impel/select.h>
#include <impel/shape.h>
#include <impel/shards.h>
#include <impel/sort.h>
#include <impel/span.h>
#include <impel/table.h>
#include <impel/transform.h>
#include <impel/type.h>

// These serve only the inside of functions, which are C.
#ifndef __cplusplus
#include <impel/atomic.h>
#include <impel/for.h>
#include <impel/local.h>
#endif

#endif
