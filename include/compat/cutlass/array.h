/// @file
/// The fragments that output operators take and return.
#pragma once

#include <cutlass/detail/nibbles.h>

namespace cutlass {

template <class T, int kCount, bool kRegisterSized = true>
struct Array {
  using Element = T;
  using value_type = T;
  static constexpr int kElements = kCount;

  T storage[detail::storage_for<T>(kCount)];

  KUKRI_HOST_DEVICE decltype(auto) operator[](std::size_t i) { return detail::element_at(data(), i); }
  KUKRI_HOST_DEVICE decltype(auto) operator[](std::size_t i) const { return detail::element_at(data(), i); }
  KUKRI_HOST_DEVICE decltype(auto) at(std::size_t i) { return (*this)[i]; }
  KUKRI_HOST_DEVICE decltype(auto) at(std::size_t i) const { return (*this)[i]; }
  KUKRI_HOST_DEVICE decltype(auto) front() { return (*this)[0]; }
  KUKRI_HOST_DEVICE decltype(auto) front() const { return (*this)[0]; }
  KUKRI_HOST_DEVICE decltype(auto) back() { return (*this)[kCount - 1]; }
  KUKRI_HOST_DEVICE decltype(auto) back() const { return (*this)[kCount - 1]; }
  KUKRI_HOST_DEVICE T* data() { return storage; }
  KUKRI_HOST_DEVICE const T* data() const { return storage; }
  KUKRI_HOST_DEVICE T* begin()
    requires(!detail::kIsNibble<T>)
  {
    return storage;
  }
  KUKRI_HOST_DEVICE const T* begin() const
    requires(!detail::kIsNibble<T>)
  {
    return storage;
  }
  KUKRI_HOST_DEVICE T* end()
    requires(!detail::kIsNibble<T>)
  {
    return storage + kCount;
  }
  KUKRI_HOST_DEVICE const T* end() const
    requires(!detail::kIsNibble<T>)
  {
    return storage + kCount;
  }
  KUKRI_HOST_DEVICE static constexpr std::size_t size() { return kCount; }
  KUKRI_HOST_DEVICE void clear() { fill(T{}); }

  KUKRI_HOST_DEVICE void fill(const T& value) {
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) (*this)[i] = value;
  }
};

template <class T, int kCount, int kAlignment = (kCount * sizeof_bits<T>::value + 7) / 8>
struct alignas(kAlignment) AlignedArray : Array<T, kCount> {};

template <class T, int kCount>
struct sizeof_bits<Array<T, kCount>> {
  static constexpr int value = kCount * sizeof_bits<T>::value;
};

namespace detail {

template <class T>
KUKRI_HOST_DEVICE T lane(const T& scalar, int /*i*/) {
  return scalar;
}

template <class T, int kCount>
KUKRI_HOST_DEVICE T lane(const Array<T, kCount>& array, int i) {
  return array[i];
}

/// The functor that computes `Function{}` in the wide type of `T`.
template <class Function, class T>
struct Elementwise {
  using AnyPrecision = void;  ///< Marks the functors that may be instantiated for a wider type than was asked for.

  template <class... Arguments>
  KUKRI_HOST_DEVICE T operator()(const Arguments&... arguments) const {
    return T(Function{}(static_cast<Wide<T>>(wide(arguments))...));
  }
};

/// For arrays. Any of the arguments may be a scalar.
template <class Function, class T, int kCount>
struct Elementwise<Function, Array<T, kCount>> {
  template <class... Arguments>
  KUKRI_HOST_DEVICE Array<T, kCount> operator()(const Arguments&... arguments) const {
    Array<T, kCount> result;
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) result[i] = Elementwise<Function, T>{}(lane(arguments, i)...);
    return result;
  }
};

}  // namespace detail
}  // namespace cutlass

/// Defines the functor template `Name<T>` for scalars and arrays, from an expression of `x`, `y` and `z`.
#define KUKRI_ELEMENTWISE(Name, expression)                                                                       \
  struct Name##Function {                                                                                         \
    template <class T>                                                                                            \
    KUKRI_HOST_DEVICE auto operator()(T x, [[maybe_unused]] T y = {}, [[maybe_unused]] T z = {}) const {          \
      return expression;                                                                                          \
    }                                                                                                             \
  };                                                                                                              \
  template <class T, class... Same>                                                                               \
  struct Name : ::cutlass::detail::Elementwise<Name##Function, T> { /* NOLINT(bugprone-macro-*, readability-*) */ \
    static constexpr bool kIsHeavy = false;                                                                       \
  }
