/// @file
/// One GEMM with a long K. Kukri chooses how to split it.
#pragma once

#include <cutlass/detail/device_gemm.h>

namespace cutlass {
namespace detail {

template <class Types>
struct SplitArguments : SingleArguments<Types> {
  using SplitArguments::SingleArguments::SingleArguments;

  int slices() const { return this->split_k_slices; }
  static bool needs_workspace() { return true; }
};

}  // namespace detail

namespace reduction::thread {

template <class Accumulator, class Element, int kCount = 1>
struct ReduceAdd {
  struct Params {};
  using IsSum = void;
};

}  // namespace reduction::thread

namespace gemm::device {

template <KUKRI_CUTLASS_FIRST_PARAMETERS, class Convert = epilogue::thread::Convert<Accumulator, Op::kCount>,
          class Reduce = reduction::thread::ReduceAdd<Accumulator, Accumulator, Op::kCount>,
          KUKRI_CUTLASS_HINTS(GemmSplitKHorizontalThreadblockSwizzle),
          class Math = typename KUKRI_CUTLASS_DEFAULTS::Operator>
struct GemmSplitKParallel : detail::DeviceGemm<KUKRI_CUTLASS_TYPES, detail::SplitArguments<KUKRI_CUTLASS_TYPES>> {
  static_assert(
      requires {
        typename Convert::IsConversion;
        typename Reduce::IsSum;
      }, "kukri: the CUTLASS 2.x layer does not cover operators of your own on partial sums");
  using ConvertScaledOp = Convert;
  using ReductionOp = Reduce;
};

}  // namespace gemm::device
}  // namespace cutlass
