/// @file
/// Copies between tensors on the host.
#pragma once

#include <cutlass/numeric_conversion.h>
#include <cutlass/tensor_ref.h>

namespace cutlass::reference::host {

/// Converts the elements that both have.
template <class To, class ToLayout, class From, class FromLayout>
void TensorCopy(TensorView<To, ToLayout> target, TensorView<From, FromLayout> source) {
  auto shared = target.extent();
  for (int i = 0; i < ToLayout::kRank; ++i) shared[i] = minimum<int>{}(shared[i], source.extent(i));
  detail::for_each_position(
      shared, [&](const auto& at) { target.at(at) = detail::converted<To>(detail::value_at(source, at)); });
}

}  // namespace cutlass::reference::host
