/// @file
/// The arrays of a problem that is a list.
#pragma once

#include "run/tensor.h"

namespace kukri::profiler {

/// Each product takes the first rows and columns of the matrices of a batch. The rest of A's K is zeros, so the
/// reference multiplies whole matrices. Failures are thrown.
class Listing {
 public:
  /// For a problem that is no list.
  Listing() = default;
  Listing(const Problem& problem, const Tensor& a, int sets);

  void apply(AnyOperand& a, AnyOperand& b) const;

  /// In device memory.
  const int* sizes() const { return list_.sizes; }

 private:
  util::DeviceBuffer<int> sizes_{0};
  util::DeviceBuffer<s64> lds_{0};
  ProblemList list_;
};

}  // namespace kukri::profiler
