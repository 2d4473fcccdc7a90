/// @file
/// The ready monoids.
#pragma once

#include <kukri/arch/math.h>
#include <kukri/core/convert.h>
#include <kukri/core/index_list.h>
#include <kukri/reduction/monoid.h>

namespace kukri {
namespace detail {

template <class T>
KUKRI_HOST_DEVICE T infinity(int sign) {
  return convert<T>(reinterpret_bits<f32>(sign < 0 ? 0xFF800000U : 0x7F800000U));
}

template <class T>
KUKRI_HOST_DEVICE bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

/// Joins `term(first)` and the `kCount - 1` after it as a tree, whose branches need not wait for each other.
template <int kCount, class Term, class Join>
KUKRI_HOST_DEVICE auto fold_in_pairs(Term term, Join join, int first = 0) {
  if constexpr (kCount == 1) {
    return term(first);
  } else {
    return join(fold_in_pairs<kCount / 2>(term, join, first),
                fold_in_pairs<kCount - kCount / 2>(term, join, first + kCount / 2));
  }
}

}  // namespace detail

/// The monoids behind `Reduce`. `T` is the type that they compute in.
namespace monoid {

/// Integer sums wrap.
template <class T>
struct Sum {
  using Value = T;
  static constexpr bool kCommutes = true;

  KUKRI_HOST_DEVICE static T none() { return {}; }
  template <class Result>
  KUKRI_HOST_DEVICE static T of(Result x) {
    return convert<T>(x);
  }
  KUKRI_HOST_DEVICE static T join(T a, T b) { return multiply_add(T{1}, a, b); }
};

/// The largest value, or NaN if there is one.
template <class T>
struct Max : Sum<T> {
  KUKRI_HOST_DEVICE static T none() { return detail::infinity<T>(-1); }
  KUKRI_HOST_DEVICE static T join(T a, T b) {
    if constexpr (detail::kSame<T, f32>) return arch::largest(a, b);
    return a > b || detail::is_nan(a) ? a : b;
  }
};

/// The smallest value, or NaN if there is one.
template <class T>
struct Min : Sum<T> {
  KUKRI_HOST_DEVICE static T none() { return detail::infinity<T>(1); }
  KUKRI_HOST_DEVICE static T join(T a, T b) { return a < b || detail::is_nan(a) ? a : b; }
};

/// The largest magnitude.
template <class T>
struct AbsMax : Max<T> {
  KUKRI_HOST_DEVICE static T none() { return {}; }
  template <class Result>
  KUKRI_HOST_DEVICE static T of(Result result) {
    const auto x = convert<T>(result);
    if constexpr (detail::Integer<T>) {
      return detail::clamp_to_s32(detail::larger<s64>(x, -s64{x}));
    } else {
      return fabs(x);
    }
  }
};

/// The logarithm of the sum of the exponentials. No finite value overflows it.
template <class T>
struct LogSumExp {
  /// Stands for `sum` e^`largest`.
  struct Value {
    T largest;
    T sum;
  };
  static constexpr bool kCommutes = true;

  KUKRI_HOST_DEVICE static Value none() { return {detail::infinity<T>(-1), 0}; }
  template <class Result>
  KUKRI_HOST_DEVICE static Value of(Result x) {
    return {convert<T>(x), 1};
  }

  KUKRI_HOST_DEVICE static Value join(Value a, Value b) {
    const T gap = a.largest == b.largest ? 0 : fabs(a.largest - b.largest);
    T factor = 0;
    if constexpr (sizeof(T) == 4) {
      factor = arch::power_of_two(gap * -1.44269504F);
    } else {
      factor = exp(-gap);
    }
    return {fmax(a.largest, b.largest),
            a.largest > b.largest ? multiply_add(b.sum, factor, a.sum) : multiply_add(a.sum, factor, b.sum)};
  }

  /// A lane's values of a whole row of a chunk at once. It returns false if it cannot take them.
  /// @private
  template <class Share, int kCount>
    requires(sizeof(T) == 4)
  KUKRI_HOST_DEVICE static bool of_run(const Array<f32, kCount>& x, const ElementIndex& /*first*/, Value& run) {
    run.largest = detail::fold_in_pairs<kCount>([&](int i) { return x[i]; }, arch::largest);
    const f32 base = fabs(run.largest) < detail::infinity<f32>(1) ? run.largest : 0;
    run.sum = detail::fold_in_pairs<kCount>([&](int i) { return arch::power_of_two((x[i] - base) * 1.44269504F); },
                                            [](f32 a, f32 b) { return a + b; });
    return true;
  }

  KUKRI_HOST_DEVICE static T finish(Value total) { return total.largest + log(total.sum); }
};

/// Where the first largest value is, or with a `kSign` of -1 the first smallest. A NaN beats all others. That is a
/// column for each row, a row for each column, and an `ElementIndex` for a matrix. Of no values it is -1.
template <class T, PortKind kKind, int kSign>
struct ArgExtreme {
  static constexpr bool kWhole = kKind == PortKind::PerMatrix;
  using Index = detail::Select<kWhole, ElementIndex, int>;

