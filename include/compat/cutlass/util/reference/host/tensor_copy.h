/// @file
/// Copies between tensors on the host.
#pragma once

#include <cutlass/numeric_conversion.h>
#include <cutlass/tensor_ref.h>

namespace cutlass::reference::host {

/// Converts the elements that both have.
template <class To, class ToLayout, class From, class FromLayout>
void TensorCopy(TensorView<To, ToLayout> target, TensorView<From, FromLayout> source) {
  const MatrixCoord shared{minimum<int>{}(target.extent(0), source.extent(0)),
                           minimum<int>{}(target.extent(1), source.extent(1))};
  detail::for_each_position(
      shared, [&](const MatrixCoord& at) { target.at(at) = detail::converted<To>(detail::value_at(source, at)); });
}

}  // namespace cutlass::reference::host
