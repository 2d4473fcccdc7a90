/// @file
/// Conversions between element types.
#pragma once

#include <cutlass/complex.h>
#include <cutlass/functional.h>

namespace cutlass {

enum class FloatRoundStyle {
  round_indeterminate,
  round_toward_zero,
  round_to_nearest,
  round_to_nearest_satfinite,
  round_toward_infinity,
  round_toward_neg_infinity,
  round_half_ulp_truncate,
  round_half_ulp_trunc_dntz,
};

/// Rounds to nearest even. fp8 and the integers that a GEMM can write saturate. Other integers are cast.
template <class To, class From, FloatRoundStyle kRound = FloatRoundStyle::round_to_nearest>
struct NumericConverter {
  static_assert(kRound == FloatRoundStyle::round_to_nearest || kRound == FloatRoundStyle::round_indeterminate,
                "kukri: the CUTLASS 2.x layer does not cover rounding other than to nearest");
  using result_type = To;
  using source_type = From;

  KUKRI_HOST_DEVICE static To convert(const From& value) {
    if constexpr (detail::kIsNibble<To>) {
      const int whole = kukri::convert<int>(detail::wide(value));
      return minimum<int>{}(maximum<int>{}(whole, +To::kLeast), To::kLeast + 15);
    } else if constexpr (std::is_same_v<To, bool> || std::is_same_v<To, std::uint32_t> ||
                         (std::is_integral_v<To> && sizeof(To) > 4)) {
      return static_cast<To>(detail::wide(value));
    } else {
      return To(kukri::convert<detail::Native<To>>(detail::native(value)));
    }
  }

  KUKRI_HOST_DEVICE To operator()(const From& value) const { return convert(value); }
};

namespace detail {

template <class T>
inline constexpr T kLowest = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T kLargest = std::numeric_limits<T>::max();

/// The nearest value in the finite range of `To`. NaN gives the lowest.
template <class To, class Value>
KUKRI_HOST_DEVICE Value clamped(Value value) {
  if constexpr (std::is_arithmetic_v<To>) {
    constexpr auto kLeast = static_cast<Value>(kLowest<To>);
    constexpr auto kMost = static_cast<Value>(kLargest<To>);
    return minimum<Value>{}(maximum<Value>{}(value, +kLeast), +kMost);
  } else {
    using Limits = std::numeric_limits<To>;
    return minimum<Value>{}(maximum<Value>{}(value, wide(Limits::lowest())), wide(Limits::max()));
  }
}

}  // namespace detail

template <class To, class From>
struct NumericConverterClamp {
  using result_type = To;
  using source_type = From;

  KUKRI_HOST_DEVICE static To convert(const From& value) {
    // A double does not hold every 64-bit integer.
    if constexpr (std::is_integral_v<To> && sizeof(To) > 4) return NumericConverter<To, From>::convert(value);
    return NumericConverter<To, double>::convert(detail::clamped<To, double>(detail::wide(value)));
  }

  KUKRI_HOST_DEVICE To operator()(const From& value) const { return convert(value); }
};

template <class To, class From, int kCount, FloatRoundStyle kRound = FloatRoundStyle::round_to_nearest>
struct NumericArrayConverter {
  using result_type = Array<To, kCount>;
  using source_type = Array<From, kCount>;

  KUKRI_HOST_DEVICE static result_type convert(const source_type& values) {
    result_type result;
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) result[i] = NumericConverter<To, From, kRound>::convert(values[i]);
    return result;
  }

  KUKRI_HOST_DEVICE result_type operator()(const source_type& values) const { return convert(values); }
};

namespace detail {

template <class To, class From>
KUKRI_HOST_DEVICE To converted(const From& value) {
  return NumericConverter<To, From>::convert(value);
}

/// The type in which scalars are applied to sums. It is at least as precise as `Compute`, and holds any `Output`.
template <class Compute, class Output>
using Working =
    std::conditional_t<kIsComplex<Output>,
                       complex<std::conditional_t<sizeof(Compute) == 16 || sizeof(Output) == 16, double, float>>,
                       std::conditional_t<sizeof(Compute) == 8 || sizeof(Output) == 8 || std::is_integral_v<Compute> ||
                                              std::is_same_v<Output, std::int32_t>,
                                          double, float>>;

/// alpha x + beta y. With a `beta` of 0, y may be anything.
template <class T>
KUKRI_HOST_DEVICE T combined(T alpha, T x, T beta, T y) {
  return kukri::multiply_add(native(alpha), native(x), native(beta != T(0) ? beta * y : T(0)));
}

}  // namespace detail
}  // namespace cutlass
