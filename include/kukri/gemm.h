/// @file
/// The one header that users include.
#pragma once

#include <kukri/core/macros.h>

// An older standard has had its one error from macros.h.
#if __cplusplus >= 202002L
#include <kukri/epilogue/linear_combination.h>
#include <kukri/epilogue/row_ops.h>
#include <kukri/operand/all.h>
// A functor's header may also be compiled at run time, where there is no host side.
#ifdef KUKRI_HOST_SIDE
#include <kukri/device/gemm.h>
#include <kukri/scatter/kernels.h>
#include <kukri/scatter/scatter.h>
#endif
#endif
