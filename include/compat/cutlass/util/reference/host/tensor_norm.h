/// @file
/// Frobenius norms of tensors on the host.
#pragma once

#include <cutlass/complex.h>
#include <cutlass/tensor_ref.h>

#include <stdexcept>

namespace cutlass::reference::host {

template <class Element, class Layout>
double TensorSumSq(const TensorView<Element, Layout>& view, double start = 0) {
  detail::for_each_position(view.extent(),
                            [&](const auto& at) { start += norm(complex<double>(detail::value_at(view, at))); });
  return start;
}

template <class Left, class Right, class Layout>
double TensorSumSqDiff(const TensorView<Left, Layout>& left, const TensorView<Right, Layout>& right, double start = 0) {
  if (left.extent() != right.extent()) throw std::runtime_error("the tensors differ in their extents");
  detail::for_each_position(left.extent(), [&](const auto& at) {
    start += norm(complex<double>(detail::value_at(left, at)) - complex<double>(detail::value_at(right, at)));
  });
  return start;
}

template <class Element, class Layout>
double TensorNorm(const TensorView<Element, Layout>& view, double start = 0) {
  return std::sqrt(TensorSumSq(view, start));
}

template <class Left, class Right, class Layout>
double TensorNormDiff(const TensorView<Left, Layout>& left, const TensorView<Right, Layout>& right, double start = 0) {
  return std::sqrt(TensorSumSqDiff(left, right, start));
}

template <class Left, class Right, class Layout>
double TensorRelativeErrorMetric(const TensorView<Left, Layout>& computed, const TensorView<Right, Layout>& reference) {
  return TensorNormDiff(computed, reference) / TensorNorm(reference);
}

}  // namespace cutlass::reference::host
