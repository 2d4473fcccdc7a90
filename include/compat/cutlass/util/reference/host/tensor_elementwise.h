/// @file
/// Arithmetic on the elements of tensors on the host.
#pragma once

#include <cutlass/numeric_conversion.h>
#include <cutlass/tensor_ref.h>

namespace cutlass::reference::host {

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define KUKRI_X(Name, op)                                                                        \
  template <class Element, class Layout, class Left, class Right>                                \
  void Name(TensorView<Element, Layout> d, const Left& a, const Right& b) {                      \
    detail::for_each_position(d.extent(), [&](const auto& at) {                                  \
      d.at(at) = detail::converted<Element>(detail::value_at(a, at) op detail::value_at(b, at)); \
    });                                                                                          \
  }                                                                                              \
  template <class Element, class Layout, class Right>                                            \
  void Name(TensorView<Element, Layout> d, const Right& a) {                                     \
    Name(d, d, a);                                                                               \
  }
KUKRI_X(TensorAdd, +)
KUKRI_X(TensorSub, -)
KUKRI_X(TensorMul, *)
KUKRI_X(TensorDiv, /)
#undef KUKRI_X
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace cutlass::reference::host
