/// @file
/// Epilogues as users write them: a functor between input and output ports.
#pragma once

#include <kukri/epilogue/ports.h>
#include <kukri/epilogue/row_block.h>
#include <kukri/operand/operand.h>
#include <kukri/reduction/reduction.h>

namespace kukri {

/// An epilogue. For each element of the product, `functor(sum, input...)` is called on the complete sum and one value
/// from each input, as `widen()` gives it. If B has several matrices, a sum for each comes first. Every output
/// receives the result, unless that is `Results`.
///
/// The functor is copied to the device byte by byte, and its type must be declared at namespace scope. It has no side
/// effects: where a tile overhangs the matrix it is also called on unspecified values, and the result dropped. It may
/// state its instructions per element as `static constexpr int kCost`, which guides the choice of kernel.
///
/// With a `static constexpr int kColumns`, a power of two up to 256, it gets a `RowBlock` in place of each value.
///
/// @code
/// struct BiasRelu {
///   __device__ float operator()(float sum, float bias) const { return relu(sum + bias); }
/// };
/// gemm(a, b, Fused{BiasRelu{}, inputs(PerColumn{bias}), outputs(Store{d})});
/// @endcode
template <class FunctorType, class Inputs, class Outputs>
struct Fused {
  using Functor = FunctorType;
  static constexpr int kInputs = Inputs::kCount;
  static constexpr int kOutputs = Outputs::kCount;
  static_assert(kInputs + kOutputs <= detail::kMaxPorts,
                "kukri: an epilogue has at most 16 inputs and outputs together");
  static_assert(detail::kColumnsOf<Functor> > 0 && 256 % detail::larger(1, detail::kColumnsOf<Functor>) == 0,
                "kukri: a functor's kColumns is a power of two up to 256");

  Functor functor;
  Inputs inputs;
  Outputs outputs;
};
template <class Functor, class Inputs, class Outputs>
Fused(Functor, Inputs, Outputs) -> Fused<Functor, Inputs, Outputs>;

/// The functor of a plain store.
struct Identity {
  static constexpr int kCost = 0;

  template <class T>
  KUKRI_HOST_DEVICE T operator()(T sum) const {
    return sum;
  }
};

/// The epilogue D = C + A B, in which C is the first term of the sum. That matters when sums saturate.
template <class T, Layout kLayout, class U, Layout kSourceLayout>
constexpr auto accumulate(const MatrixView<T, kLayout>& d, const MatrixView<U, kSourceLayout>& c) {
  return Fused{Identity{}, inputs(Seed{c}), outputs(Store{d})};
}

namespace detail {

template <class Functor, class Inputs, class Outputs>
constexpr Fused<Functor, Inputs, Outputs> as_fused(const Fused<Functor, Inputs, Outputs>& epilogue) {
  return epilogue;
}

template <class T, Layout kLayout>
constexpr auto as_fused(const MatrixView<T, kLayout>& d) {
  return Fused{Identity{}, inputs(), outputs(Store{d})};
}

template <class Port>
  requires requires { Port::kType.is_output(); }
constexpr auto as_fused(const Port& output) {
  return Fused{Identity{}, inputs(), outputs(output)};
}

/// A functor that does not state its cost is taken for an activation function.
template <class Functor>
inline constexpr int kCostOf = 16;
template <class Functor>
  requires requires { int{Functor::kCost}; }
inline constexpr int kCostOf<Functor> = Functor::kCost;

/// The `Fused` type that a third operand of `gemm()` stands for.
template <class D>
using FusedOf = decltype(as_fused(kAny<D>));

template <class Port>
constexpr PortType type_of() {
  PortType type = Port::kType;
  type.own = OwnPort<Port>;
  return type;
}

template <class Epilogue>
struct SignatureOf;

template <class Functor, class... In, class... Out>
struct SignatureOf<Fused<Functor, PortList<In...>, PortList<Out...>>> {
  static constexpr bool kHasOwnPorts = (OwnPort<In> || ...) || (OwnPort<Out> || ...);

  static constexpr Signature with(MatrixType a, MatrixType b, const OperandNeeds& a_needs,
                                  const OperandNeeds& b_needs) {
    return {.a = a,
            .b = b,
            .a_needs = a_needs,
            .b_needs = b_needs,
            .port_count = sizeof...(In) + sizeof...(Out),
            .ports = {type_of<In>()..., type_of<Out>()...},
            .functor_columns = kColumnsOf<Functor>};
  }
};

}  // namespace detail

/// The Signature of `gemm(A, B, D)`, where `D` is a view or an epilogue.
template <class A, class B, class D>
inline constexpr Signature kSignatureOf =
    detail::SignatureOf<detail::FusedOf<D>>::with(A::kType, B::kType, detail::needs_of<A>(), detail::needs_of<B>());

}  // namespace kukri
