/// @file
/// Elements in memory, of which two may share a byte.
#pragma once

#include <cutlass/numeric_types.h>

namespace cutlass::detail {

/// Stands for `T&` where `T` is half of a byte.
template <class T>
struct NibbleReference {
  using Value = std::remove_const_t<T>;

  T* byte;
  int shift;

  KUKRI_HOST_DEVICE Value get() const { return byte->storage >> shift; }
  KUKRI_HOST_DEVICE operator Value() const { return get(); }
  KUKRI_HOST_DEVICE explicit operator int() const { return get(); }
  KUKRI_HOST_DEVICE explicit operator float() const { return static_cast<float>(get()); }

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  KUKRI_HOST_DEVICE NibbleReference& operator=(const NibbleReference& other) { return *this = other.get(); }

  KUKRI_HOST_DEVICE NibbleReference& operator=(Value value) {
    byte->storage = (byte->storage & (0xF0 >> shift)) | value.storage << shift;
    return *this;
  }
};

template <class T>
KUKRI_HOST_DEVICE decltype(auto) element_at(T* data, std::int64_t offset) {
  if constexpr (kIsNibble<T>) {
    return NibbleReference<T>{data + offset / 2, static_cast<int>(offset % 2) * 4};
  } else {
    return data[offset];
  }
}

/// The objects of type `T` that hold `count` elements.
template <class T>
KUKRI_HOST_DEVICE constexpr std::int64_t storage_for(std::int64_t count) {
  return kIsNibble<T> ? (count + 1) / 2 : count;
}

}  // namespace cutlass::detail
