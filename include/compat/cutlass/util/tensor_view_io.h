/// @file
/// Prints coordinates, and tensors on the host.
#pragma once

#include <cutlass/tensor_ref.h>

#include <iostream>
#include <utility>

namespace cutlass {

template <int kRank, class Index>
std::ostream& operator<<(std::ostream& stream, const Coord<kRank, Index>& coord) {
  for (int i = 0; i < kRank; ++i) stream << (i > 0 ? ", " : "") << coord[i];
  return stream;
}

template <class Element, class Layout>
std::ostream& operator<<(std::ostream& stream, const TensorView<Element, Layout>& view) {
  detail::for_each_position(view.extent(), [&, first = true](const auto& at) mutable {
    stream << (std::exchange(first, false) ? ""
               : at[Layout::kRank - 1] > 0 ? ", "
                                           : ",\n")
           << detail::value_at(view, at);
  });
  return stream;
}

}  // namespace cutlass
