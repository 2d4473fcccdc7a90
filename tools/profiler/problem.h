/// @file
/// What the profiler is asked to multiply.
#pragma once

#include <kukri/conv/images.h>
#include <kukri/library/recipe.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kukri::profiler {

enum class OperationKind { Gemm, Conv2d, Conv3d, Sparse, RankK, Rank2K, Trmm, Symm };

inline const std::vector<std::string> kOperationNames{"gemm",   "conv2d",  "conv3d", "spgemm",
                                                      "rank_k", "rank_2k", "trmm",   "symm"};

inline const std::string& word_for(OperationKind kind) { return kOperationNames[static_cast<int>(kind)]; }
inline bool convolves(OperationKind kind) { return kind == OperationKind::Conv2d || kind == OperationKind::Conv3d; }
inline bool is_structured(OperationKind kind) { return kind >= OperationKind::Sparse; }
inline bool is_rank_update(OperationKind kind) { return kind == OperationKind::RankK || kind == OperationKind::Rank2K; }

inline const char* peer_name(OperationKind kind) {
  return convolves(kind) ? "cuDNN" : kind == OperationKind::Sparse ? "cuSPARSELt" : "cuBLAS";
}

/// What an operation that `is_structured()` has besides the fields of a GEMM.
struct Structuring {
  Operand side = Operand::A;  ///< That is sparse, triangular or symmetric.
  Uplo uplo = Uplo::Lower;
  Diag diag = Diag::NonUnit;
  bool hermitian = false;
  bool mirrored = false;
};

enum class Batching { Strided, Array, List, GroupsAlongM, GroupsAlongK };

enum class Scaling {
  None,
  Rows,    ///< A factor for each row of A and each column of B.
  Blocks,  ///< fp8 blocks of 1 x 128 and 128 x 128.
};

/// The ready steps of an epilogue; see `library::Recipe`.
struct Steps {
  bool bias = false;
  bool gated = false;
  library::Activation activation = library::Activation::None;
  bool clamp = false;
  bool residual = false;
  bool quantize = false;
  bool rotary = false;

  // At most one of these ends it.
  bool scatter = false;
  bool block_scales = false;
  Reduce reduce = Reduce::None;
  PortKind reduced = PortKind::PerRow;

  bool operator==(const Steps&) const = default;
};

/// What happens to A or B on its way in.
struct OperandSteps {
  Gather gather = Gather::None;
  bool from_f32 = false;
  bool scales_k = false;

  bool operator==(const OperandSteps&) const = default;
};

/// An epilogue functor from a user's header.
struct UserFunctor {
  library::FunctorSource source;
  std::vector<PortType> inputs;
};

/// The type of D, unless another is named.
inline DataType usual_output(DataType input) {
  return is_fp8(input) ? DataType::BF16 : is_integer(input) ? DataType::S32 : input;
}

/// A GEMM on packed matrices, or the product that a pass over a convolution is, with its groups side by side.
struct Problem {
  std::string suite;  ///< These two are empty unless the problem is a row of a workload table.
  std::string name;
  s64 m = 1024;
  s64 n = 1024;  ///< Of D. A gated B has twice as many columns.
  s64 k = 1024;
  s64 batch_count = 1;  ///< Of matrices or groups.
  MatrixType a{};
  MatrixType b{};  ///< Of quantised weights, the type that they stand for.
  MatrixType c{};
  MatrixType d{};
  Math math = Math::Default;
  double alpha = 1;
  double beta = 0;
  Batching batching = Batching::Strided;
  Scaling scaling = Scaling::None;
  WeightFormat weights{};
  Steps steps{};
  std::array<OperandSteps, 2> prologue{};  ///< By `Operand`.
  s64 index_range = 0;  ///< That a gather picks among, and a scatter adds into. 0 stands for as many as are moved.
  std::shared_ptr<const UserFunctor> functor;
  OperationKind operation = OperationKind::Gemm;
  std::optional<Convolution> convolution;  ///< With no data.
  Structuring structure{};

  int parts() const { return steps.gated ? 2 : 1; }
  bool grouped() const { return batching >= Batching::GroupsAlongM; }
  bool quantized() const { return weights.type != WeightType::None; }
  bool is_indirect() const { return batching == Batching::Array || batching == Batching::List; }
  s64 count_of_a() const { return grouped() ? 1 : batch_count; }
  s64 count_of_b() const { return batching == Batching::GroupsAlongK ? 1 : batch_count; }
  s64 count_of_d() const { return batching == Batching::GroupsAlongM ? 1 : batch_count; }

  s64 range_for(s64 moved) const { return index_range > 0 ? index_range : moved; }
  int result_words() const { return detail::reduction_port(steps.reduced, steps.reduce, d.element).result_words; }

  /// Of each matrix of A or B in memory. That of a convolution has a row for each pixel or tap.
  std::array<s64, 2> stored_shape(Operand operand) const;

  /// Of each matrix that Kukri writes.
  GridShape result_shape() const;

  /// Whether each element goes through more than the sum of a scaled product, C and a bias.
  bool is_nonlinear() const {
    return functor || steps.gated || steps.activation != library::Activation::None || steps.clamp || steps.residual ||
           steps.quantize;
  }

  /// Whether it is D = alpha A B + beta C and no more.
  bool is_plain() const {
    return !functor && steps == Steps{} && prologue == decltype(prologue){} && scaling == Scaling::None && !quantized();
  }

  DataType accumulator() const;

  /// M, N and K of each problem of a list. They are drawn from 64 up to the extents of the matrices that hold them.
  std::vector<int> listed_sizes() const;

  /// Two for each multiply-add and for each element of D, and four times that if they are complex. What a triangle
  /// lacks does not count, and what a sparse matrix lacks does.
  double flops() const;

  /// Of every matrix that is read or written, once.
  double bytes() const;
};

}  // namespace kukri::profiler
