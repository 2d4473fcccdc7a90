/// @file
/// One call of a GEMM with its types erased, as the planner sees it.
#pragma once

#include <cuda_runtime_api.h>
#include <kukri/core/signature.h>
#include <kukri/core/slot.h>
#include <kukri/epilogue/linear_combination.h>

namespace kukri {

/// How to run a call. Set fields by name: later releases add more.
struct Options {
  cudaStream_t stream = nullptr;
  int max_sms = 0;  ///< Launches blocks for at most this many SMs, leaving the rest to other kernels. 0 means all.
};

namespace detail {

struct Call {
  Signature signature{};
  AnyView a{};
  AnyView b{};
  AnyView ports[kMaxPorts]{};
  bool reads_operands = true;  ///< If false, the product counts as zero.
  bool reads_inputs = true;    ///< If false, per-element inputs count as zero.

  // Kernel parameters that the planner passes on without knowing their types.
  const void* functor = nullptr;
  const void* iterators = nullptr;  ///< Null for the library's iterators, which have none.
  const void* swizzle = nullptr;    ///< Null for the library's swizzles, which the planner sets up.

  const AnyView& d() const { return ports[signature.port_count - 1]; }

  /// Valid once `check_call()` has passed.
  ProblemShape shape() const {
    return {static_cast<int>(d().rows), static_cast<int>(d().columns), reads_operands ? static_cast<int>(a.columns) : 0,
            static_cast<int>(d().batch_count)};
  }
};

/// Applies the BLAS rules. With K = 0 alpha is cleared too, so that an infinite one does not turn beta C into NaN.
template <class Scalar>
void skip_unused_operands(LinearCombination<Scalar>& functor, Call& call) {
  if (call.a.columns == 0) functor.alpha = {};
  call.reads_operands = functor.alpha != Scalar{};
  call.reads_inputs = functor.beta != Scalar{};
}

template <class Functor>
void skip_unused_operands(Functor& /*functor*/, Call& /*call*/) {}

/// The call refers to `epilogue`'s functor, which it may adjust.
template <class Fused>
Call make_call(const AnyView& a, const AnyView& b, Fused& epilogue) {
  Call call{.signature = SignatureOf<Fused>::with(a.type, b.type), .a = a, .b = b, .functor = &epilogue.functor};
  for (int i = 0; i < Fused::kInputs; ++i) call.ports[i] = epilogue.inputs.views[i];
  for (int i = 0; i < Fused::kOutputs; ++i) call.ports[Fused::kInputs + i] = epilogue.outputs.views[i];
  skip_unused_operands(epilogue.functor, call);
  return call;
}

}  // namespace detail
}  // namespace kukri
