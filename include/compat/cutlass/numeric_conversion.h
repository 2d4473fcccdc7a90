/// @file
/// Conversions between element types.
#pragma once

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

/// Rounds to nearest even. Integers and fp8 saturate.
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
    } else if constexpr (std::is_integral_v<To> && sizeof(To) > 4) {
      return static_cast<To>(detail::wide(value));
    } else {
      return To(kukri::convert<detail::Native<To>>(detail::wide(value)));
    }
  }

  KUKRI_HOST_DEVICE To operator()(const From& value) const { return convert(value); }
};

template <class To, class From>
struct NumericConverterClamp : NumericConverter<To, From> {};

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
using Working = std::conditional_t<sizeof(Compute) == 8 || sizeof(Output) == 8 || std::is_integral_v<Compute> ||
                                       std::is_same_v<Output, std::int32_t>,
                                   double, float>;

}  // namespace detail
}  // namespace cutlass
