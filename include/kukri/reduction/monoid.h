/// @file
/// What a reduction folds with.
#pragma once

#include <kukri/core/part.h>
#include <kukri/core/slot.h>

namespace kukri {
namespace detail {

inline constexpr int kMostMonoidBytes = 64;

template <class T, bool kLoud>
KUKRI_HOST_DEVICE constexpr bool is_monoid() {
  KUKRI_NEEDS("a monoid", "the type Value, of at most 64 bytes", requires sizeof(typename T::Value) <= kMostMonoidBytes)
  KUKRI_NEEDS("a monoid", "a static none(), which returns a Value", { T::none() } -> Gives<typename T::Value>)
  KUKRI_NEEDS("a monoid", "a static join(a, b), which returns a Value",
              { T::join(kAny<typename T::Value>, kAny<typename T::Value>) } -> Gives<typename T::Value>)
  KUKRI_NEEDS("a monoid", "to be at most 16 bytes itself", requires sizeof(T) <= 16)
  return true;
}

template <class T>
inline constexpr bool kCommutes = requires { requires T::kCommutes; };

template <class Monoid, class... Arguments>
concept Lifts = requires(const Monoid monoid, const Arguments... arguments) { monoid.of(arguments...); };

/// A monoid's value for one result of the functor, whose index may be given.
template <class Monoid, class Result, class... Index>
KUKRI_HOST_DEVICE typename Monoid::Value term_of(const Monoid& monoid, const Result& result, const Index&... at) {
  if constexpr (Lifts<Monoid, Result, Index...>) {
    return monoid.of(result, at...);
  } else if constexpr (Lifts<Monoid, Result>) {
    return monoid.of(result);
  } else {
    return result;
  }
}

template <class Monoid>
KUKRI_HOST_DEVICE auto finished(const typename Monoid::Value& total) {
  if constexpr (requires { Monoid::finish(total); }) {
    return Monoid::finish(total);
  } else {
    return total;
  }
}

}  // namespace detail

/// A way to fold many values into one. `join` must be associative. Values are joined in the order of their batch, row
/// and column, unless `kCommutes`. Either way they are bracketed alike on every run.
///
/// |Member|Is|
/// |-|-|
/// |`Value`|A number, or a plain struct of up to 64 bytes|
/// |`static none()`|The `Value` that changes no other|
/// |`static join(a, b)`|The `Value` of both|
/// |Optionally `of(result)` or `of(result, at)`|The `Value` of one result of the functor, at an `ElementIndex`. It alone sees the monoid's members, which are up to 16 bytes.|
/// |Optionally `static finish(value)`|What is stored|
/// |Optionally `static constexpr bool kCommutes`|Whether any order will do, which is much faster|
/// |Optionally `static extend(a, b)`|A quicker `join`, for an `a` that is not `none()` and a later, single `b`|
///
/// @code
/// struct Moments {
///   struct Value { float sum, squares; };
///   static constexpr bool kCommutes = true;
///   __device__ static Value none() { return {}; }
///   __device__ static Value of(float x) { return {x, x * x}; }
///   __device__ static Value join(Value a, Value b) { return {a.sum + b.sum, a.squares + b.squares}; }
/// };
/// @endcode
template <class T>
concept ReductionMonoid = detail::is_monoid<T, false>();

}  // namespace kukri
