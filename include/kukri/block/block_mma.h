/// @file
/// One product of tiles, by all threads of a block.
#pragma once

#include <kukri/kernel/components.h>

namespace kukri {
namespace detail {

constexpr Config block_config(Config config) {
  set_default(config.swap, Toggle::Off);
  set_default(config.transpose, Transpose::None);
  set_default(config.stages, 2);
  return config;
}

/// Each tile has an address of its own, and every thread of the block multiplies.
constexpr Blueprint block_blueprint(Blueprint blueprint) {
  blueprint.a.stage_offset = blueprint.b.stage_offset = 0;
  blueprint.a.trimmed = blueprint.b.trimmed = false;
  blueprint.threads = blueprint.copy_threads = 32 * blueprint.team_warps;
  return blueprint;
}

}  // namespace detail

/// Multiplies a tile of A by a tile of B, with the `WarpMma` that a `Gemm` with this Config has. Every thread of a
/// block of `kThreads` makes one and calls each member. A `TileStream` brings the tiles.
///
/// The sums come as `Rows`. Those of one product, once rounded by `as_a()`, are the A of another whose `tile.k` is the
/// first's `tile.n`. Both then have all their warps along M.
///
/// @tparam A, B     `MatrixView` types.
/// @tparam kConfig  Sets `tile`, and may set `warps`, `instruction` and `math`.
///
/// [21_attention.cu](@ref 21_attention.cu) chains two.
template <class A, class B, Config kConfig>
class BlockMma {
  using Base = KernelTraits<A, B, MatrixView<f32, RowMajor>, detail::block_config(kConfig)>;

 public:
  /// @private
  struct Traits : Base {
    static constexpr Blueprint kBlueprint = detail::block_blueprint(Base::kBlueprint);
  };

 private:
  using Mma = typename Components<Traits>::Mma;
  using Element = ElementOf<A::kType.element>;
  using Sum = ElementOf<Traits::kBlueprint.arithmetic.sum>;
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.accumulators;
  static constexpr Config kComplete = Traits::kBlueprint.config;
  static constexpr bool kByWgmma = kComplete.instruction == Instruction::Wgmma;
  using Share = detail::RowShare<kFragment.lanes.n, kFragment.values.n, kFragment.atoms.n * kFragment.values.n, true>;

  static_assert(detail::kSame<typename Base::KindA, MatrixView<const Element, A::kType.layout>> &&
                    Traits::kBlueprint.signature.b_needs == OperandNeeds() && !B::kType.conjugate,
                "kukri: a BlockMma takes plain matrices");
  static_assert(kComplete.instruction != Instruction::Fma && !(kByWgmma && Traits::kBlueprint.arithmetic.promoted),
                "kukri: a BlockMma needs tensor cores; for fp8 take Math::FastAccumulation or Instruction::MmaSync");
  static_assert(kComplete.swap == Toggle::Off && kComplete.transpose == Transpose::None && kComplete.teams == 1 &&
                    kComplete.width_step == 0 && Traits::kBlueprint.cluster_size == 1 &&
                    kComplete.copy != Copy::Registers,
                "kukri: the Config of a BlockMma sets only tile, warps, instruction and math");

 public:
  static constexpr TileShape kTile = kComplete.tile;           ///< With any unset extent derived.
  static constexpr int kThreads = Traits::kBlueprint.threads;  ///< Of the block.

  /// Whether the architecture being compiled for has the instructions. Only device code may depend on it.
  static constexpr bool kAvailable = Components<Traits>::Mainloop::kAvailable;

  /// The rows of the tile that a thread has a share in.
  static constexpr int kRows = kFragment.atoms.m * kFragment.values.m;

  /// A thread's sums. Each `RowBlock` spans the columns of its warp.
  using Rows = Array<RowBlock<Sum, Share>, kRows>;

  /// A tile of A in registers.
  struct Registers {
    Array<Array<u32, 4>, kFragment.atoms.m * kTile.k / 16> fragments;  ///< @private
  };

  KUKRI_DEVICE BlockMma()
      : member_{.warp = static_cast<int>(arch::shuffle(arch::thread_index() / 32, 0)),
                .lane = arch::thread_index() & 31},
        mma_(member_) {}

  /// Where in the tile the thread's row number `i` is, and the first column of its warp.
  KUKRI_DEVICE Coord origin(int i) const {
    constexpr FragmentLayout fragment = kFragment;
    const int value = fragment.value_index(i, 0);
    return {fragment.coord(32 * member_.warp + member_.lane, value).m, fragment.coord(32 * member_.warp, value).n};
  }

  /// Sums of no terms.
  KUKRI_DEVICE Rows zeros() const { return rows_of({}); }

