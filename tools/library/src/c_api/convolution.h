/// @file
/// Reads the convolution of a call of the C API.
#pragma once

#include <kukri/operand/any_operand.h>

#include "c_api/boundary.h"

namespace kukri::library::c_api {

/// Makes the operands, and sets the extents of `args` to those of their product.
Status read_convolution(kukri_gemm_args& args, AnyOperand& a, AnyOperand& b);

}  // namespace kukri::library::c_api
