/// @file
/// Epilogues as users write them: a functor between input and output ports.
#pragma once

#include <kukri/core/operand.h>

namespace kukri {

/// An input with one value for each row of the output.
template <class T>
struct PerRow {
  static constexpr PortType kType{PortKind::PerRow, {kDataTypeOf<T>, RowMajor}};
  const T* data;
  s64 batch_stride = 0;

  constexpr AnyView view() const { return {.type = kType.matrix, .data = data, .batch_stride = batch_stride}; }
};
template <class T, class... Stride>
PerRow(const T*, Stride...) -> PerRow<T>;

/// An input with one value for each column of the output, such as a bias.
template <class T>
struct PerColumn {
  static constexpr PortType kType{PortKind::PerColumn, {kDataTypeOf<T>, RowMajor}};
  const T* data;
  s64 batch_stride = 0;

  constexpr AnyView view() const { return {.type = kType.matrix, .data = data, .batch_stride = batch_stride}; }
};
template <class T, class... Stride>
PerColumn(const T*, Stride...) -> PerColumn<T>;

/// An input with the output's extents. It may be the very matrix that is stored to.
template <class T, Layout kLayout>
struct PerElement {
  static constexpr PortType kType{PortKind::PerElement, {kDataTypeOf<T>, kLayout}};
  MatrixView<const T, kLayout> matrix;

  constexpr AnyView view() const { return matrix; }
};
template <class T, Layout kLayout>
PerElement(MatrixView<T, kLayout>) -> PerElement<detail::Mutable<T>, kLayout>;

/// An input with the output's extents from which the sums start, in place of zero. It comes last among the inputs, and
/// the functor does not see it. It may be the very matrix that is stored to.
template <class T, Layout kLayout>
struct Seed {
  static constexpr PortType kType{PortKind::Seed, {kDataTypeOf<T>, kLayout}};
  MatrixView<const T, kLayout> matrix;

  constexpr AnyView view() const { return matrix; }
};
template <class T, Layout kLayout>
Seed(MatrixView<T, kLayout>) -> Seed<detail::Mutable<T>, kLayout>;

/// An output that receives the functor's result, converted to `T`.
template <class T, Layout kLayout>
struct Store {
  static_assert(detail::kSame<T, detail::Mutable<T>>, "kukri: an output must be a view of non-const elements");
  static constexpr PortType kType{PortKind::Store, {kDataTypeOf<T>, kLayout}};
  MatrixView<T, kLayout> matrix;

  constexpr AnyView view() const { return matrix; }
};
template <class T, Layout kLayout>
Store(MatrixView<T, kLayout>) -> Store<T, kLayout>;

/// A list of ports, as `inputs()` and `outputs()` make it.
template <class... Ports>
struct PortList {
  static constexpr int kCount = sizeof...(Ports);
  AnyView views[kCount + 1];  ///< With a spare, since an array cannot be empty.
};

template <class... Ports>
constexpr PortList<Ports...> inputs(const Ports&... ports) {
  static_assert(((Ports::kType.kind != PortKind::Store) && ...), "kukri: a Store belongs in outputs(), not inputs()");
  return {{ports.view()...}};
}

template <class... Ports>
constexpr PortList<Ports...> outputs(const Ports&... ports) {
  static_assert(sizeof...(Ports) > 0 && ((Ports::kType.kind == PortKind::Store) && ...),
                "kukri: outputs() takes one or more Store ports");
  return {{ports.view()...}};
}

/// An epilogue. For each element of the product, `functor(sum, input...)` is called on the complete sum and one value
/// from each input, and every output receives the result. Inputs arrive as `widen()` gives them.
///
/// The functor is copied to the device byte by byte, and its type must be declared at namespace scope. It has no side
/// effects: where a tile overhangs the matrix it is also called on unspecified values, and the result dropped.
///
/// @code
/// struct BiasRelu {
///   __device__ float operator()(float sum, float bias) const { return fmaxf(sum + bias, 0.0f); }
/// };
/// gemm(a, b, Fused{BiasRelu{}, inputs(PerColumn{bias}), outputs(Store{d})});
/// @endcode
template <class FunctorType, class Inputs, class Outputs>
struct Fused {
  using Functor = FunctorType;
  static constexpr int kInputs = Inputs::kCount;
  static constexpr int kOutputs = Outputs::kCount;
  static_assert(kInputs + kOutputs <= kMaxPorts, "kukri: an epilogue has at most 8 inputs and outputs together");

  Functor functor;
  Inputs inputs;
  Outputs outputs;
};
template <class Functor, class Inputs, class Outputs>
Fused(Functor, Inputs, Outputs) -> Fused<Functor, Inputs, Outputs>;

/// The functor of a plain store.
struct Identity {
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

template <class T>
const T& any();

/// The `Fused` type that a third operand of `gemm()` stands for.
template <class D>
using FusedOf = decltype(as_fused(any<D>()));

template <class Epilogue>
struct SignatureOf;

template <class Functor, class... In, class... Out>
struct SignatureOf<Fused<Functor, PortList<In...>, PortList<Out...>>> {
  static constexpr Signature with(MatrixType a, MatrixType b, Grouping grouping) {
    return {.a = a,
            .b = b,
            .grouping = grouping,
            .port_count = sizeof...(In) + sizeof...(Out),
            .ports = {In::kType..., Out::kType...}};
  }
};

}  // namespace detail

/// The Signature of `gemm(A, B, D)`, where `D` is a view or an epilogue.
template <class A, class B, class D>
inline constexpr Signature kSignatureOf =
    detail::SignatureOf<detail::FusedOf<D>>::with(A::kType, B::kType, detail::kGroupingOf<A>);

}  // namespace kukri
