/// @file
/// Compares tensors on the host. A NaN equals nothing.
#pragma once

#include <cutlass/complex.h>
#include <cutlass/tensor_ref.h>

#include <cmath>

namespace cutlass {
namespace detail {

template <class Left, class Right, class Agree>
bool all_pairs(const Left& left, const Right& right, Agree agree) {
  if (left.extent() != right.extent()) return false;
  bool all = true;
  for_each_position(left.extent(), [&](const auto& at) { all &= agree(value_at(left, at), value_at(right, at)); });
  return all;
}

/// The difference is measured against the sum of the magnitudes, but at least `floor`.
inline bool nearly_equal(complex<double> x, complex<double> y, double epsilon, double floor) {
  return x == y || abs(x - y) < epsilon * std::fmax(abs(x) + abs(y), floor);
}

}  // namespace detail

namespace reference::host {

template <class Left, class Right, class Layout>
bool TensorEquals(const TensorView<Left, Layout>& left, const TensorView<Right, Layout>& right) {
  return detail::all_pairs(left, right, [](auto x, auto y) { return x == y; });
}

template <class Left, class Right, class Layout>
bool TensorRelativelyEquals(const TensorView<Left, Layout>& left, const TensorView<Right, Layout>& right,
                            double epsilon, double floor) {
  return detail::all_pairs(left, right, [=](auto x, auto y) { return detail::nearly_equal(x, y, epsilon, floor); });
}

}  // namespace reference::host
}  // namespace cutlass
