/// @file
/// One GEMM of complex matrices, either of which may be conjugated.
#pragma once

#include <cutlass/gemm/device/gemm.h>

namespace cutlass::gemm::device {

template <KUKRI_CUTLASS_FIRST_PARAMETERS, class Swizzle = threadblock::GemmIdentityThreadblockSwizzle<>,
          int kStageCount = KUKRI_CUTLASS_DEFAULTS::kStages, ComplexTransform kOfA = ComplexTransform::kNone,
          ComplexTransform kOfB = ComplexTransform::kNone, class Math = arch::OpMultiplyAddComplex,
          bool kSerial = false, int kRunA = 1, int kRunB = 1>
struct GemmComplex
    : detail::DeviceGemm<KUKRI_CUTLASS_TRANSFORMED(kOfA, kOfB), detail::GemmArguments<KUKRI_CUTLASS_TYPES, kSerial>> {
  static constexpr bool kSplitKSerial = kSerial;
};

}  // namespace cutlass::gemm::device
