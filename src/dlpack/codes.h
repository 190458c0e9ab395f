// DLPack's codes for the types and places that both sides have.
#ifndef IMPEL_DLPACK_CODES_H
#define IMPEL_DLPACK_CODES_H

#include <impel/place.h>
#include <impel/type.h>

#include <dlpack/dlpack.h>

// The kinds from IMPEL_KIND_BOOL up to this one have codes. The layout of long double differs between machines.
#define LAST_SHARED_KIND IMPEL_KIND_DOUBLE

static const DLDataType data_types[] = {[IMPEL_KIND_BOOL] = {kDLBool, 8, 1},    [IMPEL_KIND_INT8] = {kDLInt, 8, 1},
                                        [IMPEL_KIND_UINT8] = {kDLUInt, 8, 1},   [IMPEL_KIND_INT16] = {kDLInt, 16, 1},
                                        [IMPEL_KIND_UINT16] = {kDLUInt, 16, 1}, [IMPEL_KIND_INT32] = {kDLInt, 32, 1},
                                        [IMPEL_KIND_UINT32] = {kDLUInt, 32, 1}, [IMPEL_KIND_INT64] = {kDLInt, 64, 1},
                                        [IMPEL_KIND_UINT64] = {kDLUInt, 64, 1}, [IMPEL_KIND_FLOAT] = {kDLFloat, 32, 1},
                                        [IMPEL_KIND_DOUBLE] = {kDLFloat, 64, 1}};

static const DLDeviceType device_types[] = {[IMPEL_PLACE_HOST] = kDLCPU,
                                            [IMPEL_PLACE_PINNED] = kDLCUDAHost,
                                            [IMPEL_PLACE_DEVICE] = kDLCUDA,
                                            [IMPEL_PLACE_MANAGED] = kDLCUDAManaged};

#endif
