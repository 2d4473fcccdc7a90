/// @file
/// How a functor gives each output a value of its own.
#pragma once

#include <kukri/core/utility.h>

namespace kukri {

/// One value for each output, in their order: `return Results{x * scale, x};`
template <class... Values>
struct Results {};

/// The first value, and the others.
template <class First, class... Rest>
struct Results<First, Rest...> {
  First first{};
  Results<Rest...> rest{};

  Results() = default;
  KUKRI_HOST_DEVICE constexpr Results(First value, Rest... others) : first(value), rest{others...} {}
};
template <class... Values>
Results(Values...) -> Results<Values...>;

namespace detail {

/// What output number `kIndex` receives of a functor's result.
template <int kIndex, class Value>
KUKRI_HOST_DEVICE constexpr Value pick(const Value& value) {
  return value;
}

template <int kIndex, class... Values>
KUKRI_HOST_DEVICE constexpr auto pick(const Results<Values...>& results) {
  if constexpr (kIndex == 0) {
    return results.first;
  } else {
    return pick<kIndex - 1>(results.rest);
  }
}

/// Whether a result suits this many outputs.
template <class Result, int kOutputs>
inline constexpr bool kServes = true;
template <class... Values, int kOutputs>
inline constexpr bool kServes<Results<Values...>, kOutputs> = sizeof...(Values) == kOutputs;

}  // namespace detail
}  // namespace kukri
