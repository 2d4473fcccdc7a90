/// @file
/// The `LinearCombination` family of output operators. Integer outputs always saturate.
#pragma once

#include <cutlass/detail/combination.h>
#include <cutlass/epilogue/thread/activation.h>

namespace cutlass::epilogue::thread {

#define KUKRI_PARAMETERS                                                         \
  class Output, int kLength, class Accumulator = Output, class Compute = Output, \
                                   ScaleType::Kind kKind = ScaleType::Default,   \
                                   FloatRoundStyle kStyle = FloatRoundStyle::round_to_nearest
#define KUKRI_ARGUMENTS Output, kLength, Accumulator, Compute, kKind, kStyle

template <KUKRI_PARAMETERS, class Source = Output>
struct LinearCombination : detail::Combination<LinearCombination<KUKRI_ARGUMENTS, Source>, KUKRI_ARGUMENTS, Source> {
  using LinearCombination::Combination::Combination;
};

template <KUKRI_PARAMETERS>
struct LinearCombinationClamp : detail::Combination<LinearCombinationClamp<KUKRI_ARGUMENTS>, KUKRI_ARGUMENTS> {
  using LinearCombinationClamp::Combination::Combination;

  template <class Value>
  KUKRI_HOST_DEVICE static Value activate(Value x) {
    return detail::clamped<Output>(x);
  }
};

template <template <class> class Activation, KUKRI_PARAMETERS, bool kHeavy = false>
struct LinearCombinationGeneric
    : detail::Combination<LinearCombinationGeneric<Activation, KUKRI_ARGUMENTS, kHeavy>, KUKRI_ARGUMENTS> {
  using LinearCombinationGeneric::Combination::Combination;
  static constexpr bool kIsHeavy = kHeavy;

  /// A user's activation is given a fragment of the type that it was written for.
  template <class Value>
  KUKRI_HOST_DEVICE static Value activate(Value x) {
    if constexpr (requires { typename Activation<Value>::AnyPrecision; }) {
      return Activation<Value>{}(x);
    } else {
      Array<Compute, kLength> fragment;
      fragment.fill(detail::converted<Compute>(x));
      return detail::wide(Activation<Array<Compute, kLength>>{}(fragment)[0]);
    }
  }
};

template <KUKRI_PARAMETERS>
using LinearCombinationGELU = LinearCombinationGeneric<GELU, KUKRI_ARGUMENTS, true>;

template <KUKRI_PARAMETERS>
using LinearCombinationSilu = LinearCombinationGeneric<SiLu, KUKRI_ARGUMENTS, true>;

template <KUKRI_PARAMETERS>
using LinearCombinationSigmoid = LinearCombinationGeneric<Sigmoid, KUKRI_ARGUMENTS, true>;

template <KUKRI_PARAMETERS>
using LinearCombinationHardSwish = LinearCombinationGeneric<HardSwish, KUKRI_ARGUMENTS>;

template <KUKRI_PARAMETERS>
class LinearCombinationRelu : public detail::Combination<LinearCombinationRelu<KUKRI_ARGUMENTS>, KUKRI_ARGUMENTS> {
  using Scalars = detail::Scalars<Compute>;

 public:
  struct Params : Scalars {
    Compute threshold = Compute(0);

    Params() = default;
    KUKRI_HOST_DEVICE Params(Compute alpha, Compute beta = Compute(0), Compute threshold = Compute(0))
        : Scalars(alpha, beta), threshold(threshold) {}
    KUKRI_HOST_DEVICE Params(const Compute* alpha, const Compute* beta = nullptr, Compute threshold = Compute(0))
        : Scalars(alpha, beta), threshold(threshold) {}
  };

  KUKRI_HOST_DEVICE explicit LinearCombinationRelu(const Params& params)
      : LinearCombinationRelu::Combination(params), threshold_(params.threshold) {}

  template <class Value>
  KUKRI_HOST_DEVICE Value activate(Value x) const {
    return ReLu<Value>{}(x, threshold_);
  }

 private:
  Compute threshold_;
};

template <KUKRI_PARAMETERS>
class LinearCombinationLeakyRelu
    : public detail::Combination<LinearCombinationLeakyRelu<KUKRI_ARGUMENTS>, KUKRI_ARGUMENTS> {
 public:
  struct Params {
    Compute alpha;
    Compute beta_bias;
    Compute leaky_alpha;

    KUKRI_HOST_DEVICE Params(Compute alpha = Compute(1), Compute beta_bias = Compute(0),
                             Compute leaky_alpha = Compute(1))
        : alpha(alpha), beta_bias(beta_bias), leaky_alpha(leaky_alpha) {}

    KUKRI_HOST_DEVICE operator detail::Scalars<Compute>() const { return {alpha, beta_bias}; }
  };

  KUKRI_HOST_DEVICE explicit LinearCombinationLeakyRelu(const Params& params)
      : LinearCombinationLeakyRelu::Combination(params), slope_(params.leaky_alpha) {}

  template <class Value>
  KUKRI_HOST_DEVICE Value activate(Value x) const {
    return LeakyReLU<Value>{}(x, slope_);
  }

 private:
  Compute slope_;
};

/// Names how `GemmSplitKParallel` stores partial sums, which stay in the accumulator's type here.
template <class Output, int kLength, class Accumulator = Output, FloatRoundStyle = FloatRoundStyle::round_to_nearest>
struct Convert {
  struct Params {};
  using IsConversion = void;
};

#undef KUKRI_ARGUMENTS
#undef KUKRI_PARAMETERS

}  // namespace cutlass::epilogue::thread
