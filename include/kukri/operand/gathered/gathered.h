/// @file
/// Operands whose rows or columns a list picks from a matrix.
#pragma once

#include <kukri/core/index_list.h>
#include <kukri/operand/operand.h>

#ifdef KUKRI_HOST_SIDE
#include <kukri/device/check_call.h>
#include <kukri/operand/matrix_plan.h>
#endif

namespace kukri {
namespace detail {

/// If it picks along K, a stage tells in a bit for each k which are skipped.
struct Gathering {
  KUKRI_RULE(
      "gathering takes one matrix of elements, and goes inside a wrapper with scales unless each row or column that it "
      "picks has its own; along K it does not suit split f32");

  /// The aspect's setting has a bit for each `Operand` that the view cannot be gathered as.
  static constexpr bool allows(const Aspect& self, const Config& config, const Signature& signature, Operand operand) {
    const OperandNeeds& needs = signature.needs(operand);
    return (self.setting >> static_cast<int>(operand) & 1) == 0 && needs.matrices == 1 && !needs.encoded() &&
           (needs.picked == Picked::Extent || config.math != Math::SplitF32);
  }

  static constexpr StepNeeds needs(const Aspect& /*self*/, const Blueprint& blueprint, Operand operand) {
    return {blueprint.signature.needs(operand).picked == Picked::Depth ? 4 * ceil_div(blueprint.config.tile.k, 32) : 0};
  }

  static constexpr OperandNeeds around(OperandNeeds inner, bool along_k) {
    const bool suits = inner.filler == Filler::Library && (!along_k || inner.tensors == 1);
    inner.filler = Filler::LibraryThreads;
    inner.picked = along_k ? Picked::Depth : Picked::Extent;
    inner.producer_registers = larger(inner.producer_registers, 72);
    return inner.with<Gathering>(suits ? inner.shares_extras : 3);
  }
};

}  // namespace detail

/// An A whose row i is row `indices[i]` of `view`, or a B whose columns are picked so. An index that lies outside the
/// view, such as -1, gives zeros. The list serves the whole batch.
///
/// @code
/// gemm(Gathered{x, IndexList{tokens, m}}, w, h);
/// @endcode
template <class View>
struct Gathered {
  static_assert(detail::needs_of<View>().filler == Filler::Library,
                "kukri: only a matrix in memory can be gathered, once, and before it is transformed");
  /// @cond
  using Inner = View;
  using Rules = detail::Gathering;
  using Kind = Gathered<detail::KindOf<View>>;
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandNeeds kNeeds = Rules::around(detail::needs_of<View>(), false);
  /// @endcond
  View view;
  IndexList indices;
};
template <class View>
Gathered(View, IndexList) -> Gathered<View>;

/// An A whose column k is column `indices[k]` of `view`, or a B whose rows are picked so, as in a weight gradient. With
/// an index that lies outside the view, such as -1, term k is left out, whatever the other operand holds there.
/// Only an encoded B is multiplied by zeros instead.
template <class View>
struct GatheredAlongK {
  static_assert(detail::needs_of<View>().filler == Filler::Library,
                "kukri: only a matrix in memory can be gathered, once, and before it is transformed");
  /// @cond
  using Inner = View;
  using Rules = detail::Gathering;
  using Kind = GatheredAlongK<detail::KindOf<View>>;
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandNeeds kNeeds = Rules::around(detail::needs_of<View>(), true);
  /// @endcond
  View view;
  IndexList indices;
};
template <class View>
GatheredAlongK(View, IndexList) -> GatheredAlongK<View>;

#ifdef KUKRI_HOST_SIDE
namespace detail {

inline Status check_gathered(const Call& call, const Tensor& matrix, const char* name) {
  const auto index = static_cast<int>(&matrix - call.tensors);
  KUKRI_TRY(check_extents(name, call.stored(index)));
  const Tensor& extras = call.tensors[kMaxMatrices + index];
  if (extras.picked_among >= 0 && extras.picked_among != matrix.picked_among) {
    return {StatusCode::InvalidArgument, "%s is gathered from %lld lines, but its scales from %lld", name,
            matrix.picked_among, extras.picked_among};
  }
  return check_indices(call, reinterpret_bits<IndexList>(matrix.value), name);
}

/// Gives the operand's tensors the list's extent. Its pieces would not know where they lie in that.
KUKRI_HIDDEN inline void describe_picks(const IndexList& list, bool along_k, Place place, Call& call) {
  static constexpr TensorPlanner kPlanner{.check = check_gathered, .bind = bind_matrix};
  for (int index = place.index; index < Call::kFirstPort; index += kMaxMatrices) {
    Tensor& tensor = call.tensors[index];
    if (tensor.planner == nullptr) continue;
    s64& extent = (place.operand() == Operand::A) != along_k ? tensor.view.rows : tensor.view.columns;
    tensor.picked_among = extent;
    extent = list.count;
  }
  call.tensors[place.index].planner = &kPlanner;
  call.tensors[place.index].value = reinterpret_bits<Array<u64, 2>>(list);
  call.has_known_parts = false;
}

template <class View>
void describe(const Gathered<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  describe_picks(operand.indices, false, place, call);
}

template <class View>
void describe(const GatheredAlongK<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  describe_picks(operand.indices, true, place, call);
}

}  // namespace detail
#endif

}  // namespace kukri
