/// @file
/// Compares blocks of device memory.
#pragma once

#include <cutlass/util/device_memory.h>
#include <cutlass/util/reference/host/tensor_compare.h>

#include <vector>

namespace cutlass::reference::device {

template <class Element>
bool BlockCompareRelativelyEqual(const Element* left, const Element* right, std::size_t count, double epsilon,
                                 double floor) {
  std::vector<Element> x(count);
  std::vector<Element> y(count);
  device_memory::copy_to_host(x.data(), left, count);
  device_memory::copy_to_host(y.data(), right, count);
  const auto value = [](const std::vector<Element>& block, std::size_t i) {
    return detail::wide<Element>(detail::element_at(block.data(), i));
  };
  for (std::size_t i = 0; i < count; ++i) {
    if (!detail::nearly_equal(value(x, i), value(y, i), epsilon, floor)) return false;
  }
  return true;
}

template <class Element>
bool BlockCompareEqual(const Element* left, const Element* right, std::size_t count) {
  return BlockCompareRelativelyEqual(left, right, count, 0, 0);
}

}  // namespace cutlass::reference::device
