/// @file
/// The last steps of an epilogue, which look beyond one element: their tensors, and what they should give.
#pragma once

#include "run/reference.h"
#include "run/tensor.h"

namespace kukri::profiler {

/// A rotary embedding, and then a scatter, block scales or a reduction. Failures are thrown.
class Ending {
 public:
  using Expectations = util::DeviceBuffer<Expected>;

  Ending() = default;
  Ending(const Problem& problem, const MakeTensor& make);

  /// The recipe's `d` is the problem's result.
  void apply(library::Recipe& recipe, int set) const;

  /// Takes the values before these steps through the rotary embedding.
  void turn(Expectations& values) const;

  /// What `result` of set 0 should hold, given the turned values, or nothing if it is those. It depends on what the
  /// kernel has chosen where there is a choice: between near ties, and of scales.
  Expectations expect(const Expectations& values, const AnyView& result) const;

 private:
  Expectations expect_scattered(const Expectations& values, const AnyView& result) const;

  Problem problem_;
  Tensor positions_;
  Tensor frequencies_;
  Tensor indices_;  ///< Of the rows that are scattered, or of the columns that are picked.
  Tensor weights_;
  Tensor scales_;
};

}  // namespace kukri::profiler
