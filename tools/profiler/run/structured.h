/// @file
/// The tensor that a sparse, triangular or symmetric operand is given as.
#pragma once

#include "run/tensor.h"

namespace kukri::profiler {

/// As with a `Prologue`, the reference and a dense peer keep the plain operand, which gets the values that this stands
/// for. Failures are thrown.
class StructuredOperands {
 public:
  /// For a product that has no structure.
  StructuredOperands() = default;
  StructuredOperands(const Problem& problem, const Tensor& dense, const MakeTensor& make,
                     const Distribution& distribution, int sets);

  /// Makes the plain operands into those that are asked for.
  void apply(AnyOperand& a, AnyOperand& b, int set) const;

  /// The square matrix of a TRMM or a SYMM, with anything in its other half.
  AnyView source(int set) const { return source_.view(set); }

 private:
  AnyOperand compressed(AnyView dense, int set) const;

  OperationKind operation_ = OperationKind::Gemm;
  Structuring structure_;
  Tensor source_;
};

}  // namespace kukri::profiler
