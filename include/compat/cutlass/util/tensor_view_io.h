/// @file
/// Prints coordinates, and tensors on the host.
#pragma once

#include <cutlass/tensor_ref.h>

#include <iostream>

namespace cutlass {

template <int kRank, class Index>
std::ostream& operator<<(std::ostream& stream, const Coord<kRank, Index>& coord) {
  for (int i = 0; i < kRank; ++i) stream << (i > 0 ? ", " : "") << coord[i];
  return stream;
}

template <class Element, class Layout>
std::ostream& operator<<(std::ostream& stream, const TensorView<Element, Layout>& view) {
  detail::for_each_position(view.extent(), [&](const MatrixCoord& at) {
    stream << (at.column() > 0 ? ", " : at.row() > 0 ? ",\n" : "") << detail::value_at(view, at);
  });
  return stream;
}

}  // namespace cutlass
