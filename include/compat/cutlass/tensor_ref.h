/// @file
/// A pointer with a layout, and the same with extents.
#pragma once

#include <cutlass/detail/nibbles.h>
#include <cutlass/layout/matrix.h>
#include <cutlass/layout/tensor.h>

namespace cutlass {

template <class ElementType, class LayoutType>
class TensorRef {
 public:
  using Element = ElementType;
  using Layout = LayoutType;
  using Index = int;
  using LongIndex = std::int64_t;
  using TensorCoord = typename Layout::TensorCoord;
  using Stride = typename Layout::Stride;
  using ConstTensorRef = TensorRef<const Element, Layout>;
  using NonConstTensorRef = TensorRef<std::remove_const_t<Element>, Layout>;
  static constexpr int kRank = Layout::kRank;

  TensorRef() = default;
  KUKRI_HOST_DEVICE TensorRef(Element* data, const Layout& layout) : data_(data), layout_(layout) {}

  template <class Mutable>
    requires(std::is_same_v<const Mutable, Element> && !std::is_const_v<Mutable>)
  KUKRI_HOST_DEVICE TensorRef(const TensorRef<Mutable, Layout>& ref) : TensorRef(ref.data(), ref.layout()) {}

  KUKRI_HOST_DEVICE void reset(Element* data = nullptr) { data_ = data; }
  KUKRI_HOST_DEVICE void reset(Element* data, const Layout& layout) { *this = {data, layout}; }
  KUKRI_HOST_DEVICE bool good() const { return data_ != nullptr; }
  KUKRI_HOST_DEVICE Element* data() const { return data_; }
  KUKRI_HOST_DEVICE Layout& layout() { return layout_; }
  KUKRI_HOST_DEVICE Layout layout() const { return layout_; }
  KUKRI_HOST_DEVICE Stride stride() const { return layout_.stride(); }
  KUKRI_HOST_DEVICE LongIndex stride(int i) const { return layout_.stride(i); }
  KUKRI_HOST_DEVICE LongIndex offset(const TensorCoord& at) const { return layout_(at); }
  KUKRI_HOST_DEVICE decltype(auto) at(const TensorCoord& at) const { return detail::element_at(data_, offset(at)); }
  KUKRI_HOST_DEVICE decltype(auto) operator[](const TensorCoord& place) const { return at(place); }
  KUKRI_HOST_DEVICE ConstTensorRef const_ref() const { return *this; }

  KUKRI_HOST_DEVICE NonConstTensorRef non_const_ref() const {
    return {const_cast<std::remove_const_t<Element>*>(data_), layout_};
  }

  KUKRI_HOST_DEVICE TensorRef& add_pointer_offset(LongIndex offset) {
    data_ += detail::storage_for<Element>(offset);
    return *this;
  }

  KUKRI_HOST_DEVICE TensorRef& add_coord_offset(const TensorCoord& at) { return add_pointer_offset(offset(at)); }

 private:
  Element* data_ = nullptr;
  Layout layout_;
};

template <class Element, class Layout>
class TensorView : public TensorRef<Element, Layout> {
 public:
  using Base = TensorRef<Element, Layout>;
  using TensorCoord = typename Layout::TensorCoord;
  using ConstTensorView = TensorView<const Element, Layout>;

  TensorView() = default;
  KUKRI_HOST_DEVICE TensorView(const Base& ref, const TensorCoord& extent) : Base(ref), extent_(extent) {}
  KUKRI_HOST_DEVICE TensorView(Element* data, const Layout& layout, const TensorCoord& extent)
      : Base(data, layout), extent_(extent) {}

  template <class Mutable>
    requires(std::is_same_v<const Mutable, Element> && !std::is_const_v<Mutable>)
  KUKRI_HOST_DEVICE TensorView(const TensorView<Mutable, Layout>& view) : TensorView(view.ref(), view.extent()) {}

  KUKRI_HOST_DEVICE Base ref() const { return *this; }
  KUKRI_HOST_DEVICE ConstTensorView const_view() const { return *this; }
  KUKRI_HOST_DEVICE const TensorCoord& extent() const { return extent_; }
  KUKRI_HOST_DEVICE int extent(int i) const { return extent_[i]; }
  KUKRI_HOST_DEVICE std::int64_t size() const { return extent_.product(); }
  KUKRI_HOST_DEVICE std::int64_t capacity() const { return this->layout().capacity(extent_); }

  KUKRI_HOST_DEVICE TensorView subview(const TensorCoord& extent, const TensorCoord& corner = {}) const {
    return {ref().add_coord_offset(corner), extent};
  }

 private:
  TensorCoord extent_;
};

template <class Element, class Layout>
KUKRI_HOST_DEVICE TensorRef<Element, Layout> make_TensorRef(Element* data, const Layout& layout) {
  return {data, layout};
}

namespace detail {

/// Calls `visit(position)` for each element, with the last coordinate running fastest.
template <class Position, class Visit>
void for_each_position(const Position& extent, Visit visit) {
  Position at = extent;
  for (auto& index : at.idx) index = 0;
  for (std::int64_t left = extent.product(); left > 0; --left) {
    visit(Position(at));
    for (int i = Position::kRank - 1; i >= 0 && ++at[i] == extent[i]; --i) at[i] = 0;
  }
}

template <class Element, class Layout>
Wide<Element> value_at(const TensorRef<Element, Layout>& ref, const typename Layout::TensorCoord& at) {
  const std::remove_const_t<Element> element = ref.at(at);
  return wide(element);
}

}  // namespace detail
}  // namespace cutlass
