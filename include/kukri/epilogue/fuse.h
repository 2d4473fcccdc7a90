/// @file
/// Composes epilogues from steps.
#pragma once

#include <kukri/epilogue/fused.h>

namespace kukri {

/// A step of `fuse()` that has inputs: `Step{functor, inputs(...)}`.
template <class FunctorType, class Inputs>
struct Step {
  using Functor = FunctorType;
  Functor functor;
  Inputs inputs;
};
template <class Functor, class Inputs>
Step(Functor, Inputs) -> Step<Functor, Inputs>;

namespace detail {

/// Calls a step, element by element unless it looks along a row.
template <class Functor, class... Values, When<kColumnsOf<Functor> == 1> = 0>
KUKRI_HOST_DEVICE auto take_step(const Functor& step, const Values&... values) -> decltype(each(step, values...)) {
  return each(step, values...);
}

template <class Functor, class... Values, When<kColumnsOf<Functor> != 1> = 0>
KUKRI_HOST_DEVICE auto take_step(const Functor& step, const Values&... values) -> decltype(step(values...)) {
  return step(values...);
}

/// The functor that applies `First`, and then `Rest` to the result and the last `kLater` arguments.
template <class First, class Rest, int kLater>
struct Chain {
  static constexpr int kCost = kCostOf<First> + kCostOf<Rest>;
  static constexpr int kColumns = larger(kColumnsOf<First>, kColumnsOf<Rest>);
  First first;
  Rest rest;

  template <class All, int... kEarly, int... kLate>
  KUKRI_HOST_DEVICE auto split(const All& all, Indices<kEarly...> /*early*/, Indices<kLate...> /*late*/) const
      -> decltype(take_step(rest, take_step(first, pick<kEarly>(all)...), pick<sizeof...(kEarly) + kLate>(all)...)) {
    return take_step(rest, take_step(first, pick<kEarly>(all)...), pick<sizeof...(kEarly) + kLate>(all)...);
  }

  template <class... Values, class Early = IndicesBelow<sizeof...(Values) - kLater>>
  KUKRI_HOST_DEVICE auto operator()(Values... values) const
      -> decltype(split(Results<Values...>{values...}, Early{}, IndicesBelow<kLater>{})) {
    return split(Results<Values...>{values...}, Early{}, IndicesBelow<kLater>{});
  }
};

template <class Functor>
constexpr Step<Functor, PortList<>> as_step(const Functor& functor) {
  return {functor, {}};
}

template <class Functor, class Inputs>
constexpr Step<Functor, Inputs> as_step(const Step<Functor, Inputs>& step) {
  return step;
}

template <class... Early, class... Late>
constexpr PortList<Early..., Late...> join(const PortList<Early...>& early, const PortList<Late...>& late) {
  constexpr int kEarly = sizeof...(Early);
  PortList<Early..., Late...> all{};
  for (int i = 0; i < all.kCount; ++i) all.ports[i] = i < kEarly ? early.ports[i] : late.ports[i - kEarly];
  return all;
}

}  // namespace detail

/// The epilogue that takes each sum through some steps, and then to one or more outputs. A step is a functor of one
/// value, or a `Step`; kukri/epilogue/ops.h has ready ones. The first step takes a sum for each matrix of B. A `Fused`
/// may stand for the last steps and the outputs.
///
/// @code
/// gemm(a, b, fuse(op::bias(bias), op::Gelu{}, op::residual(skip), Store{d}));
/// @endcode
template <class First, class... Rest>
constexpr auto fuse(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0 && requires { First::kOutputs; }) {
    return first;
  } else if constexpr (requires { First::kType.is_output(); } || sizeof...(Rest) == 0) {
    return Fused{Identity{}, inputs(), outputs(first, rest...)};
  } else {
    const auto head = detail::as_step(first);
    const auto tail = fuse(rest...);
    using Head = typename decltype(head)::Functor;
    using Tail = decltype(tail);
    if constexpr (detail::kSame<typename Tail::Functor, Identity> && Tail::kInputs == 0) {
      return Fused{head.functor, head.inputs, tail.outputs};
    } else {
      return Fused{detail::Chain<Head, typename Tail::Functor, Tail::kInputs>{head.functor, tail.functor},
                   detail::join(head.inputs, tail.inputs), tail.outputs};
    }
  }
}

}  // namespace kukri
