/// @file
/// Tags for architectures and instructions. They are hints, except where they set the precision.
#pragma once

#include <cutlass/cutlass.h>

namespace cutlass {

enum class ComplexTransform { kNone, kConjugate };

namespace arch {

template <int kCapability>
struct Sm {
  static constexpr int kMinComputeCapability = kCapability;
};

using Sm50 = Sm<50>;
using Sm60 = Sm<60>;
using Sm61 = Sm<61>;
using Sm70 = Sm<70>;
using Sm72 = Sm<72>;
using Sm75 = Sm<75>;
using Sm80 = Sm<80>;
using Sm86 = Sm<86>;
using Sm89 = Sm<89>;
using Sm90 = Sm<90>;

struct OpClassSimt {};
struct OpClassTensorOp {};
struct OpClassWmmaTensorOp {};

struct OpMultiplyAdd {};
struct OpMultiplyAddSaturate {};
struct OpMultiplyAddFastAccum {};
struct OpMultiplyAddFastBF16 {};
struct OpMultiplyAddFastF16 {};
struct OpMultiplyAddFastF32 {};
struct OpMultiplyAddComplex {};
struct OpMultiplyAddGaussianComplex {};
struct OpMultiplyAddComplexFastF32 {};

}  // namespace arch
}  // namespace cutlass
