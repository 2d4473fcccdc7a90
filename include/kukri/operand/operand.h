/// @file
/// What `gemm()` takes as A or B.
#pragma once

#include <kukri/core/part.h>

namespace kukri {
namespace detail {

template <class T>
concept OwnOperand = requires { typename T::template Iterator<void, Operand::A>; };

template <class T, bool kLoud>
constexpr bool is_operand() {
  KUKRI_NEEDS("an operand", "a static constexpr MatrixType kType", MatrixType{T::kType})
  if constexpr (requires { typename T::Kind; }) {
    return true;
  } else {
    KUKRI_NEEDS("an operand", "a class template Iterator<Traits, kOperand>", requires OwnOperand<T>)
    KUKRI_NEEDS("an operand", "its extents, rows and columns", fixed.rows + fixed.columns)
    return true;
  }
}

}  // namespace detail

/// A `MatrixView`, a wrapper of the library's, or a class of your own that can fill a stage. Yours need not be a matrix
/// in memory, and may stand inside a wrapper. It is copied to the device byte by byte.
///
/// |Member|Is|
/// |-|-|
/// |`static constexpr MatrixType kType`|The type of its elements, and the way its lines run in a stage|
/// |`rows`, `columns`; optionally `batch_count`|Its extents|
/// |`template <class Traits, Operand kOperand> class Iterator`|A `TileIterator`, made from a context and the operand|
/// |Optionally `static constexpr OperandNeeds kNeeds`|Which kind of iterator that is. The default is a `BlockTileIterator`.|
/// |Optionally `Status bind(Slot&, const OperandTile&) const`|Checks it before a launch, and fills in its iterator's slot, as by `map_tiles()`|
/// |Optionally `KUKRI_RULE("...");` and `static constexpr bool allows(const Config&)`|The Configs that it works with|
///
/// [14_computed_operand.cu](@ref 14_computed_operand.cu) has one.
template <class T>
concept GemmOperand = detail::is_operand<T, false>();

namespace detail {

/// Operands of one kind share their kernels. A wrapper's `Kind` wraps its `Inner`'s.
template <class T>
struct OperandKind {
  using Type = T;
};
template <class T>
  requires(!OwnOperand<T> && requires { typename T::Kind; })
struct OperandKind<T> {
  using Type = typename T::Kind;
};

template <class T>
using KindOf = typename OperandKind<T>::Type;

template <class T>
struct OwnRules {
  static constexpr const char* kRule = T::kRule;
  static constexpr bool allows(const Aspect& /*self*/, const Config& config, const Signature& /*signature*/,
                               Operand /*operand*/) {
    return T::allows(config);
  }
};

template <class T>
constexpr OperandNeeds needs_of() {
  OperandNeeds needs{};
  if constexpr (requires { T::kNeeds; }) needs = T::kNeeds;
  if constexpr (OwnOperand<T>) {
    set_default(needs.filler, Filler::Threads);
    set_default(needs.producer_registers, needs.filler == Filler::Threads ? 56 : 40);
    if constexpr (requires { T::kRule; }) needs = needs.with<OwnRules<T>>();
  }
  return needs;
}

/// Stops the compilation, and returns false, if the rule with this id is one of `T`'s.
template <class T, u32 kBroken>
constexpr bool require_rules() {
  if constexpr (requires { requires rule_id(T::kRule) == kBroken; }) {
    return sizeof(typename T::template Require<false>) == 0;
  } else if constexpr (requires { requires rule_id(T::Rules::kRule) == kBroken; }) {
    return require_rules<typename T::Rules, kBroken>();
  } else if constexpr (requires { typename T::Inner; }) {
    return require_rules<typename T::Inner, kBroken>();
  }
  return true;
}

/// The user's own operand inside any wrappers, which is its iterator's parameter.
template <class T>
constexpr auto own_part(const T& operand) {
  if constexpr (OwnOperand<T>) {
    return operand;
  } else if constexpr (requires {
                         typename T::Inner;
                         operand.view;
                       }) {
    return own_part(operand.view);
  } else {
    return NoParams{};
  }
}

}  // namespace detail

/// The complex conjugate of A or B, at no cost. For the conjugate transpose, write `Conjugate{view.transposed()}`.
template <class View>
struct Conjugate {
  static_assert(is_complex(View::kType.element), "kukri: only a complex operand has a conjugate");
  /// @cond
  using Inner = View;
  using Kind = Conjugate<detail::KindOf<View>>;
  static constexpr MatrixType kType{View::kType.element, View::kType.layout, true};
  static constexpr OperandNeeds kNeeds = detail::needs_of<View>();
  /// @endcond
  View view;
};
template <class View>
Conjugate(View) -> Conjugate<View>;

}  // namespace kukri
