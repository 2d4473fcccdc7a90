/// @file
/// What the output operators of the `LinearCombination` family share.
#pragma once

#include <cutlass/numeric_conversion.h>

namespace cutlass {
namespace epilogue::thread {

struct ScaleType {
  enum Kind { Default, NoBetaScaling, OnlyAlphaScaling, PerChannelScaling, OnlyAlphaPerChannelScaling, Nothing };
};

}  // namespace epilogue::thread

namespace detail {

/// alpha and beta, by value or in device memory.
template <class T>
struct Scalars {
  T alpha = T(1);
  T beta = T(0);
  const T* alpha_ptr = nullptr;
  const T* beta_ptr = nullptr;

  Scalars() = default;
  KUKRI_HOST_DEVICE Scalars(T alpha, T beta = T(0)) : alpha(alpha), beta(beta) {}
  KUKRI_HOST_DEVICE Scalars(const T* alpha, const T* beta = nullptr) : alpha(0), alpha_ptr(alpha), beta_ptr(beta) {}
};

/// `Derived::activate(alpha * accumulator + beta * source)`.
template <class Derived, class Output, int kLength, class Accumulator, class Compute,
          epilogue::thread::ScaleType::Kind kKind, FloatRoundStyle kStyle, class Source = Output>
class Combination {
  using Scale = epilogue::thread::ScaleType;
  static_assert(kStyle == FloatRoundStyle::round_to_nearest,
                "kukri: the CUTLASS 2.x layer does not cover rounding other than to nearest");
  static_assert(kKind != Scale::PerChannelScaling && kKind != Scale::OnlyAlphaPerChannelScaling,
                "kukri: the CUTLASS 2.x layer does not cover per-channel scaling; use kukri::Fused with PerColumn");

 public:
  using ElementOutput = Output;
  using ElementSource = Source;
  using ElementAccumulator = Accumulator;
  using ElementCompute = Compute;
  using ElementScalar = Compute;
  using ElementC = Source;
  using ElementD = Output;
  using FragmentOutput = Array<Output, kLength>;
  using FragmentSource = Array<Source, kLength>;
  using FragmentAccumulator = Array<Accumulator, kLength>;
  using FragmentCompute = Array<Compute, kLength>;
  using ComputeFragment = FragmentCompute;
  using Params = Scalars<Compute>;
  static constexpr int kCount = kLength;
  static constexpr auto kScale = kKind;
  static constexpr auto kRound = kStyle;
  static constexpr bool kIsHeavy = false;

  /// A class that a user derives from the operator is not this type, and so is run through its call operators.
  using Unaltered = Derived;
  using Value = Working<Compute, Output>;

  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): the operators inherit it.
  KUKRI_HOST_DEVICE explicit Combination(const Params& given) {
    const Params params = effective(given);
    alpha_ = wide(params.alpha_ptr != nullptr ? *params.alpha_ptr : params.alpha);
    beta_ = wide(params.beta_ptr != nullptr ? *params.beta_ptr : params.beta);
  }

  /// The scalars that the kind of scaling leaves.
  KUKRI_HOST_DEVICE static Params effective(Params params) {
    if (kKind != Scale::Default) {
      params.beta = Compute(kKind == Scale::NoBetaScaling ? 1 : 0);
      params.beta_ptr = nullptr;
    }
    return kKind == Scale::Nothing ? Params() : params;
  }

  KUKRI_HOST_DEVICE bool is_source_needed() const { return beta_ != Value(0); }

  KUKRI_HOST_DEVICE void set_k_partition(int index, int /*count*/ = 1) {
    if (index > 0) beta_ = Value(1);
  }

  /// One element, not yet rounded.
  KUKRI_HOST_DEVICE Value evaluate(Value alpha, Value sum, Value beta, Value source) const {
    return static_cast<const Derived&>(*this).activate(combined(alpha, sum, beta, source));
  }

  KUKRI_HOST_DEVICE FragmentOutput operator()(const FragmentAccumulator& sums,
                                              const FragmentSource& source = {}) const {
    FragmentOutput result;
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i)
      result[i] = converted<Output>(evaluate(alpha_, wide<Accumulator>(sums[i]), beta_, wide<Source>(source[i])));
    return result;
  }

  KUKRI_HOST_DEVICE static Value activate(Value x) { return x; }

 private:
  Value alpha_;
  Value beta_;
};

}  // namespace detail
}  // namespace cutlass
