/// @file
/// Stops a kernel whose packed weights are not what it was told.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/core/weight_header.h>
#include <kukri/threadblock/operands.h>

namespace kukri::detail {

/// Every thread calls it. The block's last warp reads the headers, while it would only wait for the first stage.
template <class Traits>
KUKRI_DEVICE void guard_weights(const Operands<Traits>& operands, const ProblemShape& problem) {
  constexpr Signature signature = Traits::kBlueprint.signature;
  if constexpr (signature.quantized()) {
    constexpr int kLastWarp = Traits::kBlueprint.threads - 32;
    constexpr WeightFormat kFormat = signature.b_form.weights;
    constexpr DataType kElement = signature.b.element;
    constexpr int kParts = signature.parts();
    if (arch::thread_index() < kLastWarp || problem.k == 0) return;
    arch::wait_for_earlier_kernels();
    u64 differences = 0;
    KUKRI_UNROLL
    for (int part = 1; part <= kParts; ++part) {
      const Slot& slot = operands.matrix(static_cast<Operand>(part));
      const auto expected = reinterpret_bits<Array<u64, kWeightHeaderBytes / 8>>(
          WeightHeader::of(kFormat, kElement, problem.k, problem.n, static_cast<s64>(slot.value[0])));
      KUKRI_UNROLL
      for (int i = 0; i < WeightHeader::kUsedWords; ++i)
        differences |= expected[i] ^ arch::load_global<u64>(slot.data - kWeightHeaderBytes + sizeof(u64) * i);
    }
    if (differences != 0) arch::trap("the header of the packed weights is not what the call says");
  }
}

}  // namespace kukri::detail
