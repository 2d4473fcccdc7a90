/// @file
/// What a functor gets that looks along a row.
#pragma once

#include <kukri/epilogue/results.h>
#include <kukri/reduction/lanes.h>
#include <kukri/reduction/monoids.h>

namespace kukri {
namespace detail {

/// `kLanes` neighbouring lanes take turns to hold `kRun` columns each, until each has `kCount`.
template <int kLanesOfRow, int kRunOfLane, int kCountOfLane, bool kWhole = false>
struct RowShare {
  static constexpr int kLanes = kLanesOfRow;
  static constexpr int kRun = kRunOfLane;
  static constexpr int kCount = kCountOfLane;
  int lane;
  int inside;  ///< The columns that lie in the matrix, unless it is `kWhole`.

  /// Of lane 0.
  KUKRI_HOST_DEVICE static constexpr int column(int i) { return i / kRun * kRun * kLanes + i % kRun; }
  KUKRI_HOST_DEVICE u32 first() const { return static_cast<u32>(lane) % kLanes * kRun; }
  KUKRI_HOST_DEVICE bool has(int i) const { return kWhole || column(i) < inside - static_cast<int>(first()); }
};

}  // namespace detail

/// The values of one row in some adjacent columns, which a few lanes hold together. It starts on a multiple of the
/// functor's `kColumns`, and spans one or more such blocks.
///
/// Arithmetic goes element by element, and so does `each()`. `partner()` and `reduce()` look along the row. Every lane
/// must reach those two, so call them outside any test that depends on the data.
template <class T, class Share>
struct RowBlock {
  Array<T, Share::kCount> values;  ///< The lane's own.
  Share share;                     ///< @private

