/// @file
/// An output operator of CUTLASS 2.x as an epilogue functor of Kukri.
#pragma once

#include <cutlass/numeric_conversion.h>
#include <kukri/device/call.h>

namespace cutlass::detail {

/// Whether an operator is one of the `LinearCombination` family, and not a user's.
template <class Op>
concept Known = std::is_same_v<typename Op::Unaltered, Op>;

template <class Op>
struct OutputFunctor {
  typename Op::Params params;
  bool reads_source;

  /// An operator knows no coordinates, so it can be given one element in all of its lanes. The compiler drops the
  /// other lanes, and constructs it once for many elements.
  template <class Sum, class Source>
  KUKRI_DEVICE auto operator()(Sum sum, Source source) const {
    const Op op(params);
    if constexpr (Known<Op>) {
      return op.evaluate(sum, source);
    } else {
      typename Op::FragmentAccumulator sums;
      typename Op::FragmentOutput sources;
      sums.fill(converted<typename Op::ElementAccumulator>(sum));
      sources.fill(converted<typename Op::ElementOutput>(source));
      return wide((op.is_source_needed() ? op(sums, sources) : op(sums))[0]);
    }
  }
};

/// Only the device can ask a user's operator whether it needs C, so that is read unless it is null.
template <class Op>
OutputFunctor<Op> output_functor(const typename Op::Params& params, const void* source) {
  if constexpr (Known<Op>) {
    return {params, Op::may_need_source(params)};
  } else {
    return {params, source != nullptr};
  }
}

/// Kukri's planner finds it by the type of its argument.
template <class Op>
void skip_unused_operands(OutputFunctor<Op>& functor, kukri::detail::Call& call) {
  call.reads_inputs = functor.reads_source;
  if constexpr (requires { requires Known<Op> && !Op::kIsHeavy; }) call.functor_cost = 2;
}

}  // namespace cutlass::detail
