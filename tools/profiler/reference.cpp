#include "reference.h"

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

}  // namespace

ErrorModel error_model(const Problem& problem) {
  // An instruction cuts each of its 16 products and the accumulator to 25 bits, and their sum to 23.
  const double instructions = std::ceil(static_cast<double>(problem.k) / 16);
  const Precision output = precision_of(problem.d.element);
  return {.of_peak = 2 * instructions * (17 * 0x1p-25 + 0x1p-23),
          .of_terms = 4 * precision_of(DataType::F32).rounding,
          .of_output = output.rounding,
          .least = output.least,
          .largest = output.largest,
          .alpha = problem.alpha,
          .beta = problem.beta};
}

}  // namespace kukri::profiler
