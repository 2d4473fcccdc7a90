/// @file
/// Activation functions in float64, from their definitions.
#pragma once

#include <cmath>
#include <numbers>

namespace kukri::test::exact {

inline double relu(double x) { return std::max(x, 0.0); }
inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
inline double silu(double x) { return x * sigmoid(x); }
inline double gelu(double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; }

inline double gelu_tanh(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

}  // namespace kukri::test::exact
