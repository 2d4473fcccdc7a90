/// @file
/// The classes that the layer does not cover. Their headers can be included, and using one says what to write instead.
#pragma once

#include <cutlass/arch/arch.h>
#include <cutlass/gemm/gemm.h>

namespace cutlass::detail {

template <class T>
inline constexpr bool kNever = false;

}  // namespace cutlass::detail

// After the first parameter come the kinds of the others, as far as programs give them.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KUKRI_NOT_COVERED(space, Name, advice, ...)                                              \
  namespace cutlass::space {                                                                     \
  template <class First, __VA_ARGS__>                                                            \
  struct Name {                                                                                  \
    static_assert(::cutlass::detail::kNever<First>,                                              \
                  "kukri: the CUTLASS 2.x layer does not cover " #space "::" #Name "; " advice); \
  };                                                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define KUKRI_FIVE class, class, class, class, class
#define KUKRI_OPTIONAL_SEVEN \
  class = void, class = void, class = void, class = void, class = void, class = void, class = void
#define KUKRI_AFTER_STAGES int = 0, int = 0, int = 0, bool = false, class = void, auto...
#define KUKRI_TRANSFORMED class, auto, int, class, class, auto, int
#define KUKRI_USE_DEVICE \
  "use gemm::device::GemmUniversal, or compose a kukri::GemmPipelined as docs/own-kernels.md shows"
#define KUKRI_USE_BLOCK "use kukri::BlockMma in a kernel of your own, as docs/own-kernels.md shows"
#define KUKRI_USE_FUSED "use kukri::gemm() with kukri::fuse(), as docs/epilogues.md shows"
#define KUKRI_USE_CONV "use kukri::conv(), as docs/convolution.md shows"

// clang-format off
KUKRI_NOT_COVERED(gemm::kernel, Gemm, KUKRI_USE_DEVICE, class, class, bool)
KUKRI_NOT_COVERED(gemm::kernel, GemmUniversal, KUKRI_USE_DEVICE, class...)
KUKRI_NOT_COVERED(gemm::kernel, DefaultGemm, KUKRI_USE_DEVICE, class, int, class, class, int, KUKRI_FIVE, KUKRI_FIVE, int, bool, class, auto...)
KUKRI_NOT_COVERED(gemm::kernel, DefaultGemmUniversal, KUKRI_USE_DEVICE, KUKRI_TRANSFORMED, KUKRI_FIVE, KUKRI_FIVE, int, class, auto...)
KUKRI_NOT_COVERED(gemm::kernel, DefaultGemmWithBroadcast, KUKRI_USE_FUSED, KUKRI_TRANSFORMED, KUKRI_FIVE, KUKRI_FIVE, int, class...)
KUKRI_NOT_COVERED(gemm::kernel, DefaultGemmWithVisitor, KUKRI_USE_FUSED, KUKRI_TRANSFORMED, class, class, int, KUKRI_FIVE, class, class, class, class, int, class, auto...)
KUKRI_NOT_COVERED(gemm::device, GemmUniversalAdapter, KUKRI_USE_DEVICE, class...)
KUKRI_NOT_COVERED(gemm::device, GemmUniversalBase, KUKRI_USE_DEVICE, class...)
KUKRI_NOT_COVERED(gemm::device, GemmUniversalWithBroadcast, KUKRI_USE_FUSED, KUKRI_FIVE, KUKRI_OPTIONAL_SEVEN, class = void, int = 0, int = 0, int = 0, class = void, auto...)
KUKRI_NOT_COVERED(gemm::device, SparseGemm, "use kukri::gemm() with a kukri::Sparse, as docs/sparsity.md shows", KUKRI_FIVE, KUKRI_OPTIONAL_SEVEN, class = void, KUKRI_AFTER_STAGES)
KUKRI_NOT_COVERED(gemm::device, Gemv, "use gemm::device::Gemm with one column", class...)
KUKRI_NOT_COVERED(gemm::device, RankK, "use kukri::syrk() or kukri::herk()", class, class, class, auto, KUKRI_OPTIONAL_SEVEN, class = void, int = 0, int = 0, bool = false, class = void, auto...)
KUKRI_NOT_COVERED(gemm::device, Rank2K, "use kukri::syr2k() or kukri::her2k()", KUKRI_FIVE, auto, KUKRI_OPTIONAL_SEVEN, class = void, KUKRI_AFTER_STAGES)
KUKRI_NOT_COVERED(gemm::device, Symm, "use kukri::gemm() with a kukri::Symmetric", class, auto, auto, class, class, class, class, KUKRI_OPTIONAL_SEVEN, class = void, KUKRI_AFTER_STAGES)
KUKRI_NOT_COVERED(gemm::device, Trmm, "use kukri::gemm() with a kukri::Triangular", class, auto, auto, auto, class, class, class, class, KUKRI_OPTIONAL_SEVEN, class = void, KUKRI_AFTER_STAGES)
KUKRI_NOT_COVERED(gemm::threadblock, DefaultMma, KUKRI_USE_BLOCK, class, int, class, class, int, KUKRI_FIVE, class, class, int, class, auto...)
KUKRI_NOT_COVERED(gemm::threadblock, DefaultMmaCore, KUKRI_USE_BLOCK, class, class, KUKRI_FIVE, class, class, int = 0, class = void, auto...)
KUKRI_NOT_COVERED(gemm::warp, DefaultMmaTensorOp, KUKRI_USE_BLOCK, KUKRI_FIVE, class, class, class = void, auto...)
KUKRI_NOT_COVERED(gemm::collective, CollectiveBuilder, "give kukri::gemm() a kukri::Config", class, class, class, int, class, class, int, class...)
KUKRI_NOT_COVERED(epilogue::threadblock, DefaultEpilogueTensorOp, KUKRI_USE_FUSED, class, int, class, int, auto...)
KUKRI_NOT_COVERED(epilogue::threadblock, Sm80EVT, KUKRI_USE_FUSED, class...)
KUKRI_NOT_COVERED(reduction::kernel, ReduceSplitK, "Kukri adds up its own slices of K, so ask for a whole product", class, class, auto...)
KUKRI_NOT_COVERED(reduction::device, ReduceSplitK, "Kukri adds up its own slices of K, so ask for a whole product", class...)
KUKRI_NOT_COVERED(conv::kernel, DefaultConv2dGroupFprop, KUKRI_USE_CONV, KUKRI_FIVE, KUKRI_FIVE, class, class, class, int, class, auto...)
KUKRI_NOT_COVERED(conv::kernel, DefaultConv3dFprop, KUKRI_USE_CONV, KUKRI_FIVE, KUKRI_FIVE, class, class, class, int, class, auto...)
KUKRI_NOT_COVERED(conv::kernel, DefaultConv3dDgrad, KUKRI_USE_CONV, KUKRI_FIVE, KUKRI_FIVE, class, class, class, int, class, auto...)
KUKRI_NOT_COVERED(conv::kernel, DefaultConv3dWgrad, KUKRI_USE_CONV, KUKRI_FIVE, KUKRI_FIVE, class, class, class, int, class, auto...)
// clang-format on

#undef KUKRI_USE_CONV
#undef KUKRI_USE_FUSED
#undef KUKRI_USE_BLOCK
#undef KUKRI_USE_DEVICE
#undef KUKRI_TRANSFORMED
#undef KUKRI_AFTER_STAGES
#undef KUKRI_OPTIONAL_SEVEN
#undef KUKRI_FIVE
#undef KUKRI_NOT_COVERED

namespace cutlass {

// The arguments of those classes that have no other use here.
enum class FillMode { kFull, kLower, kUpper, kDiagonal, kNone, kInvalid };
enum class SideMode { kLeft, kRight, kInvalid };
enum class DiagType { kNonUnit, kUnit, kZero, kInvalid };
enum class BlasMode { kGemm, kSymmetric, kHermitian, kTriangular, kInvalid };

namespace layout {
struct TensorNDHWC {};
}  // namespace layout

}  // namespace cutlass
