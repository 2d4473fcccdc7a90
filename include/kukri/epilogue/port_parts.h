/// @file
/// The device classes of the ports that move whole matrices.
#pragma once

#include <kukri/epilogue/input_port.h>
#include <kukri/epilogue/store_port.h>

namespace kukri::detail {

/// A wrapper of A that decides which elements of the product exist specialises this.
template <class Kind>
struct PortParts {
  template <class Traits, int kPort>
  using Store = StorePort<Traits, kPort>;
  template <class Traits, int kPort>
  using Input = MatrixInput<Traits, kPort>;
};

template <class Traits, int kPort>
using StoreOf = typename PortParts<typename Traits::KindA>::template Store<Traits, kPort>;

template <class Traits, int kPort, PortKind kKind = Traits::kBlueprint.signature.ports[kPort].kind>
using LibraryInput =
    Select<kKind == PortKind::PerElement, typename PortParts<typename Traits::KindA>::template Input<Traits, kPort>,
           Select<kKind == PortKind::PerMatrix, ScalarInput<Traits, kPort>,
                  Select<kKind == PortKind::Coordinates, CoordinateInput<Traits, kPort>,
                         Select<kKind == PortKind::Lookup, LookupInput<Traits, kPort>, VectorInput<Traits, kPort>>>>>;

}  // namespace kukri::detail
