/// @file
/// A GEMM whose types and epilogue are run-time values.
#pragma once

#include <kukri/device/describe.h>
#include <kukri/epilogue/row_ops.h>
#include <kukri/operand/any_operand.h>
#include <kukri/scatter/scatter.h>

#include <cstddef>
#include <string>
#include <typeinfo>
#include <vector>

namespace kukri::library {

/// An epilogue functor as text.
struct FunctorSource {
  std::string type;  ///< Its name, such as "BiasRelu".
  std::string code;  ///< Its definition. The code sees all that `<kukri/gemm.h>` declares for the device.
};

namespace internal {

/// What operations that share their kernels have in common. There is one of each, which lives as long as the process.
struct OperationKind {
  Signature signature{};
  OperandForm a{};
  OperandForm b{};
  FunctorSource functor{};
  std::size_t functor_bytes = 0;
  std::vector<std::string> own_reductions{};  ///< The classes of the ports that have a monoid of the user's.
};

inline const OperationKind kNoOperation{};

std::string type_name(const std::type_info& type);

template <class... Ports>
const std::vector<std::string>& own_reductions(const detail::PortList<Ports...>& /*outputs*/) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> own;
    ((Ports::kType.reduce == Reduce::Own ? own.push_back(type_name(typeid(Ports))) : void()), ...);
    return own;
  }();
  return names;
}

}  // namespace internal

/// Operands and an epilogue. Make one with `make_operation()`.
class Operation {
 public:
  Operation() = default;

  /// @cond
  // Copies `functor_bytes` bytes of the epilogue's functor.
  Operation(const AnyOperand& a, const AnyOperand& b, const detail::AnyEpilogue& epilogue, const FunctorSource& functor,
            std::size_t functor_bytes, const std::vector<std::string>& own_reductions = {});

  const internal::OperationKind& kind() const { return *kind_; }

  detail::Call& stored_call() { return call_; }

  // Valid as long as the Operation is.
  detail::Call call() const {
    detail::Call call = call_;
    call.functor = state_.data();
    return call;
  }
  /// @endcond

  /// The types of the operands and ports.
  const Signature& signature() const { return kind_->signature; }

  /// The functor's text.
  const FunctorSource& functor() const { return kind_->functor; }

  /// The size of the functor's members.
  std::size_t functor_bytes() const { return state_.size(); }

 private:
  const internal::OperationKind* kind_ = &internal::kNoOperation;
  detail::Call call_{.signature = &kind_->signature};
  std::vector<std::byte> state_;
};

namespace internal {

/// alpha A B + beta C, into any output that has a matrix.
Operation make_linear(const AnyOperand& a, const AnyOperand& b, const PortType& type, const AnyPort& output, cf64 alpha,
                      cf64 beta, const AnyView& c);

}  // namespace internal

/// D = A B.
Operation make_operation(const AnyOperand& a, const AnyOperand& b, const AnyView& d);

/// D = alpha A B + beta C, as by `linear_combination()`. Real types ignore the scalars' imaginary parts.
Operation make_operation(const AnyOperand& a, const AnyOperand& b, const AnyView& d, cf64 alpha, cf64 beta,
                         const AnyView& c);

/// `gemm(a, b, epilogue)` for a functor that is text. The host's functor only supplies its bytes, so a struct with the
/// same members and `kColumns` will do. The text also defines any monoid of your own, under the name that it has on
/// the host, and any functor of an operand.
///
/// @code
/// const FunctorSource source{"Half", "struct Half { float operator()(float x) const { return x / 2; } };"};
/// library::gemm(make_operation(a, b, Fused{NoParams{}, inputs(), outputs(Store{d})}, source));
/// @endcode
template <class Functor, class Inputs, class Outputs>
Operation make_operation(const AnyOperand& a, const AnyOperand& b, Fused<Functor, Inputs, Outputs> epilogue,
                         const FunctorSource& source) {
  static_assert(!detail::SignatureOf<decltype(epilogue)>::kHasOwnPorts,
                "kukri: the run-time library has only Kukri's own ports");
  return {a,
          b,
          detail::AnyEpilogue::of(epilogue, a.depth()),
          source,
          sizeof(Functor),
          internal::own_reductions(epilogue.outputs)};
}

/// `gemm(a, b, epilogue)` for an epilogue of Kukri's own functors, such as `fuse(op::bias(bias), op::Relu{},
/// Store{d})`.
template <class Functor, class Inputs, class Outputs>
Operation make_operation(const AnyOperand& a, const AnyOperand& b, const Fused<Functor, Inputs, Outputs>& epilogue) {
  static const FunctorSource source{internal::type_name(typeid(Functor)), ""};
  return make_operation(a, b, epilogue, source);
}

}  // namespace kukri::library
