/// @file
/// A batch of GEMMs whose addresses are in device memory.
#pragma once

#include <cutlass/detail/device_gemm.h>

namespace cutlass {
namespace detail {

template <class Types>
struct ArrayArguments {
  using Params = typename Types::EpilogueOutputOp::Params;

  gemm::GemmCoord problem_size;
  const typename Types::ElementA* const* ptr_A = nullptr;
  typename Types::LayoutA layout_A;
  const typename Types::ElementB* const* ptr_B = nullptr;
  typename Types::LayoutB layout_B;
  const typename Types::ElementC* const* ptr_C = nullptr;
  typename Types::LayoutC layout_C;
  typename Types::ElementC* const* ptr_D = nullptr;
  typename Types::LayoutC layout_D;
  Params epilogue;
  int batch_count = 1;

  Product product() const {
    const auto place = [](const auto* addresses, auto layout) {
      return Place{static_cast<const void*>(addresses), layout.stride(0)};
    };
    return {problem_size,
            place(ptr_A, layout_A),
            place(ptr_B, layout_B),
            place(ptr_C, layout_C),
            place(ptr_D, layout_D),
            batch_count,
            true};
  }

  static int slices() { return 1; }
  static bool needs_workspace() { return false; }

  ArrayArguments() = default;
  ArrayArguments(gemm::GemmCoord size, decltype(ptr_A) a, decltype(layout_A) lda, decltype(ptr_B) b,
                 decltype(layout_B) ldb, decltype(ptr_C) c, decltype(layout_C) ldc, decltype(ptr_D) d,
                 decltype(layout_D) ldd, Params epilogue, int batch_count)
      : problem_size(size),
        ptr_A(a),
        layout_A(lda),
        ptr_B(b),
        layout_B(ldb),
        ptr_C(c),
        layout_C(ldc),
        ptr_D(d),
        layout_D(ldd),
        epilogue(epilogue),
        batch_count(batch_count) {}
};

}  // namespace detail

namespace gemm::device {

template <KUKRI_CUTLASS_FIRST_PARAMETERS, KUKRI_CUTLASS_HINTS(GemmBatchedIdentityThreadblockSwizzle),
          class Math = typename KUKRI_CUTLASS_DEFAULTS::Operator>
struct GemmArray : detail::DeviceGemm<KUKRI_CUTLASS_TYPES, detail::ArrayArguments<KUKRI_CUTLASS_TYPES>> {};

}  // namespace gemm::device
}  // namespace cutlass
