// The terms of SPREAD are whole numbers of 2^-52, so an integer of 128 bits gives their true sum. It checks results,
// and is not timed, since it could not sum other terms.
#pragma once

#include "common.h"

struct to_fixed_point {
  ON_BOTH __int128 operator()(double term) const { return static_cast<__int128>(term * 0x1p52); }
};

template <class T> double from_fixed_point(__int128 total) { return static_cast<T>(total) * 0x1p-52; }
