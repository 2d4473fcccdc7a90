/// @file
/// fp8 operands with a scale for each block.
#pragma once

#include <kukri/operand/operand.h>

#ifdef KUKRI_HOST_SIDE
#include <kukri/device/call.h>
#endif

namespace kukri {
namespace detail {

/// The scales of one matrix in a stage: an f32 for each `run` rows of A or columns of B.
struct ScaleTile {
  int run = 1;  ///< What a warp is sure to have side by side with one scale.
  int count = 0;
  int per_thread = 0;  ///< That it needs for each step.
};

/// Its aspect's setting is the rows of A or columns of B that share a scale, or 0 for the usual number.
struct BlockScaling {
  static constexpr int kDepth = 128;  ///< The elements along K that share one.

  KUKRI_RULE(
      "block scales go on both operands, which are fp8, in blocks of 1 or 128; they need the default Math, tensor "
      "cores and a tile.k that divides 128");

  static constexpr int block(int setting, Operand operand) {
    return setting != 0 ? setting : operand == Operand::A ? 1 : 128;
  }

  static constexpr bool allows(const Aspect& self, const Config& config, const Signature& signature, Operand operand) {
    int alike = 0;
    for (const Aspect& other : signature.needs(operand == Operand::A ? Operand::B : Operand::A))
      alike += other.id == self.id;
    const int size = block(self.setting, operand);
    return alike == 1 && (size == 1 || size == 128) && is_fp8(signature.a.element) && config.math == Math::Default &&
           config.instruction != Instruction::Fma && kDepth % larger(1, config.tile.k) == 0;
  }

  static constexpr ScaleTile tile(int setting, const Blueprint& blueprint, Operand operand) {
    const FragmentLayout& outputs = blueprint.epilogue.fragment;
    const bool is_a = operand == Operand::A;
    const bool is_first = is_a != outputs.transposed;
    const int size = is_a && blueprint.signature.divided() == Axis::M ? 1 : block(setting, operand);
    const int run =
        lowest_bit(size | (is_first ? outputs.atom_rows() : outputs.strip_columns() | blueprint.config.width_step));
    const int of_rows = outputs.atoms.m * (run > 1 ? 1 : outputs.values.m);
    const int of_columns = run > 1 ? outputs.strip_columns() / run : outputs.atoms.n * outputs.values.n;
    const TileShape extent = blueprint.output_config().tile;
    return {run, (is_a ? extent.m : extent.n) / run, is_first ? of_rows : of_columns};
  }

  static constexpr StepNeeds needs(const Aspect& self, const Blueprint& blueprint, Operand operand) {
    const ScaleTile each = tile(self.setting, blueprint, operand);
    const int matrices = blueprint.tile(operand).matrices;
    return {4 * each.count * matrices, each.per_thread * matrices, each.per_thread * matrices};
  }

  static constexpr OperandNeeds around(OperandNeeds inner, int block) {
    inner.tensors = 2;
    inner.whole_steps = true;
    inner.shares_extras =
        int{BlockScaling::block(block, Operand::A) > 1} + 2 * int{BlockScaling::block(block, Operand::B) > 1};
    inner.producer_registers = larger(inner.producer_registers, 40);
    return inner.with<BlockScaling>(block);
  }
};

}  // namespace detail

/// An fp8 operand with an f32 scale for each block of it. Both operands are scaled, or neither.
///
/// A block is 128 elements along K, and `kBlock` rows of A or columns of B: 1 or 128, and by default 1 for A and 128
/// for B. `scales` is the operand with each block shrunk to one element, in either layout. Problems that divide K do
/// not move the blocks, so two that meet within one share its scales.
///
/// @code
/// gemm(Scaled{a, a_scales}, Scaled{b, b_scales}, d);   // M x ceil(K / 128), and ceil(K / 128) x ceil(N / 128)
/// @endcode
template <class View, int kBlock = 0>
struct Scaled {
  static_assert(detail::needs_of<View>().matrices == 1 && detail::needs_of<View>().tensors == 1,
                "kukri: Scaled takes one matrix that has no scales yet; of two, wrap each");
  /// @cond
  using Inner = View;
  using Rules = detail::BlockScaling;
  using Kind = Scaled<detail::KindOf<View>, kBlock>;
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandNeeds kNeeds = Rules::around(detail::needs_of<View>(), kBlock);
  /// @endcond
  View view;
  AnyView scales;
};
template <class View, class Scales>
Scaled(View, Scales) -> Scaled<View>;

/// A `Scaled` whose blocks span `kBlock` rows of A or columns of B.
template <int kBlock, class View>
constexpr Scaled<View, kBlock> scaled_in_blocks(const View& view, const AnyView& scales) {
  return {view, scales};
}

#ifdef KUKRI_HOST_SIDE
namespace detail {

inline Status check_scales(const Call& /*call*/, const Tensor& scales, const char* name) {
  const DataType type = scales.view.type.element;
  if (type == DataType::F32) return {};
  return {StatusCode::InvalidArgument, "%s holds %s; it must hold f32", name, name_of(type)};
}

/// The slot's value is the bytes from one scale to the next across K, and along it.
KUKRI_HIDDEN inline void describe_scales(const AnyView& view, int setting, Place place, Call& call) {
  static constexpr TensorPlanner kPlanner{.check = check_scales};
  const bool is_a = place.operand() == Operand::A;
  const int block = BlockScaling::block(setting, place.operand());
  const u64 down = view.offset(1, 0) * sizeof(f32);
  const u64 across = view.offset(0, 1) * sizeof(f32);
  Tensor& scales = call.add_operand(place, view, kPlanner, 1);
  scales.prefix = "the scale matrix of ";
  scales.block = is_a ? GridShape{block, BlockScaling::kDepth} : GridShape{BlockScaling::kDepth, block};
  scales.value = {is_a ? down : across, is_a ? across : down};
}

template <class View, int kBlock>
void describe(const Scaled<View, kBlock>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  describe_scales(operand.scales, kBlock, place, call);
}

}  // namespace detail
#endif

}  // namespace kukri
