/// @file
/// A batch of equally spaced GEMMs.
#pragma once

#include <cutlass/detail/device_gemm.h>

namespace cutlass {
namespace detail {

template <class Types>
struct BatchedArguments {
  using Params = typename Types::EpilogueOutputOp::Params;

  gemm::GemmCoord problem_size;
  typename Types::TensorRefA ref_A;
  std::int64_t stride_A = 0;
  typename Types::TensorRefB ref_B;
  std::int64_t stride_B = 0;
  typename Types::TensorRefC ref_C;
  std::int64_t stride_C = 0;
  typename Types::TensorRefD ref_D;
  std::int64_t stride_D = 0;
  Params epilogue;
  int batch_count = 1;

  Product product() const {
    return {problem_size,
            place_of(ref_A, stride_A),
            place_of(ref_B, stride_B),
            place_of(ref_C, stride_C),
            place_of(ref_D, stride_D),
            batch_count};
  }

  static int slices() { return 1; }
  static bool needs_workspace() { return false; }

  BatchedArguments() = default;
  BatchedArguments(gemm::GemmCoord size, typename Types::TensorRefA a, std::int64_t stride_a,
                   typename Types::TensorRefB b, std::int64_t stride_b, typename Types::TensorRefC c,
                   std::int64_t stride_c, typename Types::TensorRefD d, std::int64_t stride_d, Params epilogue,
                   int batch_count)
      : problem_size(size),
        ref_A(a),
        stride_A(stride_a),
        ref_B(b),
        stride_B(stride_b),
        ref_C(c),
        stride_C(stride_c),
        ref_D(d),
        stride_D(stride_d),
        epilogue(epilogue),
        batch_count(batch_count) {}
};

}  // namespace detail

namespace gemm::device {

template <KUKRI_CUTLASS_FIRST_PARAMETERS, KUKRI_CUTLASS_HINTS(GemmBatchedIdentityThreadblockSwizzle),
          class Math = typename KUKRI_CUTLASS_DEFAULTS::Operator>
struct GemmBatched : detail::DeviceGemm<KUKRI_CUTLASS_TYPES, detail::BatchedArguments<KUKRI_CUTLASS_TYPES>> {};

}  // namespace gemm::device
}  // namespace cutlass
