/// @file
/// Leads from an epilogue's ports to their device classes.
#pragma once

#include <kukri/epilogue/per_block_port.h>
#include <kukri/epilogue/port_parts.h>
#include <kukri/reduction/port.h>

namespace kukri::detail {

template <int kIndex, class List>
struct PortAt;
template <class First, class... Rest>
struct PortAt<0, PortList<First, Rest...>> {
  using Type = First;
};
template <int kIndex, class First, class... Rest>
struct PortAt<kIndex, PortList<First, Rest...>> : PortAt<kIndex - 1, PortList<Rest...>> {};

/// A port's own device class, or else `Library`.
template <class Port, class Traits, class Library>
struct DeviceOf {
  using Type = Library;
};
template <OwnPort Port, class Traits, class Library>
struct DeviceOf<Port, Traits, Library> {
  using Type = typename Port::template Device<Traits>;
};

template <class Traits, int kIndex>
using InputDevice = typename DeviceOf<typename PortAt<kIndex, decltype(Traits::Fused::inputs)>::Type, Traits,
                                      LibraryInput<Traits, kIndex>>::Type;

template <class Traits, int kIndex>
using OutputAt = typename PortAt<kIndex, decltype(Traits::Fused::outputs)>::Type;

template <class Traits, int kIndex, int kPort = Traits::Fused::kInputs + kIndex, class Port = OutputAt<Traits, kIndex>>
using OutputDevice = typename DeviceOf<
    Port, Traits,
    Select<Port::kType.reduces(), ReductionPort<Traits, kPort, Port>,
           Select<Port::kType.kind == PortKind::PerBlock, PerBlockPort<Traits, kPort>, StoreOf<Traits, kPort>>>>::Type;

template <class T, class Traits, bool kOutput, bool kLoud = true>
constexpr bool is_port_device() {
  KUKRI_NEEDS("a port's Device", "a constructor from (slot, share)", T(kAny<Slot>, kAny<WarpShare<Traits>>))
  if constexpr (kOutput) {
    KUKRI_NEEDS(
        "an output's Device", "take(chunk, results)",
        requires requires { &T::take; } ||
            requires { variable<T>().take(kAny<TileChunk>, Array<f32, kChunkValues<Traits>>{}); })
    return true;
  } else {
    KUKRI_NEEDS("an input's Device", "the type Value", typename T::Value)
    KUKRI_NEEDS("an input's Device", "read(chunk)", part.read(kAny<TileChunk>))
    return true;
  }
}

}  // namespace kukri::detail
