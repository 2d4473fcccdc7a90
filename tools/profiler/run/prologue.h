/// @file
/// The tensors from which an operand is gathered, converted or scaled.
#pragma once

#include "run/tensor.h"

namespace kukri::profiler {

/// What Kukri is given in place of a dense operand. The reference and the peer keep that, and set 0 of it gets the
/// values that these tensors stand for.
class Prologue {
 public:
  /// For an operand that is given as it is.
  Prologue() = default;
  Prologue(const Problem& problem, Operand operand, const Tensor& dense, const MakeTensor& make,
           const Distribution& distribution, bool has_memory);

  /// Makes `operand`, which has the dense view, into the one that is asked for.
  void apply(AnyOperand& operand, int set) const;

 private:
  Gather gather_ = Gather::None;
  Tensor source_;
  Tensor indices_;
  Tensor scales_;
};

}  // namespace kukri::profiler
