/// @file
/// A B of two matrices, one of which gates the other.
#pragma once

#include <kukri/operand/operand.h>

#ifdef KUKRI_HOST_SIDE
#include <kukri/operand/matrix_plan.h>
#endif

namespace kukri {
namespace detail {

struct Gating {
  KUKRI_RULE("only B can be gated, and it then takes no Seed");

  static constexpr bool allows(const Aspect& /*self*/, const Config& /*config*/, const Signature& signature,
                               Operand operand) {
    return operand == Operand::B && signature.find(PortKind::Seed) < 0;
  }

  static constexpr OperandNeeds around(OperandNeeds inner) {
    inner.matrices = 2;
    return inner.with<Gating>();
  }
};

}  // namespace detail

/// A B of two matrices with equal extents. The epilogue's functor takes the sums of both, `gate`'s first, and the
/// output is as wide as one of them. They may be any of the library's operands.
///
/// @code
/// gemm(x, Gated{gate, up}, fuse(op::SwiGlu{}, Store{d}));
/// @endcode
template <class View>
struct Gated {
  static_assert(detail::needs_of<View>().matrices == 1 && detail::needs_of<View>().filler == Filler::Library,
                "kukri: the matrices of Gated cannot be gated themselves, nor have an iterator of their own");
  /// @cond
  using Inner = View;
  using Rules = detail::Gating;
  using Kind = Gated<detail::KindOf<View>>;
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandNeeds kNeeds = Rules::around(detail::needs_of<View>());
  /// @endcond
  View gate;
  View up;
};
template <class View>
Gated(View, View) -> Gated<View>;

/// The gate in the first half of the columns of `both`, and the other matrix in the second. An odd number of columns
/// is refused when the result is used. Not for a pointer array.
template <class T, Layout kLayout>
constexpr Gated<MatrixView<T, kLayout>> gated_halves(const MatrixView<T, kLayout>& both) {
  const s64 half = both.columns / 2;
  return {both.block(0, 0, both.rows, half), both.block(0, half, both.rows, both.columns - half)};
}

#ifdef KUKRI_HOST_SIDE
namespace detail {

inline constexpr Place kGate{1, "B's gate"};
inline constexpr Place kUp{2, "B's up matrix"};

template <class View>
void describe(const Gated<View>& operand, Place /*place*/, Call& call) {
  describe(operand.gate, kGate, call);
  describe(operand.up, kUp, call);
}

}  // namespace detail
#endif

}  // namespace kukri
