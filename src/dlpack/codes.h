// DLPack's codes for the types and places that both sides have.
#ifndef IMPEL_DLPACK_CODES_H
#define IMPEL_DLPACK_CODES_H

#include "core/types.h"

#include <impel/place.h>

#include <dlpack/dlpack.h>

// A kind that DLPack lacks has no lanes. Long double is one, since its layout differs between machines.
static const DLDataType data_types[MAX_KINDS] = {[IMPEL_KIND_BOOL] = {kDLBool, 8, 1},
                                                 [IMPEL_KIND_INT8] = {kDLInt, 8, 1},
                                                 [IMPEL_KIND_UINT8] = {kDLUInt, 8, 1},
                                                 [IMPEL_KIND_INT16] = {kDLInt, 16, 1},
                                                 [IMPEL_KIND_UINT16] = {kDLUInt, 16, 1},
                                                 [IMPEL_KIND_INT32] = {kDLInt, 32, 1},
                                                 [IMPEL_KIND_UINT32] = {kDLUInt, 32, 1},
                                                 [IMPEL_KIND_INT64] = {kDLInt, 64, 1},
                                                 [IMPEL_KIND_UINT64] = {kDLUInt, 64, 1},
                                                 [IMPEL_KIND_FLOAT] = {kDLFloat, 32, 1},
                                                 [IMPEL_KIND_DOUBLE] = {kDLFloat, 64, 1},
                                                 [IMPEL_KIND_INT128] = {kDLInt, 128, 1},
                                                 [IMPEL_KIND_UINT128] = {kDLUInt, 128, 1},
                                                 [IMPEL_KIND_FLOAT16] = {kDLFloat, 16, 1},
                                                 [IMPEL_KIND_BFLOAT16] = {kDLBfloat, 16, 1},
                                                 [IMPEL_KIND_FLOAT_COMPLEX] = {kDLComplex, 64, 1},
                                                 [IMPEL_KIND_DOUBLE_COMPLEX] = {kDLComplex, 128, 1}};

static const DLDeviceType device_types[] = {[IMPEL_PLACE_HOST] = kDLCPU,
                                            [IMPEL_PLACE_PINNED] = kDLCUDAHost,
                                            [IMPEL_PLACE_DEVICE] = kDLCUDA,
                                            [IMPEL_PLACE_MANAGED] = kDLCUDAManaged};

#endif