  /// The best so far.
  struct Value {
    T value;
    Index index;
  };
  static constexpr bool kCommutes = true;

  KUKRI_HOST_DEVICE static Value none() { return {detail::infinity<T>(-kSign), index_of({-1, -1, -1})}; }

  template <class Result>
  KUKRI_HOST_DEVICE static Value of(Result x, const ElementIndex& at) {
    static_assert(sizeof(T) == 8 || detail::kSame<Result, T>,
                  "kukri: with f32 sums, ArgMax and ArgMin compare in f32, so the functor must return that");
    return {convert<T>(x), index_of(at)};
  }

  KUKRI_HOST_DEVICE static Value join(Value a, Value b) {
    const bool wins = beats(b.value, a.value);
    const bool loses = beats(a.value, b.value);
    const bool leads = precedes(b.index, a.index);
    return either(wins || (!loses && leads), b, a);
  }

  KUKRI_HOST_DEVICE static Value extend(Value a, Value b) { return either(beats(b.value, a.value), b, a); }
  KUKRI_HOST_DEVICE static Index finish(Value best) { return best.index; }

  /// It finds the best first. Each value that equals it then adds 2^-offset to a sum, whose exponent tells the first.
  /// That takes the fewest comparisons and selections, which run at half the rate of additions.
  /// @private
  template <class Share, int kCount>
    requires(sizeof(T) == 4 && !kWhole && Share::kRun <= 16 && Share::kLanes > 1 && Share::column(kCount - 1) < 127)
  KUKRI_HOST_DEVICE static bool of_run(const Array<f32, kCount>& x, const ElementIndex& first, Value& run) {
    const f32 best = kSign * detail::fold_in_pairs<kCount>([&](int i) { return kSign * x[i]; }, arch::largest);
    f32 hits[2]{};
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const auto weight = detail::reinterpret_bits<f32>((127 - Share::column(i)) << 23);
      hits[i % 2] = multiply_add(static_cast<f32>(x[i] == best), weight, hits[i % 2]);
    }
    run = {best, index_of(first) + 127 - (detail::reinterpret_bits<int>(hits[0] + hits[1]) >> 23)};
    return !detail::is_nan(best);
  }

 private:
  KUKRI_HOST_DEVICE static Index index_of(const ElementIndex& at) {
    if constexpr (kWhole) {
      return at;
    } else {
      return kKind == PortKind::PerRow ? at.column : at.row;
    }
  }

  /// A choice between the structs would branch.
  KUKRI_HOST_DEVICE static Value either(bool first, Value a, Value b) {
    return {first ? a.value : b.value, first ? a.index : b.index};
  }

  KUKRI_HOST_DEVICE static bool beats(T x, T y) { return !(kSign > 0 ? x <= y : x >= y) && !detail::is_nan(y); }

  /// -1 comes last.
  KUKRI_HOST_DEVICE static bool precedes(u32 x, u32 y) { return x < y; }
  KUKRI_HOST_DEVICE static bool precedes(const ElementIndex& x, const ElementIndex& y) {
    if (x.batch != y.batch) return precedes(x.batch, y.batch);
    return x.row != y.row ? precedes(x.row, y.row) : precedes(x.column, y.column);
  }
};

/// Of each row, the value in the column that `columns` names for it, or 0 if there is no such column.
template <class T>
struct Pick : Sum<T> {
  IndexList columns;

  template <class Result>
  KUKRI_HOST_DEVICE T of(Result x, const ElementIndex& at) const {
    return columns.at(at.row, ~0U >> 1) == at.column ? convert<T>(x) : T{};
  }

  /// @private
  template <class Share, class Result, int kCount>
  KUKRI_HOST_DEVICE bool of_run(const Array<Result, kCount>& x, const ElementIndex& first, T& run) const {
    const int offset = columns.at(first.row, ~0U >> 1) - first.column;
    run = {};
    if (offset < 0 || offset > Share::column(kCount - 1)) return true;
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) run = offset == Share::column(i) ? convert<T>(x[i]) : run;
    return true;
  }
};

}  // namespace monoid

namespace detail {

template <Reduce kReduce, class T, PortKind kKind = PortKind::PerRow>
KUKRI_HOST_DEVICE constexpr auto ready_monoid() {
  if constexpr (kReduce == Reduce::Sum) return monoid::Sum<T>{};
  if constexpr (kReduce == Reduce::Max) return monoid::Max<T>{};
  if constexpr (kReduce == Reduce::Min) return monoid::Min<T>{};
  if constexpr (kReduce == Reduce::AbsMax) return monoid::AbsMax<T>{};
  if constexpr (kReduce == Reduce::LogSumExp) return monoid::LogSumExp<T>{};
  if constexpr (kReduce == Reduce::ArgMax) return monoid::ArgExtreme<T, kKind, 1>{};
  if constexpr (kReduce == Reduce::ArgMin) return monoid::ArgExtreme<T, kKind, -1>{};
  if constexpr (kReduce == Reduce::Pick) return monoid::Pick<T>{};
}

}  // namespace detail
}  // namespace kukri