  /// The lane's first value, which stands for all after a `reduce()` over the whole.
  KUKRI_HOST_DEVICE T first() const { return values[0]; }
};

namespace detail {

template <class T>
inline constexpr bool kIsRowBlock = false;
template <class T, class Share>
inline constexpr bool kIsRowBlock<RowBlock<T, Share>> = true;

/// The columns that a functor sees at once.
template <class Functor>
inline constexpr int kColumnsOf = 1;
template <class Functor>
  requires requires { int{Functor::kColumns}; }
inline constexpr int kColumnsOf<Functor> = Functor::kColumns;

/// A lane's value number `i` of a row block, or of each among `Results`. Anything else is the same for all.
template <class T>
KUKRI_HOST_DEVICE T value_at(const T& value, int /*i*/) {
  return value;
}

template <class T, class Share>
KUKRI_HOST_DEVICE T value_at(const RowBlock<T, Share>& block, int i) {
  return block.values[i];
}

template <class... Values, int... kIndices>
KUKRI_HOST_DEVICE auto values_at(const Results<Values...>& results, int i, Indices<kIndices...> /*indices*/) {
  return Results<decltype(value_at(kAny<Values>, 0))...>{value_at(pick<kIndices>(results), i)...};
}

template <class... Values>
KUKRI_HOST_DEVICE auto value_at(const Results<Values...>& results, int i) {
  return values_at(results, i, IndicesBelow<sizeof...(Values)>{});
}

template <class First, class... Rest>
KUKRI_HOST_DEVICE auto first_share(const First& first, const Rest&... rest) {
  if constexpr (kIsRowBlock<First>) {
    return first.share;
  } else {
    return first_share(rest...);
  }
}

template <int kColumns, class Share>
inline constexpr bool kSpans =
    kColumns == lowest_bit(kColumns) && kColumns > 0 && Share::kLanes* Share::kCount >= kColumns;

}  // namespace detail

/// Calls `function` element by element. Its arguments are row blocks or single values.
template <class Function, class... Arguments, detail::When<(detail::kIsRowBlock<Arguments> || ...)> = 0>
KUKRI_HOST_DEVICE auto each(const Function& function, const Arguments&... arguments)
    -> RowBlock<decltype(function(detail::value_at(arguments, 0)...)), decltype(detail::first_share(arguments...))> {
  using Share = decltype(detail::first_share(arguments...));
  RowBlock<decltype(function(detail::value_at(arguments, 0)...)), Share> block{{}, detail::first_share(arguments...)};
  KUKRI_UNROLL
  for (int i = 0; i < Share::kCount; ++i) block.values[i] = function(detail::value_at(arguments, i)...);
  return block;
}

/// With no row block among the arguments, it is a plain call.
template <class Function, class... Arguments, detail::When<(!detail::kIsRowBlock<Arguments> && ...)> = 0>
KUKRI_HOST_DEVICE auto each(const Function& function, const Arguments&... arguments)
    -> decltype(function(arguments...)) {
  return function(arguments...);
}

/// @cond
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KUKRI_ROW_OPERATOR(sign)                                 \
  template <class X, class Y>                                    \
    requires(detail::kIsRowBlock<X> || detail::kIsRowBlock<Y>)   \
  KUKRI_HOST_DEVICE auto operator sign(const X& x, const Y& y) { \
    return each([](auto a, auto b) { return a sign b; }, x, y);  \
  }
KUKRI_ROW_OPERATOR(+)
KUKRI_ROW_OPERATOR(-)
KUKRI_ROW_OPERATOR(*)
KUKRI_ROW_OPERATOR(/)
#undef KUKRI_ROW_OPERATOR
// NOLINTEND(bugprone-macro-parentheses)
/// @endcond

/// Gives each column its number within its block of `kColumns`. The compiler knows most of its bits.
template <int kColumns, class T, class Share>
KUKRI_HOST_DEVICE RowBlock<int, Share> block_offsets(const RowBlock<T, Share>& x) {
  static_assert(detail::kSpans<kColumns, Share>,
                "kukri: block_offsets() spans a power of two, up to the functor's kColumns");
  RowBlock<int, Share> result{{}, x.share};
  KUKRI_UNROLL
  for (int i = 0; i < Share::kCount; ++i)
    result.values[i] = static_cast<int>((Share::column(i) + x.share.first()) % kColumns);
  return result;
}

/// Gives each column c the value of column c XOR `kDistance`, or 0 if that lies outside the matrix. The distance is a
/// power of two below the functor's `kColumns`.
template <int kDistance, class T, class Share>
KUKRI_HOST_DEVICE RowBlock<T, Share> partner(const RowBlock<T, Share>& x) {
  static_assert(detail::kSpans<2 * kDistance, Share>,
                "kukri: the distance of a partner is a power of two below the functor's kColumns");
  constexpr int kLane = kDistance / Share::kRun % Share::kLanes;
  constexpr int kIndex = kLane > 0 ? 0 : kDistance < Share::kRun ? kDistance : kDistance / Share::kLanes;
  RowBlock<T, Share> result = x;
  KUKRI_UNROLL
  for (int i = 0; i < Share::kCount; ++i) {
    result.values[i] = x.share.has(i ^ kIndex) ? x.values[i ^ kIndex] : T{};
    if constexpr (kLane > 0) result.values[i] = detail::shuffle_value(result.values[i], x.share.lane ^ kLane);
  }
  return result;
}

/// Gives each column the reduction of the block of `kColumns` that it is in, as far as that lies in the matrix. The
/// monoid commutes, and its `of()` takes no index.
template <int kColumns, class T, class Share, class Monoid>
KUKRI_HOST_DEVICE auto reduce(const RowBlock<T, Share>& x, const Monoid& monoid) {
  using namespace detail;
  static_assert(is_monoid<Monoid, true>() && kCommutes<Monoid>, "kukri: reduce() needs a monoid with kCommutes");
  static_assert(kSpans<kColumns, Share>, "kukri: reduce() spans a power of two, up to the functor's kColumns");
  constexpr int kOwn = larger(smaller(kColumns, Share::kRun), kColumns / Share::kLanes);
  RowBlock<decltype(finished<Monoid>(Monoid::none())), Share> result{{}, x.share};
  typename Monoid::Value total = Monoid::none();
  KUKRI_UNROLL
  for (int i = 0; i < Share::kCount; ++i) {
    const auto term = x.share.has(i) ? term_of(monoid, x.values[i]) : Monoid::none();
    total = i % kOwn == 0 ? term : Monoid::join(total, term);
    if ((i + 1) % kOwn != 0) continue;
    const auto all = finished<Monoid>(join_lanes<Monoid, kColumns / kOwn - 1>(total, x.share.lane));
    KUKRI_UNROLL
    for (int j = 0; j < kOwn; ++j) result.values[i - j] = all;
  }
  return result;
}

/// The same with a ready reduction, as in `reduce<128, Reduce::Sum>(x * x)`.
template <int kColumns, Reduce kReduce, class T, class Share>
KUKRI_HOST_DEVICE auto reduce(const RowBlock<T, Share>& x) {
  return reduce<kColumns>(x, detail::ready_monoid<kReduce, T>());
}

}  // namespace kukri
