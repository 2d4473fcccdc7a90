/// @file
/// A GEMM whose types and epilogue are run-time values.
#pragma once

#include <kukri/device/call.h>
#include <kukri/epilogue/ops.h>

#include <cstddef>
#include <cstring>
#include <string>
#include <typeinfo>
#include <vector>

namespace kukri::library {

/// An epilogue functor as text.
struct FunctorSource {
  std::string type;  ///< Its name, such as "BiasRelu".
  std::string code;  ///< Its definition. The code sees all that `<kukri/gemm.h>` declares for the device.
};

/// Operands and an epilogue. Make one with `make_operation()`.
class Operation {
 public:
  Operation() = default;

  /// Copies `functor_bytes` bytes of the call's functor.
  Operation(const detail::Call& call, FunctorSource functor, std::size_t functor_bytes)
      : call_(call), functor_(std::move(functor)), state_(functor_bytes) {
    std::memcpy(state_.data(), call.functor, functor_bytes);
  }

  /// The types of the operands and ports.
  const Signature& signature() const { return call_.signature; }

  /// The functor's text.
  const FunctorSource& functor() const { return functor_; }

  /// The size of the functor's members.
  std::size_t functor_bytes() const { return state_.size(); }

  /// Valid as long as the Operation is.
  detail::Call call() const {
    detail::Call call = call_;
    call.functor = state_.data();
    return call;
  }

 private:
  detail::Call call_;
  FunctorSource functor_;
  std::vector<std::byte> state_;
};

/// D = A B.
Operation make_operation(const AnyOperand& a, const AnyOperand& b, const AnyView& d);

/// D = alpha A B + beta C, as by `linear_combination()`. Real types ignore the scalars' imaginary parts.
Operation make_operation(const AnyOperand& a, const AnyOperand& b, const AnyView& d, cf64 alpha, cf64 beta,
                         const AnyView& c);

namespace internal {

std::string type_name(const std::type_info& type);

}  // namespace internal

/// `gemm(a, b, epilogue)` for a functor that is text. The host's functor only supplies its bytes, so a struct with the
/// same members will do.
///
/// @code
/// const FunctorSource source{"Half", "struct Half { float operator()(float x) const { return x / 2; } };"};
/// library::gemm(make_operation(a, b, Fused{NoParams{}, inputs(), outputs(Store{d})}, source));
/// @endcode
template <class Functor, class Inputs, class Outputs>
Operation make_operation(const AnyOperand& a, const AnyOperand& b, Fused<Functor, Inputs, Outputs> epilogue,
                         FunctorSource source) {
  return {detail::make_call(a, b, epilogue), std::move(source), sizeof(Functor)};
}

/// `gemm(a, b, epilogue)` for an epilogue of Kukri's own functors, such as `fuse(op::bias(bias), op::Relu{},
/// Store{d})`.
template <class Functor, class Inputs, class Outputs>
Operation make_operation(const AnyOperand& a, const AnyOperand& b, const Fused<Functor, Inputs, Outputs>& epilogue) {
  static const std::string name = internal::type_name(typeid(Functor));
  return make_operation(a, b, epilogue, {name, ""});
}

}  // namespace kukri::library
