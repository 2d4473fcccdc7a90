/// @file
/// Tells whether D is right.
#pragma once

#include "run/operands.h"

namespace kukri::profiler {

/// Sums, scales, C and the bias are worked out in float64, by code that shares nothing with the library. The later
/// steps of an epilogue may be a user's, so the simplest kernel applies them to those values and to the ends of their
/// ranges. Failures are thrown.
class Verifier {
 public:
  Verifier(const Operands& operands, const Method& method);

  /// Overwrites D of set 0, so that a kernel that does nothing is found out.
  void spoil_output() const;

  /// Waits for the device, and says what is wrong with D of set 0.
  Status check() const;

 private:
  using Expectations = util::DeviceBuffer<Expected>;

  Expectations expect_part(int part) const;
  void expect_later_steps(const std::vector<Expectations>& parts);

  const Operands& operands_;
  const Problem& problem_;
  s64 count_;
  ErrorModel model_;
  Expectations expected_{0};
};

}  // namespace kukri::profiler
