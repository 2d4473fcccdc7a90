/// @file
/// One GEMM, or a batch of either kind, as a run-time mode says.
#pragma once

#include <cutlass/detail/device_gemm.h>

namespace cutlass {
namespace detail {

template <class Types, bool kGatherA, bool kGatherB, bool kScatterD>
struct UniversalArguments {
  using Mode = gemm::GemmUniversalMode;
  using Params = typename Types::EpilogueOutputOp::Params;
  using Ld = typename Types::LayoutC;  ///< Is made from an integer or a `Stride`.

  Mode mode = Mode::kGemm;
  gemm::GemmCoord problem_size;
  int batch_count = 1;  ///< In the first two modes, the slices of K.
  Params epilogue;
  const void* ptr_A = nullptr;
  const void* ptr_B = nullptr;
  const void* ptr_C = nullptr;
  void* ptr_D = nullptr;
  std::int64_t batch_stride_A = 0;
  std::int64_t batch_stride_B = 0;
  std::int64_t batch_stride_C = 0;
  std::int64_t batch_stride_D = 0;
  std::int64_t lda = 0;
  std::int64_t ldb = 0;
  std::int64_t ldc = 0;
  std::int64_t ldd = 0;
  const int* ptr_gather_A_indices = nullptr;
  const int* ptr_gather_B_indices = nullptr;
  const int* ptr_scatter_D_indices = nullptr;

  UniversalArguments() = default;

  /// In the place of indices, Stream-K has a number of SMs, which has no effect.
  template <class OfA = const int*>
  UniversalArguments(Mode mode, gemm::GemmCoord size, int batch_count, Params epilogue, const void* a, const void* b,
                     const void* c, void* d, std::int64_t stride_a, std::int64_t stride_b, std::int64_t stride_c,
                     std::int64_t stride_d, Ld lda, Ld ldb, Ld ldc, Ld ldd, OfA of_a = {}, const int* of_b = nullptr,
                     const int* of_d = nullptr)
      : mode(mode),
        problem_size(size),
        batch_count(batch_count),
        epilogue(epilogue),
        ptr_A(a),
        ptr_B(b),
        ptr_C(c),
        ptr_D(d),
        batch_stride_A(stride_a),
        batch_stride_B(stride_b),
        batch_stride_C(stride_c),
        batch_stride_D(stride_d),
        lda(lda.stride(0)),
        ldb(ldb.stride(0)),
        ldc(ldc.stride(0)),
        ldd(ldd.stride(0)),
        ptr_gather_A_indices(as_indices(of_a)),
        ptr_gather_B_indices(of_b),
        ptr_scatter_D_indices(of_d) {}

  bool is_batch() const { return mode == Mode::kBatched || mode == Mode::kArray; }

  auto product() const {
    const Product plain{problem_size,
                        {ptr_A, lda, is_batch() ? batch_stride_A : 0},
                        {ptr_B, ldb, is_batch() ? batch_stride_B : 0},
                        {ptr_C, ldc, is_batch() ? batch_stride_C : 0},
                        {ptr_D, ldd, is_batch() ? batch_stride_D : 0},
                        is_batch() ? batch_count : 1,
                        mode == Mode::kArray};
    return indexed<Types, kGatherA, kGatherB, kScatterD>(
        plain, {ptr_gather_A_indices, ptr_gather_B_indices, ptr_scatter_D_indices});
  }

  /// In `kGemmSplitKParallel`, D is a batch of partial products that the caller adds up. The first takes all of K, and
  /// all have the same C. This turns its product into that of the others, and returns whether there are any.
  bool empty_slices(Product& first) const {
    if (mode != Mode::kGemmSplitKParallel || batch_count == 1) return false;
    first.size.k() = 0;
    first.batch_count = batch_count - 1;
    first.d = {static_cast<typename Types::ElementC*>(ptr_D) + batch_stride_D, ldd, batch_stride_D};
    return true;
  }

  std::size_t slices_bytes() const {
    const bool has_slices = mode == Mode::kGemmSplitKParallel && batch_count > 0 && batch_stride_D > 0;
    return has_slices ? sizeof(typename Types::ElementC) * batch_stride_D * batch_count : 0;
  }

  int slices() const { return is_batch() ? 1 : mode == Mode::kInvalid ? 0 : batch_count; }
  bool needs_workspace() const { return slices() > 1 && mode == Mode::kGemm; }
};

}  // namespace detail

namespace gemm::device {

template <KUKRI_CUTLASS_FIRST_PARAMETERS, KUKRI_CUTLASS_HINTS(GemmIdentityThreadblockSwizzle<>),
          class Math = typename KUKRI_CUTLASS_DEFAULTS::Operator, ComplexTransform kOfA = ComplexTransform::kNone,
          ComplexTransform kOfB = ComplexTransform::kNone, bool kGatherA = false, bool kGatherB = false,
          bool kScatterD = false, class... Permutes>
struct GemmUniversal
    : detail::DeviceGemm<KUKRI_CUTLASS_TRANSFORMED(kOfA, kOfB),
                         detail::UniversalArguments<KUKRI_CUTLASS_TYPES, kGatherA, kGatherB, kScatterD>> {
  static_assert((std::is_same_v<Permutes, layout::NoPermute> && ...),
                "kukri: the CUTLASS 2.x layer does not cover permutations; write an EpiloguePort");
};

}  // namespace gemm::device
}  // namespace cutlass
