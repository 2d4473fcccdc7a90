/// @file
/// Division by a number that the host knows.
#pragma once

#include <kukri/core/utility.h>

namespace kukri::detail {

/// Divides any number below 2^31 with one multiplication and a shift.
class Divisor {
 public:
  constexpr Divisor() = default;

  /// `value` is from 1 to 2^31.
  constexpr explicit Divisor(u32 value) : value_(value) {
    while (u64{value} << 31 > u64{1} << shift_) ++shift_;
    factor_ = static_cast<u32>(((u64{1} << shift_) + value - 1) / value);
  }

  KUKRI_HOST_DEVICE constexpr u32 value() const { return value_; }
  KUKRI_HOST_DEVICE constexpr u32 quotient(u32 number) const { return u64{number} * factor_ >> shift_; }

  /// Takes the lowest digit off a number.
  KUKRI_HOST_DEVICE constexpr u32 take_digit(u32& number) const {
    const u32 all = number;
    number = quotient(all);
    return all - number * value_;
  }

 private:
  u32 value_ = 1;
  u32 shift_ = 31;
  u32 factor_ = 1U << 31;
};

}  // namespace kukri::detail
