/// @file
/// Operands whose elements go through a functor on their way into shared memory.
#pragma once

#include <kukri/epilogue/fused.h>
#include <kukri/threadblock/operands.h>

#ifdef KUKRI_HOST_SIDE
#include <kukri/operand/matrix_plan.h>
#endif

namespace kukri {
namespace detail {

/// The producer holds a batch of its pieces in registers. The aspect's setting is the type in memory.
struct Transforming {
  KUKRI_RULE("a transformed operand is made from one matrix of elements, and goes inside any wrapper with scales");

  static constexpr bool allows(const Aspect& self, const Config& /*config*/, const Signature& signature,
                               Operand operand) {
    const OperandNeeds& needs = signature.needs(operand);
    return needs.matrices == 1 && !needs.encoded() && self.setting >= 0;
  }

  static constexpr OperandNeeds around(OperandNeeds inner, DataType source) {
    const bool has_extras = inner.tensors > 1;
    inner.filler = Filler::Threads;
    inner.producer_registers = 104;
    return inner.with<Transforming>(has_extras ? -1 : static_cast<int>(source));
  }
};

template <class Functor>
KUKRI_HOST_DEVICE OperandState state_of(const Functor& functor) {
  struct alignas(sizeof(OperandState)) Whole {
    Functor functor;
  };
  return reinterpret_bits<OperandState>(Whole{functor});
}

}  // namespace detail

/// An operand whose elements are `functor(x)` or `functor(x, at)`, rounded to `T`. `x` is an element of `view`, as
/// `widen()` gives it, and `at` its `OperandIndex`. The functor is up to 64 bytes, is declared at namespace scope, and
/// is called once for each tile that needs an element. It does not see what a gathered view skips.
///
/// Make one with `transformed()`, `converted()` or `scaled_along_k()`.
template <class T, class View, class Functor>
struct Transformed {
  static_assert(detail::needs_of<View>().repackable(), "kukri: only a matrix in memory can be transformed, and once");
  static_assert(sizeof(Functor) <= sizeof(detail::OperandState) && alignof(Functor) <= 8,
                "kukri: the functor of an operand is at most 64 bytes, aligned to at most 8");
  /// @cond
  using Inner = View;
  using Rules = detail::Transforming;
  using Kind = Transformed<T, detail::KindOf<View>, Functor>;
  static constexpr MatrixType kType{kDataTypeOf<T>, View::kType.layout, View::kType.conjugate};
  static constexpr OperandNeeds kNeeds = Rules::around(detail::needs_of<View>(), View::kType.element);
  /// @endcond
  View view;
  Functor functor;
};

namespace op {

/// Multiplies an element of an operand by the value for its k.
template <class Scale>
struct ScaleAlongK {
  const Scale* scales;

  template <class T>
  KUKRI_HOST_DEVICE auto operator()(T x, const OperandIndex& at) const {
    return x * widen(scales[at.k]);
  }
};

}  // namespace op

/// `view` through a functor, as elements of `T`, or of its own type.
template <class T = void, class View, class Functor>
constexpr auto transformed(const View& view, const Functor& functor) {
  return Transformed<detail::Select<detail::kSame<T, void>, ElementOf<View::kType.element>, T>, View, Functor>{view,
                                                                                                               functor};
}

/// `view` rounded to `T`, as in `gemm(converted<bf16>(f32_a), b, d)`.
template <class T, class View>
constexpr auto converted(const View& view) {
  return transformed<T>(view, Identity{});
}

/// `view` times `scales[k]`, so that the product is A diag(`scales`) B. The scales serve the whole batch.
template <class T = void, class View, class Scale>
constexpr auto scaled_along_k(const View& view, const Scale* scales) {
  return transformed<T>(view, op::ScaleAlongK<Scale>{scales});
}

#ifdef KUKRI_HOST_SIDE
namespace detail {

/// Pieces of the product would not know where their elements lie.
inline void describe_transform(const OperandState& state, Place place, Call& call) {
  call.operand_states[static_cast<int>(place.operand())] = state;
  call.has_known_parts = false;
}

/// The kernel finds them through the functor, but they are checked as any tensor is. The extras of a wrapper around it
/// take their place.
KUKRI_HIDDEN inline void describe_depth_scales(DataType type, const void* scales, Place place, Call& call) {
  static constexpr TensorPlanner kPlanner{.only_checked = true};
  const AnyView& matrix = call.tensors[place.index].view;
  const s64 depth = place.operand() == Operand::A ? matrix.columns : matrix.rows;
  Tensor& tensor = call.add_operand(place, {{type}, scales, 1, depth, depth}, kPlanner, 1);
  tensor.prefix = "the scale vector of ";
  tensor.down = Axis::None;
  tensor.across = Axis::K;
}

template <class T, class View, class Functor>
void describe(const Transformed<T, View, Functor>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  describe_transform(state_of(operand.functor), place, call);
}

template <class T, class View, class Scale>
void describe(const Transformed<T, View, op::ScaleAlongK<Scale>>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  describe_transform(state_of(operand.functor), place, call);
  describe_depth_scales(kDataTypeOf<Scale>, operand.functor.scales, place, call);
}

}  // namespace detail
#endif

}  // namespace kukri
