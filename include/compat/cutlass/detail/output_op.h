/// @file
/// An output operator of CUTLASS 2.x as an epilogue of Kukri.
#pragma once

#include <cutlass/detail/combination.h>
#include <kukri/device/describe.h>
#include <kukri/epilogue/fuse.h>

namespace cutlass::detail {

/// For an operator of the `LinearCombination` family. Its scalars come through ports, and the host has made `op`.
template <class Op>
struct FamilyFunctor {
  static constexpr int kCost = Op::kIsHeavy ? 16 : 2;
  static constexpr bool kOftenSkipsInputs = !Op::kIsHeavy;
  Op op;
  bool reads_source;

  template <class Sum, class Scalar, class Source>
  KUKRI_DEVICE auto operator()(Sum sum, Scalar alpha, Scalar beta, Source source) const {
    return native(op.evaluate(alpha, sum, beta, source));
  }
};

/// For a user's operator. That knows no coordinates, so it can be given one element in all of its lanes. The compiler
/// drops the other lanes.
template <class Op>
struct UserFunctor {
  typename Op::Params params;
  bool reads_source;

  template <class Sum, class Source>
  KUKRI_DEVICE auto operator()(Sum sum, Source source) const {
    const Op op(params);
    typename Op::FragmentAccumulator sums;
    typename Op::FragmentOutput sources;
    sums.fill(converted<typename Op::ElementAccumulator>(sum));
    sources.fill(converted<typename Op::ElementOutput>(source));
    return native<typename Op::ElementOutput>((op.is_source_needed() ? op(sums, sources) : op(sums))[0]);
  }
};

template <class T>
auto scalar_port(T value, const T* address) {
  using Port = kukri::PerMatrix<Native<T>>;
  return address != nullptr ? Port(reinterpret_cast<const Native<T>*>(address))
                            : Port(kukri::convert<Native<T>>(native(value)));
}

/// The functor and those of its inputs that come before C. Only the device can ask a user's operator whether it needs
/// C, so that is read unless it is null.
template <class Op>
auto output_step(typename Op::Params params, const void* source) {
  if constexpr (requires { requires std::is_same_v<typename Op::Unaltered, Op>; }) {
    const auto scalars = Op::effective(params);
    if constexpr (requires { params.alpha_ptr; }) params.alpha_ptr = params.beta_ptr = nullptr;
    return kukri::Step{
        FamilyFunctor<Op>{Op(params), scalars.beta_ptr != nullptr ? source != nullptr
                                                                  : !kukri::detail::is_zero(native(scalars.beta))},
        kukri::inputs(scalar_port(scalars.alpha, scalars.alpha_ptr), scalar_port(scalars.beta, scalars.beta_ptr))};
  } else {
    return kukri::Step{UserFunctor<Op>{params, source != nullptr}, kukri::inputs()};
  }
}

/// Kukri's planner finds it by the type of its argument.
template <template <class> class Functor, class Op>
  requires requires(Functor<Op> functor) { functor.reads_source; }
void skip_unused(Functor<Op>& functor, kukri::s64 /*depth*/, kukri::detail::AnyEpilogue& epilogue) {
  epilogue.reads_inputs = functor.reads_source;
}

}  // namespace cutlass::detail
