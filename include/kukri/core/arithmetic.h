/// @file
/// Which types can be multiplied, and in what their sums are kept.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/types.h>

namespace kukri::detail {

/// The type of the sums of products of `operand`s, as an epilogue sees them.
KUKRI_HOST_DEVICE constexpr DataType sum_type(DataType operand) {
  if (is_integer(operand)) return DataType::S32;
  return size_of(operand) > 4 ? operand : DataType::F32;
}

/// How a kernel multiplies and adds.
struct Arithmetic {
  DataType accumulator = DataType::F32;  ///< The instruction's.
  DataType sum = DataType::F32;
  bool promoted = false;  ///< Whether the tensor cores make only short sums, which ordinary additions collect.
  bool split = false;     ///< Whether each eight values along K are followed by what rounding to tf32 took off them.
  bool rounds_to_tf32 = false;
  bool saturating = false;
};

constexpr bool can_pair(DataType a, DataType b) {
  if (size_of(a) == 1) return size_of(b) == 1 && is_fp8(a) == is_fp8(b);
  return a == b && a != DataType::S32;
}

constexpr bool applies_to(Math math, DataType operand) {
  switch (math) {
    case Math::Default:
      return true;
    case Math::Tf32:
    case Math::SplitF32:
      return operand == DataType::F32;
    case Math::F16Accumulation:
      return operand == DataType::F16;
    case Math::FastAccumulation:
      return is_fp8(operand);
    case Math::Saturating:
      return is_integer(operand);
  }
  return false;
}

constexpr Arithmetic arithmetic_of(const Config& config, DataType operand) {
  const bool tensor = config.instruction != Instruction::Fma;
  const bool split = tensor && config.math == Math::SplitF32;
  return {.accumulator = tensor && config.math == Math::F16Accumulation ? DataType::F16 : sum_type(operand),
          .sum = sum_type(operand),
          .promoted = split || (tensor && is_fp8(operand) && config.math == Math::Default),
          .split = split,
          .rounds_to_tf32 = tensor && config.math == Math::Tf32,
          .saturating = config.math == Math::Saturating};
}

}  // namespace kukri::detail
