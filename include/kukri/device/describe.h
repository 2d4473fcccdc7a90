/// @file
/// From a user's operands and epilogue to a `Call`.
#pragma once

#include <kukri/epilogue/linear_combination.h>
#include <kukri/epilogue/port_plan.h>
#include <kukri/operand/matrix_plan.h>

namespace kukri::detail {

/// A `Fused` with its types erased.
struct AnyEpilogue {
  const void* functor = nullptr;
  int functor_cost = 0;
  int functor_columns = 1;
  bool reads_operands = true;  ///< If false, the product counts as zero.
  bool reads_inputs = true;    ///< If false, per-element inputs count as zero.
  int port_count = 0;
  PortType types[kMaxPorts]{};
  AnyPort ports[kMaxPorts]{};

  /// Inputs come before outputs.
  void add_port(const PortType& type, const AnyPort& port) {
    types[port_count] = type;
    ports[port_count++] = port;
  }

  /// It refers to `given`, which it may adjust. `depth` is K.
  template <class Functor>
  void set_functor(Functor& given, s64 depth) {
    functor = &given;
    functor_cost = kCostOf<Functor>;
    functor_columns = kColumnsOf<Functor>;
    if constexpr (requires { skip_unused(given, depth, *this); }) skip_unused(given, depth, *this);
  }

  template <class Functor, class... In, class... Out>
  static AnyEpilogue of(Fused<Functor, PortList<In...>, PortList<Out...>>& fused, s64 depth) {
    AnyEpilogue erased;
    (erased.add_port(type_of<In>(), fused.inputs.ports[erased.port_count]), ...);
    (erased.add_port(type_of<Out>(), fused.outputs.ports[erased.port_count - sizeof...(In)]), ...);
    erased.set_functor(fused.functor, depth);
    return erased;
  }
};

/// Applies the BLAS rules. With K = 0 alpha is cleared too, so that an infinite one does not turn beta C into NaN.
template <class Scalar, class Least>
void skip_unused(LinearCombination<Scalar, Least>& functor, s64 depth, AnyEpilogue& epilogue) {
  if (depth == 0) functor.alpha = {};
  epilogue.reads_operands = !is_zero(functor.alpha);
  epilogue.reads_inputs = !is_zero(functor.beta);
}

/// Starts a call. Each operand has a `describe()`, which adds its tensors and whatever else it brings.
template <class A, class B>
KUKRI_HIDDEN void describe_operands(const A& a, const B& b, Call& call) {
  describe(a, Place{0, "A"}, call);
  describe(b, Place{1, "B"}, call);
}

/// Completes it.
KUKRI_HIDDEN inline void describe_epilogue(const AnyEpilogue& epilogue, const Signature& signature, Call& call) {
  call.signature = &signature;
  call.functor = epilogue.functor;
  call.functor_cost = epilogue.functor_cost;
  if (signature.divided() == Axis::None) {
    const int d = signature.find(PortKind::Store);
    const s64 of_a = call.tensors[0].view.batch_count;
    call.batch_count = d >= 0      ? epilogue.ports[d].view.batch_count
                       : of_a != 1 ? of_a
                                   : call.tensors[1].view.batch_count;
  }
  for (int i = 0; i < Call::kFirstPort; ++i) call.tensors[i].touched = epilogue.reads_operands;
  for (int port = 0; port < signature.port_count; ++port) {
    describe_port(epilogue.ports[port], port, call).touched =
        epilogue.reads_inputs || signature.ports[port].kind != PortKind::PerElement;
  }
  if (call.problems->arrange != nullptr) call.problems->arrange(call);
}

}  // namespace kukri::detail
