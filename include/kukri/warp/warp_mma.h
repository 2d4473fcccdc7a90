/// @file
/// What a mainloop asks of a warp-level matrix multiplication.
#pragma once

#include <kukri/core/math.h>
#include <kukri/core/mma_operation.h>
#include <kukri/core/part.h>
#include <kukri/core/slot.h>

namespace kukri {
namespace detail {

/// What a mainloop passes to `step` if it has nothing to do in the meantime.
struct Idle {
  KUKRI_DEVICE void operator()(int /*part*/, int /*parts*/) const {}
};

template <class T, bool kLoud>
constexpr bool is_mma() {
  KUKRI_NEEDS("an MMA", "a constructor from a TeamMember and its Params", requires MadeFrom<T, TeamMember>)
  KUKRI_NEEDS("an MMA", "a static constexpr int kStagesInFlight", int{T::kStagesInFlight})
  KUKRI_NEEDS("an MMA", "step(stage, first, meanwhile)", part.step(SharedAddress{}, true, Idle{}))
  KUKRI_NEEDS("an MMA", "finish(), which returns the sums", part.finish())
  return true;
}

}  // namespace detail

/// Multiplies the operand tiles of pipeline stages and holds the sums of one output tile. Every thread of a team makes
/// one for each tile and calls each member.
///
/// |Member|Does|
/// |-|-|
/// |Optionally `Params`|Is a kernel parameter of its own, which comes from `Gemm::mma`|
/// |`T(member)` or `T(member, params)`|Starts the sums of a tile|
/// |Optionally `seek(work)`|Learns which tile that is, and where its K ends. Past that, the stages hold zeros.|
/// |`seed(sums)`, if the epilogue has a `Seed`|Gives the sums another start|
/// |`step(stage, first, meanwhile)`|Multiplies one stage. It calls `meanwhile(part, parts)` for each `part` below some constant `parts`, spread over its work.|
/// |`static constexpr int kStagesInFlight`|Is the number of stages, 0 or 1, that are still being read when `step` returns|
/// |`finish()`|Returns the `Sums`, in the order of the blueprint's `accumulators`|
/// |Optionally `static join(a, b)` and `static none()`|Join the sums of two parts of K, and give the sum of no terms. The defaults are addition and 0.|
///
/// [15_min_plus.cu](@ref 15_min_plus.cu) has one.
template <class T>
concept WarpMma = detail::is_mma<T, false>();

/// A thread's share of a tile's sums.
template <class Traits>
using Sums = Array<ElementOf<Traits::kBlueprint.arithmetic.sum>, Traits::kBlueprint.accumulators.size()>;

namespace detail {

/// The operands of a kernel in the instruction's order.
template <class Traits>
struct Factors {
  static constexpr Operand kFirst = first_operand(Traits::kBlueprint.config.swap);
  static constexpr Operand kSecond = second_operand(Traits::kBlueprint.config.swap);
  static constexpr OperandTile kFirstTile = Traits::kBlueprint.tile(kFirst);
  static constexpr OperandTile kSecondTile = Traits::kBlueprint.tile(kSecond);
  static constexpr MatrixType kFirstType = Traits::kBlueprint.type(kFirst);
  static constexpr MatrixType kSecondType = Traits::kBlueprint.type(kSecond);
};

/// How the sums of two parts of K become one.
template <class Traits, class Mma>
struct Join {
  using Sum = ElementOf<Traits::kBlueprint.arithmetic.sum>;

  KUKRI_DEVICE static Sum none() {
    if constexpr (requires(Sum x) { Mma::join(x, x); })
      return Mma::none();
    else
      return {};
  }

  KUKRI_DEVICE static void add(Sum& sum, Sum term) {
    if constexpr (requires(Sum x) { Mma::join(x, x); }) {
      sum = Mma::join(sum, term);
    } else if constexpr (Complex<Sum>) {
      sum = {sum.x + term.x, sum.y + term.y};
    } else if constexpr (Traits::kBlueprint.arithmetic.saturating) {
      sum = clamp_to_s32(s64{sum} + term);
    } else {
      sum = multiply_add(Sum{1}, term, sum);
    }
  }

  /// An array or a vector of `none()`.
  template <class Values>
  KUKRI_DEVICE static Values nothing() {
    Values values;
    KUKRI_UNROLL
    for (Sum& value : values.values) value = none();
    return values;
  }
};

}  // namespace detail
}  // namespace kukri
