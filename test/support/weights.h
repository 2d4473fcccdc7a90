/// @file
/// Quantised weights for tests, packed by the library.
#pragma once

#include <kukri/library/gemm.h>

#include "support/matrix.h"

namespace kukri::test {

/// What a code of `E2M1` or `NF4` stands for, from the definition of its type.
double level(WeightType type, int code, DataType element);

/// Weights that take every value of their type, with small integer zero points and scales that are powers of two.
class Weights {
 public:
  Weights(DataType element, const WeightFormat& format, s64 k, s64 n, s64 batch_count, int seed = 0,
          Layout layout = ColumnMajor);

  PlainWeights plain() const;

  /// It points to a buffer that `pack()` fills.
  const AnyOperand& packed() const { return packed_; }
  Status pack() const { return library::pack_weights(plain(), packed_); }
  std::vector<u8> packed_on_host() const { return buffer_.to_host(); }

  /// The weight that an element stands for, from the plain matrices.
  double at(s64 k, s64 j, s64 batch) const;

 private:
  AnyOperand packed_;
  Matrix values_;
  Matrix scales_;
  Matrix zero_points_;
  util::DeviceBuffer<u8> buffer_;
};

}  // namespace kukri::test
