/// @file
/// The library's operands, with their device code.
#pragma once

#include <kukri/kernel/fill.h>
#include <kukri/operand/clear_rest.h>
#include <kukri/operand/gated_parts.h>
#include <kukri/operand/gathered/parts.h>
#include <kukri/operand/quantized/dequantize.h>
#include <kukri/operand/scaled_parts.h>
#include <kukri/operand/transformed/parts.h>

#ifdef KUKRI_HOST_SIDE
#include <kukri/operand/quantized/pack.h>
#endif
