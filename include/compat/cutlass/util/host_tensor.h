/// @file
/// A tensor with one copy on the host and one on the device.
#pragma once

#include <cutlass/util/device_memory.h>

#include <vector>

namespace cutlass {

template <class ElementType, class LayoutType>
class HostTensor {
 public:
  using Element = ElementType;
  using Layout = LayoutType;
  using Index = int;
  using LongIndex = std::int64_t;
  using TensorCoord = typename Layout::TensorCoord;
  using TensorRef = cutlass::TensorRef<Element, Layout>;
  using TensorView = cutlass::TensorView<Element, Layout>;
  using ConstTensorRef = typename TensorRef::ConstTensorRef;
  using ConstTensorView = typename TensorView::ConstTensorView;

  HostTensor() = default;
  HostTensor(const TensorCoord& extent, bool device_backed = true) { reset(extent, device_backed); }
  HostTensor(const TensorCoord& extent, const Layout& layout, bool device_backed = true) {
    reset(extent, layout, device_backed);
  }

  void reset() { reset(TensorCoord()); }
  void reset(const TensorCoord& extent, bool device_backed = true) {
    reset(extent, Layout::packed(extent), device_backed);
  }

  /// The host's elements become zero.
  void reset(const TensorCoord& extent, const Layout& layout, bool device_backed = true) {
    device_.reset(device_backed ? layout.capacity(extent) : 0);
    host_.assign(detail::storage_for<Element>(layout.capacity(extent)), Element{});
    extent_ = extent;
    layout_ = layout;
  }

  void resize(const TensorCoord& extent, bool device_backed = true) {
    resize(extent, Layout::packed(extent), device_backed);
  }

  /// Keeps the memory if that is large enough.
  void resize(const TensorCoord& extent, const Layout& layout, bool device_backed = true) {
    const auto needed = static_cast<std::size_t>(detail::storage_for<Element>(layout.capacity(extent)));
    if (needed > host_.size() || (device_backed && device_.bytes() < needed * sizeof(Element)))
      return reset(extent, layout, device_backed);
    extent_ = extent;
    layout_ = layout;
  }

  const TensorCoord& extent() const { return extent_; }
  Layout layout() const { return layout_; }
  auto stride() const { return layout_.stride(); }
  LongIndex stride(int i) const { return layout_.stride(i); }
  LongIndex offset(const TensorCoord& at) const { return layout_(at); }
  LongIndex capacity() const { return layout_.capacity(extent_); }
  std::size_t size() const { return capacity(); }
  bool device_backed() const { return device_.get() != nullptr; }

  Element* host_data() { return host_.data(); }
  const Element* host_data() const { return host_.data(); }
  Element* host_data_ptr_offset(LongIndex i) { return host_data() + detail::storage_for<Element>(i); }
  decltype(auto) host_data(LongIndex i) { return detail::element_at(host_data(), i); }
  decltype(auto) host_data(LongIndex i) const { return detail::element_at(host_data(), i); }
  decltype(auto) at(const TensorCoord& place) { return host_data(offset(place)); }
  decltype(auto) at(const TensorCoord& place) const { return host_data(offset(place)); }
  TensorRef host_ref() { return {host_data(), layout_}; }
  ConstTensorRef host_ref() const { return {host_data(), layout_}; }
  TensorView host_view() { return {host_ref(), extent_}; }
  ConstTensorView host_view() const { return {host_ref(), extent_}; }

  Element* device_data() { return device_.get(); }
  const Element* device_data() const { return device_.get(); }
  Element* device_data_ptr_offset(LongIndex i) { return device_data() + detail::storage_for<Element>(i); }
  TensorRef device_ref() { return {device_data(), layout_}; }
  ConstTensorRef device_ref() const { return {device_data(), layout_}; }
  TensorView device_view() { return {device_ref(), extent_}; }
  ConstTensorView device_view() const { return {device_ref(), extent_}; }

  void sync_host() { device_.copy_to_host(host_data(), device_backed() ? size() : 0); }
  void sync_device() { device_.copy_from_host(host_data(), device_backed() ? size() : 0); }

 private:
  TensorCoord extent_;
  Layout layout_;
  std::vector<Element> host_;
  DeviceAllocation<Element> device_;
};

}  // namespace cutlass
