/// @file
/// The matrices of a problem in device memory.
#pragma once

#include <kukri/library/operation.h>
#include <kukri/util/device_buffer.h>

#include "reference.h"

namespace kukri::profiler {

/// Several *sets* of random operands. Timing takes them in turn, so that each call finds its operands outside L2.
class Operands {
 public:
  Operands(const Problem& problem, int sets);

  const Problem& problem() const { return problem_; }

  /// Any number names a set.
  Views views(int set) const;
  library::Operation operation(int set) const;

  /// Overwrites D of set 0, so that a kernel that does nothing is found out.
  void spoil_output() const;

 private:
  class Tensor {
   public:
    Tensor(MatrixType type, s64 rows, s64 columns, s64 batch_count, int sets, u64 seed);
    AnyView view(int set) const;

   private:
    AnyView first_;
    s64 set_bytes_;
    util::DeviceBuffer<char> memory_;
  };

  Problem problem_;
  int sets_;
  Tensor a_;
  Tensor b_;
  Tensor c_;
  Tensor d_;
};

}  // namespace kukri::profiler
