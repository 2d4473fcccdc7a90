#include "run/reference.h"

#include <kukri/core/arithmetic.h>

#include <algorithm>
#include <cmath>

namespace kukri::profiler {
namespace {

struct Precision {
  double rounding;  ///< The relative error of rounding to nearest.
  double least;
  double largest;
};

Precision precision_of(DataType type) {
  switch (type) {
    case DataType::F16:
      return {0x1p-11, 0x1p-25, 65504};
    case DataType::BF16:
      return {0x1p-8, 0x1p-134, 0x1.FEp127};
    case DataType::E4M3:
      return {0x1p-4, 0x1p-10, 448};
    case DataType::E5M2:
      return {0x1p-3, 0x1p-17, 57344};
    case DataType::F32:
    case DataType::CF32:
      return {0x1p-24, 0x1p-150, 0x1.FFFFFEp127};
    case DataType::F64:
    case DataType::CF64:
      return {0x1p-53, 0, INFINITY};
    default:
      return {0, 0.5, std::ldexp(1, 8 * size_of(type) - (type == DataType::U8 ? 0 : 1)) - 1};
  }
}

/// As a fraction of the peak.
double error_of_sum(const Problem& problem, bool errors_cancel) {
  // So many errors of rounding to nearest stay below this many times the largest.
  const auto unbiased = [&](double count) { return errors_cancel ? std::min(count, 8 * std::sqrt(count)) : count; };
  const DataType type = problem.a.element;
  const auto k = static_cast<double>(problem.k);
  // The reference's own error counts too when the kernel is as precise.
  const double chain = 4 * unbiased((is_complex(type) ? 4 : 1) * k) * precision_of(detail::sum_type(type)).rounding;
  // An instruction cuts each of its products and the accumulator to 25 bits and their sum to 23, always towards zero.
  const double depth = 32.0 / size_of(type);
  const double truncation = 2 * std::ceil(k / depth) * ((depth + 1) * 0x1p-25 + 0x1p-23);
  // For fp8 it keeps 13 bits, and four instructions run between promotions.
  const double promoted = 2 * 4 * (depth + 2) * 0x1p-13;
  switch (problem.math) {
    case Math::Tf32:
      return truncation + 32 * 0x1p-11;
    case Math::SplitF32:
      return chain + 32 * 0x1p-22;
    case Math::F16Accumulation:
      return truncation + 2 * unbiased(std::ceil(k / depth)) * 0x1p-11;
    case Math::FastAccumulation:
      return promoted + 2 * (2 * k / depth + unbiased(k)) * 0x1p-13;
    default:
      return is_fp8(type) ? chain + promoted : size_of(type) == 2 && !is_integer(type) ? truncation : chain;
  }
}

}  // namespace

ErrorModel error_model(const Problem& problem, bool errors_cancel) {
  const DataType type = problem.d.element;
  const Precision output = precision_of(type);
  const bool doubles = type == DataType::F64 || type == DataType::CF64 || (type == DataType::S32 && problem.is_plain());
  return {.of_peak = error_of_sum(problem, errors_cancel),
          .of_terms = 4 * precision_of(doubles ? DataType::F64 : DataType::F32).rounding,
          .of_output = output.rounding,
          .least = output.least,
          .lowest = type == DataType::U8 ? 0 : -output.largest - (is_integer(type) ? 1 : 0),
          .largest = output.largest};
}

}  // namespace kukri::profiler
