/// @file
/// The one header that users include.
#pragma once

#include <kukri/core/macros.h>

// An older standard has had its one error from macros.h.
#if __cplusplus >= 202002L
#include <kukri/device/gemm.h>
#include <kukri/device/pack_weights.h>
#include <kukri/epilogue/linear_combination.h>
#include <kukri/epilogue/ops.h>
#endif
