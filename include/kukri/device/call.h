/// @file
/// One call of a GEMM with its types erased, as the planner sees it.
#pragma once

#include <kukri/core/slot.h>
#include <kukri/device/options.h>
#include <kukri/epilogue/linear_combination.h>

namespace kukri::detail {

struct Call {
  Signature signature{};
  AnyView a{};
  AnyView b{};
  Groups groups{};
  AnyView ports[kMaxPorts]{};
  bool reads_operands = true;  ///< If false, the product counts as zero.
  bool reads_inputs = true;    ///< If false, per-element inputs count as zero.

  // Kernel parameters that the planner passes on without knowing their types.
  const void* functor = nullptr;
  const void* iterators = nullptr;  ///< Null for the library's iterators, which have none.
  const void* swizzle = nullptr;    ///< Null for the library's swizzles, which the planner sets up.

  const AnyView& operand(Operand which) const { return which == Operand::A ? a : b; }
  const AnyView& d() const { return ports[signature.port_count - 1]; }
  bool grouped() const { return signature.grouping != Grouping::None; }
  s64 batch_count() const { return grouped() ? groups.count : d().batch_count; }

  /// Whether there is nothing to write.
  bool empty() const { return d().empty() || batch_count() == 0; }

  /// Valid once `check_call()` has passed.
  ProblemShape shape() const {
    return {static_cast<int>(d().rows), static_cast<int>(d().columns), reads_operands ? static_cast<int>(a.columns) : 0,
            static_cast<int>(batch_count())};
  }
};

template <class Scalar>
bool is_zero(Scalar scalar) {
  const cf64 value = convert<cf64>(scalar);
  return value.x == 0 && value.y == 0;
}

/// Applies the BLAS rules. With K = 0 alpha is cleared too, so that an infinite one does not turn beta C into NaN.
template <class Scalar>
void skip_unused_operands(LinearCombination<Scalar>& functor, Call& call) {
  if (call.a.columns == 0) functor.alpha = {};
  call.reads_operands = !is_zero(functor.alpha);
  call.reads_inputs = !is_zero(functor.beta);
}

template <class Functor>
void skip_unused_operands(Functor& /*functor*/, Call& /*call*/) {}

/// The call refers to `epilogue`'s functor, which it may adjust.
template <class A, class Fused>
Call make_call(const A& a, const AnyView& b, Fused& epilogue) {
  Call call{.a = a, .b = b, .functor = &epilogue.functor};
  call.signature = SignatureOf<Fused>::with(call.a.type, b.type, kGroupingOf<A>);
  if constexpr (kGroupingOf<A> != Grouping::None) call.groups = a.groups;
  for (int i = 0; i < Fused::kInputs; ++i) call.ports[i] = epilogue.inputs.views[i];
  for (int i = 0; i < Fused::kOutputs; ++i) call.ports[Fused::kInputs + i] = epilogue.outputs.views[i];
  skip_unused_operands(epilogue.functor, call);
  return call;
}

}  // namespace kukri::detail
