/// @file
/// The functions that fill tensors, on the host or on the device.
#pragma once

#include <cutlass/numeric_conversion.h>
#include <cutlass/util/device_memory.h>

#include <cmath>
#include <random>
#include <vector>

namespace cutlass::detail {

/// Values are always drawn on the host, so one seed gives the same tensor on both sides.
template <bool kOnDevice>
struct Filler {
  /// Sets each element to `value(position)`, and leaves the padding as it is.
  template <class Element, class Layout, class Value>
  static void fill(const TensorView<Element, Layout>& view, Value value) {
    if (view.size() == 0) return;
    auto last = view.extent();
    for (auto& index : last.idx) --index;
    on_host(view.data(), view.offset(last) + 1, [&](Element* data) {
      for_each_position(view.extent(),
                        [&](const auto& at) { element_at(data, view.offset(at)) = converted<Element>(value(at)); });
    });
  }

  template <class Element, class Value>
  static void fill_block(Element* block, std::int64_t count, Value value) {
    on_host(block, count, [&](Element* data) {
      for (std::int64_t i = 0; i < count; ++i) element_at(data, i) = converted<Element>(value(i));
    });
  }

  template <class Element, class Change>
  static void on_host(Element* data, std::int64_t count, Change change) {
    if constexpr (kOnDevice) {
      std::vector<Element> copy(storage_for<Element>(count));
      device_memory::copy_to_host(copy.data(), data, count);
      change(copy.data());
      device_memory::copy_to_device(data, copy.data(), count);
    } else {
      change(data);
    }
  }
};

/// Draws values that keep `bits` fraction bits, or all of them if that is negative.
template <class Element, class Distribution>
auto random_values(std::uint64_t seed, Distribution distribution, double scale, double offset, int bits) {
  return [=, engine = std::mt19937_64(seed)](auto /*place*/) mutable {
    const auto draw = [&] {
      const double value = offset + scale * distribution(engine);
      return bits < 0 ? value : std::ldexp(std::trunc(std::ldexp(value, bits)), -bits);
    };
    if constexpr (kIsComplex<Element>) {
      return complex<double>{draw(), draw()};
    } else {
      return draw();
    }
  };
}

template <class Element>
auto uniform_values(std::uint64_t seed, double most, double least, int bits) {
  return random_values<Element>(seed, std::uniform_real_distribution<>(), most - least, least, bits);
}

template <class Element>
auto normal_values(std::uint64_t seed, double mean, double deviation, int bits) {
  return random_values<Element>(seed, std::normal_distribution<>(), deviation, mean, bits);
}

}  // namespace cutlass::detail

/// Defines the fills in the current namespace.
#define KUKRI_CUTLASS_FILLS(on_device)                                                                                 \
  template <class Element, class Layout>                                                                               \
  void TensorFill(TensorView<Element, Layout> view, std::type_identity_t<Element> value = {}) {                        \
    detail::Filler<on_device>::fill(view, [=](auto) { return value; });                                                \
  }                                                                                                                    \
  template <class Element, class Layout>                                                                               \
  void TensorFillIdentity(TensorView<Element, Layout> view) {                                                          \
    detail::Filler<on_device>::fill(view, [](MatrixCoord at) { return at.row() == at.column() ? 1 : 0; });             \
  }                                                                                                                    \
  template <class Element, class Layout>                                                                               \
  void TensorFillRandomUniform(TensorView<Element, Layout> view, std::uint64_t seed, double most = 1,                  \
                               double least = 0, int bits = -1) {                                                      \
    detail::Filler<on_device>::fill(view, detail::uniform_values<Element>(seed, most, least, bits));                   \
  }                                                                                                                    \
  template <class Element, class Layout>                                                                               \
  void TensorFillRandomGaussian(TensorView<Element, Layout> view, std::uint64_t seed, double mean = 0,                 \
                                double deviation = 1, int bits = -1) {                                                 \
    detail::Filler<on_device>::fill(view, detail::normal_values<Element>(seed, mean, deviation, bits));                \
  }                                                                                                                    \
  template <class Element>                                                                                             \
  void BlockFillRandomUniform(Element* data, std::size_t count, std::uint64_t seed, double most = 1, double least = 0, \
                              int bits = -1) {                                                                         \
    detail::Filler<on_device>::fill_block(data, count, detail::uniform_values<Element>(seed, most, least, bits));      \
  }                                                                                                                    \
  template <class Element>                                                                                             \
  void BlockFillRandomGaussian(Element* data, std::size_t count, std::uint64_t seed, double mean = 0,                  \
                               double deviation = 1, int bits = -1) {                                                  \
    detail::Filler<on_device>::fill_block(data, count, detail::normal_values<Element>(seed, mean, deviation, bits));   \
  }                                                                                                                    \
  template <class Element>                                                                                             \
  void BlockFillSequential(Element* data, std::int64_t count, double step = 1, double start = 0) {                     \
    detail::Filler<on_device>::fill_block(data, count, [=](std::int64_t i) { return start + step * 1.0 * i; });        \
  }
