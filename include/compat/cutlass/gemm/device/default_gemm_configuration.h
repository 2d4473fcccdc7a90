/// @file
/// The template arguments that a GEMM class takes if they are left out.
#pragma once

#include <cutlass/arch/arch.h>
#include <cutlass/epilogue/thread/linear_combination.h>
#include <cutlass/gemm/gemm.h>

namespace cutlass::gemm::device {

template <class OperatorClass, class ArchTag, class A, class B, class C, class Accumulator>
struct DefaultGemmConfiguration {
 private:
  static constexpr int kBits = sizeof_bits<A>::value;
  static constexpr int kArch = ArchTag::kMinComputeCapability;
  static constexpr bool kSimt = std::is_same_v<OperatorClass, arch::OpClassSimt>;
  static constexpr bool kInteger = std::is_integral_v<detail::Native<A>>;
  static constexpr bool kLarge = !kSimt && kBits < 64;
  static constexpr int kSimtRun = kBits == 8 ? 4 : 1;
  static constexpr int kDepth = kSimt         ? 8 * kSimtRun
                                : kBits >= 64 ? 16
                                              : (kArch >= 80 && kBits == 16 ? 1024 : 512) / kBits;
  static constexpr int kCount = kLarge ? 128 / sizeof_bits<C>::value : 1;

 public:
  using ThreadblockShape = GemmShape<128, kLarge ? 256 : 128, kDepth>;
  using WarpShape = GemmShape<kLarge ? 64 : 32, 64, kDepth>;
  using InstructionShape =
      std::conditional_t<kSimt, GemmShape<1, 1, kSimtRun>,
                         std::conditional_t<(kLarge && kArch > 70), GemmShape<16, 8, (kArch >= 80 ? 256 : 128) / kBits>,
                                            GemmShape<8, 8, 4>>>;
  using EpilogueOutputOp =
      std::conditional_t<kInteger, epilogue::thread::LinearCombinationClamp<C, kCount, Accumulator, float>,
                         epilogue::thread::LinearCombination<C, kCount, Accumulator, Accumulator>>;
  using Operator = std::conditional_t<kInteger && !kSimt, arch::OpMultiplyAddSaturate, arch::OpMultiplyAdd>;
  static constexpr int kStages = !kSimt && kArch >= 80 ? 3 : 2;
  static constexpr int kAlignmentA = kLarge ? 128 / kBits : kSimtRun;
  static constexpr int kAlignmentB = kLarge ? 128 / sizeof_bits<B>::value : kSimtRun;
};

}  // namespace cutlass::gemm::device