  /// Rounds another product's `Rows` to an A of this one, which is f16 or bf16.
  template <class T, class Other, int kCount>
  KUKRI_DEVICE static Registers as_a(const Array<RowBlock<T, Other>, kCount>& rows) {
    static_assert(size_of(A::kType.element) == 2, "kukri: only an A of f16 or bf16 comes from registers");
    static_assert(kCount == kRows && Other::kCount * Other::kLanes == kTile.k && kFragment.warps.n == 1,
                  "kukri: sums become an A if both products have the same tile.m and warps, all along M, and the "
                  "first's tile.n is the second's tile.k");
    Registers a;
    KUKRI_UNROLL
    for (int i = 0; i < 4 * kFragment.atoms.m * kSlices; ++i) {
      const auto& row = rows[i / 4 / kSlices * 2 + i % 2].values;
      a.fragments[i / 4][i % 4] =
          detail::reinterpret_bits<u32>(detail::convert_run<Element, 2>(&row[i / 2 % (2 * kSlices) * 2]));
    }
    return a;
  }

  /// Starts the product of two tiles. `a` is an address in shared memory, or `Registers`. Both must stay as they are
  /// until `finish()`.
  template <class First>
  KUKRI_DEVICE void start(const First& a, SharedAddress b) {
    if constexpr (!kByWgmma) mma_.seed({});
    mma_.add(first(a), b, false);
  }

  /// The same, added to `sums`.
  template <class First>
  KUKRI_DEVICE void start(const First& a, SharedAddress b, const Rows& sums) {
    constexpr FragmentLayout fragment = kFragment;
    Sums<Traits> values;
    KUKRI_UNROLL
    for (int i = 0; i < kRows * Share::kCount; ++i)
      values[fragment.value_index(i / Share::kCount, i % Share::kCount)] =
          sums[i / Share::kCount].values[i % Share::kCount];
    mma_.seed(values);
    mma_.add(first(a), b, true);
  }

  /// Waits for the product. `kLater` products, of any `BlockMma`, have been started since and may still run.
  template <int kLater = 0>
  KUKRI_DEVICE Rows finish() {
    return rows_of(mma_.template collect<kLater>());
  }

  /// Writes a tile whose first element is at `corner`, as far as it lies inside `d`.
  template <class T, Layout kLayout, class Value>
  KUKRI_DEVICE void store(const Array<RowBlock<Value, Share>, kRows>& rows, const MatrixView<T, kLayout>& d,
                          const ElementIndex& corner) const {
    T* const matrix =
        d.indirect ? reinterpret_cast<T* const*>(d.data)[corner.batch] : d.data + corner.batch * d.batch_stride;
    KUKRI_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const Coord at{corner.row + origin(i).m, corner.column + origin(i).n + static_cast<int>(rows[i].share.first())};
      if (at.m < d.rows)
        store_row(rows[i], matrix + AnyView(d).offset(at.m, at.n), kLayout == RowMajor ? 1 : d.ld, d.columns - at.n);
    }
  }

 private:
  static constexpr int kSlices = kTile.k / 16;

  KUKRI_DEVICE static SharedAddress first(SharedAddress tile) { return tile; }
  KUKRI_DEVICE static auto first(const Registers& a) {
    return [&a](int strip, int k) { return a.fragments[strip * kSlices + k / 16]; };
  }

  KUKRI_DEVICE Rows rows_of(const Sums<Traits>& sums) const {
    constexpr FragmentLayout fragment = kFragment;
    Rows rows;
    KUKRI_UNROLL
    for (int i = 0; i < kRows; ++i) {
      rows[i].share = {member_.lane, fragment.strip_columns()};
      KUKRI_UNROLL
      for (int j = 0; j < Share::kCount; ++j) rows[i].values[j] = sums[fragment.value_index(i, j)];
    }
    return rows;
  }

  /// A lane's columns come in pairs.
  template <class T, class Value>
  KUKRI_DEVICE static void store_row(const RowBlock<Value, Share>& row, T* first, s64 stride, s64 columns) {
    const bool in_pairs =
        sizeof(T) <= 8 && stride == 1 && reinterpret_cast<u64>(first) % (2 * sizeof(T)) == 0 && columns % 2 == 0;
    KUKRI_UNROLL
    for (int j = 0; j < Share::kCount; j += 2) {
      const int column = Share::column(j);
      const auto pair = detail::convert_run<T, 2>(&row.values[j]);
      if (in_pairs) {
        if (column < columns) arch::store_global(first + column, pair);
      } else {
        if (column < columns) arch::store_global(first + column * stride, pair[0]);
        if (column + 1 < columns) arch::store_global(first + (column + 1) * stride, pair[1]);
      }
    }
  }

  TeamMember member_;
  Mma mma_;
};

}  // namespace kukri
