/// @file
/// What the profiler is asked to multiply.
#pragma once

#include <kukri/core/config.h>
#include <kukri/library/recipe.h>

#include <memory>
#include <string>
#include <vector>

namespace kukri::profiler {

enum class Batching { Strided, Array, GroupsAlongM, GroupsAlongK };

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

  bool operator==(const Steps&) const = default;
};

/// An epilogue functor from a user's header.
struct UserFunctor {
  library::FunctorSource source;
  std::vector<PortType> inputs;
};

/// A GEMM on packed matrices.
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
  std::shared_ptr<const UserFunctor> functor;

  int parts() const { return steps.gated ? 2 : 1; }
  bool grouped() const { return batching >= Batching::GroupsAlongM; }
  bool quantized() const { return weights.type != WeightType::None; }
  s64 count_of_a() const { return grouped() ? 1 : batch_count; }
  s64 count_of_b() const { return batching == Batching::GroupsAlongK ? 1 : batch_count; }
  s64 count_of_d() const { return batching == Batching::GroupsAlongM ? 1 : batch_count; }

  /// Whether D is more than the sum of a scaled product, C and a bias.
  bool is_nonlinear() const { return functor || steps != Steps{.bias = steps.bias}; }

  /// Whether it is D = alpha A B + beta C and no more.
  bool is_plain() const { return !functor && steps == Steps{} && scaling == Scaling::None && !quantized(); }

  DataType accumulator() const;

  /// Two for each multiply-add and for each element of D, and four times that if they are complex.
  double flops() const;

  /// Of every matrix that is read or written, once.
  double bytes() const;
};

}  // namespace kukri::profiler
