/// @file
/// What follows from a Config and a Signature: threads, registers, layouts and the map of shared memory. Kernels read
/// it at compile time and the launch planner at run time, so the two cannot disagree.
#pragma once

#include <kukri/core/arithmetic.h>
#include <kukri/core/fragment_layout.h>
#include <kukri/core/signature.h>
#include <kukri/core/tile_layout.h>

namespace kukri {
namespace detail {

inline constexpr int kWarpgroupWarps = 4;

// A block's set-up is spread over its first warps, which do their parts at once.
inline constexpr int kEdgeMapThread = 0;
inline constexpr int kBarrierThread = 32;
inline constexpr int kOperandMapThread = 64;
inline constexpr int kOutputMapThread = 96;

/// The shared buffer through which one warp moves a chunk of one epilogue port.
struct StagingBuffer {
  TileLayout layout{};
  bool along_strip = true;  ///< Whether lines run along the accumulators' strips, not across them.
  int offset = 0;           ///< From the start of the warp's set of buffers.
};

/// The epilogue walks each strip of accumulators in *chunks* of a few atoms.
struct EpilogueLayout {
  FragmentLayout fragment{};  ///< Of the outputs, which is that of the sums from B's first matrix.
  int sum_distance = 0;       ///< From a thread's sum for one matrix of B to its sum for the next.
  int cell_atoms = 0;         ///< Reductions leave a partial result for each *cell* of this many atoms.
  int chunk_atoms = 0;
  int chunks = 0;        ///< Per warp and tile.
  int set_bytes = 0;     ///< One buffer for each port that has one.
  int sets = 0;          ///< Per warp: the number of chunks in flight.
  int held = 0;          ///< The last chunks, whose results wait in registers until the next tile is under way.
  int early_input = -1;  ///< The port, if any, whose elements for those chunks wait there before.
  StagingBuffer buffers[kMaxPorts]{};
};

/// How the threads of a direct kernel's block share its work. A thread's number has a digit for each dimension.
struct Spread {
  struct Digit {
    int count = 1;
    int stride = 1;
  };
  GridShape each{1, 1};  ///< The outputs of a thread. They lie as far apart as there are threads along M or N.
  Digit m{};
  Digit n{};
  Digit k{};
  Digit batch{};
  int k_bits = 0;  ///< The threads along K are a power of two.
};

/// What a launch settles about an elastic kernel. Any other has it fixed.
struct Fit {
  int width = 0;  ///< Of the tile, along the instruction's columns.
  TileShape cluster{1, 1, 1};
  int stages = 0;
  int stage_bytes = 0;
  int tile_bytes = 0;    ///< Of A's and B's tiles in a stage.
  int box_lines[2]{};    ///< By `Operand`.
  int inbox_offset = 0;  ///< Where the layers of a cluster send their sums.
  int borrows = 0;       ///< See `Blueprint::borrows()`.
  int last_boxes[2]{};   ///< The first line of each operand's last box, which spares the producer its registers.
  Spread spread{};

  KUKRI_HOST_DEVICE constexpr int cluster_size() const { return cluster.m * cluster.n * cluster.k; }

  /// The place of a block in its cluster, along M and N.
  KUKRI_HOST_DEVICE constexpr Coord block(u32 rank) const {
    return {static_cast<int>(rank % cluster.m), static_cast<int>(rank / cluster.m % cluster.n)};
  }

  /// The same along K.
  KUKRI_HOST_DEVICE constexpr int layer(u32 rank) const {
    return cluster.k > 1 ? static_cast<int>(rank / cluster.m / cluster.n) : 0;
  }
};

/// The most stages of an elastic kernel, each of which has two barriers.
inline constexpr int kMostElasticStages = 12;

}  // namespace detail

/// All that is fixed about a kernel. `make_blueprint()` derives it, and parts find it as `Traits::kBlueprint`.
struct Blueprint {
  Config config{};  ///< Complete.
  Signature signature{};
  OperandTile a{};                ///< A's tile in a stage.
  OperandTile b{};                ///< B's.
  FragmentLayout accumulators{};  ///< Which thread of a team holds which sum.
  int threads = 0;                ///< Of a block.
  int copy_threads = 0;           ///< Of them, those that run a `BlockTileIterator`.
  int team_warps = 0;
  int cluster_size = 1;
  int shared_bytes = 0;

  /// @cond
  detail::Arithmetic arithmetic{};
  detail::EpilogueLayout epilogue{};
  detail::StepNeeds needs{};      // Of both operands together.
  bool decodes = false;           // Whether the instruction's first operand is encoded.
  bool feeds_registers = false;   // Whether `wgmma` takes its first operand from registers.
  bool multiplies_ahead = false;  // Whether a step's instructions still run when the next begins.
  bool lean_producer = false;     // Whether it has the fewest registers that a warp can, and none for a refinement.
  int sections = 1;               // The instructions that lie side by side in a strip.
  int launch_registers = 0;
  int producer_registers = 0;  // 0 if the warps keep the registers that they were launched with.
  int consumer_registers = 0;
  int sum_registers = 0;       // What a consumer needs for its sums and its operands' needs.
  int spare_registers = -1;    // What it can spare to shorten the pause between two of its tiles, unless negative.
  int warp_partial_bytes = 0;  // One warp's sums, as they travel to another block.

  // Shared memory, in this order. In the multistage mainloop, the epilogue's buffers take the stages' place.
  int extras_offsets[2]{};  // Within a stage, by `Operand`.
  int stage_bytes = 0;
  int epilogue_offset = 0;
  int partials_offset = 0;
  int barrier_offset = 0;  // The pipeline's.
  int partial_barrier_offset = 0;

  detail::Spread spread{};

  KUKRI_HOST_DEVICE constexpr bool sparse() const {
    return signature.a_needs.encoding.sparse || signature.b_needs.encoding.sparse;
  }
  KUKRI_HOST_DEVICE constexpr bool direct() const { return config.mainloop == Loop::Direct; }
  KUKRI_HOST_DEVICE constexpr bool elastic() const { return config.width_step > 0; }

  // Whether an operand's tile narrows at launch.
  KUKRI_HOST_DEVICE constexpr bool narrows(Operand operand) const {
    return elastic() && accumulators.transposed == (operand == Operand::A);
  }

  KUKRI_HOST_DEVICE constexpr int barrier_stages() const {
    return elastic() ? detail::larger(config.stages, detail::kMostElasticStages) : config.stages;
  }

  // A block that has only one item needs its inbox and the epilogue's buffers only after its last step, if it fetches
  // its inputs then. Until then, a launch's stages may borrow their memory.
  constexpr bool may_borrow() const { return elastic() && config.teams == 1 && config.partition != Partition::StreamK; }
  KUKRI_HOST_DEVICE constexpr bool borrows() const {
    return elastic() && config.stages * stage_bytes > detail::smaller(epilogue_offset, partials_offset);
  }

  KUKRI_HOST_DEVICE constexpr detail::Fit fit() const {
    return {accumulators.transposed ? config.tile.m : config.tile.n,
            config.cluster,
            config.stages,
            stage_bytes,
            a.layout.bytes() + b.layout.bytes(),
            {a.box_lines(), b.box_lines()},
            partials_offset,
            borrows(),
            {},
            spread};
  }

  // The Config with the tile of outputs, which is narrower if B has several matrices.
  constexpr Config output_config() const {
    Config narrowed = config;
    narrowed.tile.n /= signature.sums();
    return narrowed;
  }
  /// @endcond

  /// Whether the mainloop is the warp-specialised one.
  KUKRI_HOST_DEVICE constexpr bool specialized() const { return config.mainloop == Loop::WarpSpecialized; }

  /// The tile of A or B in a stage.
  KUKRI_HOST_DEVICE constexpr const OperandTile& tile(Operand operand) const { return operand == Operand::A ? a : b; }

  /// The type of A or B.
  KUKRI_HOST_DEVICE constexpr const MatrixType& type(Operand operand) const {
    return operand == Operand::A ? signature.a : signature.b;
  }

  /// The oldest compute capability that has the kernel's instructions. The warp-specialised mainloop needs exactly 90.
  constexpr int least_arch() const {
    if (specialized() || cluster_size > 1) return 90;
    return config.instruction == Instruction::MmaSync && is_fp8(signature.a.element) ? 89 : 80;
  }
};

namespace detail {

template <class Traits>
inline constexpr bool kMayBorrow = Traits::kBlueprint.may_borrow();

/// A launch's `Fit`, in a form that tells the compiler all that the kernel's Config does.
template <class Traits>
KUKRI_HOST_DEVICE Fit known_fit([[maybe_unused]] const Fit& given) {
  constexpr Fit kMost = Traits::kBlueprint.fit();
  if constexpr (!Traits::kBlueprint.elastic()) return kMost;
  Fit fit = given;
  fit.cluster = {kMost.cluster.m > 1 && given.cluster.m > 1 ? 2 : 1, kMost.cluster.n > 1 && given.cluster.n > 1 ? 2 : 1,
                 kMost.cluster.k > 1 ? given.cluster.k : 1};
  fit.borrows = kMayBorrow<Traits> && given.borrows;
  return fit;
}

/// The tile of A or B in a launch.
template <class Traits, Operand kOperand>
KUKRI_HOST_DEVICE OperandTile fitted_tile([[maybe_unused]] const Fit& fit) {
  constexpr OperandTile kMost = Traits::kBlueprint.tile(kOperand);
  OperandTile tile = kMost;
  if constexpr (Traits::kBlueprint.narrows(kOperand))
    (kMost.k_major ? tile.layout.lines : tile.layout.length) = fit.width;
  if constexpr (Traits::kBlueprint.elastic()) tile.sharers = kOperand == Operand::A ? fit.cluster.n : fit.cluster.m;
  return tile;
}

/// The columns of the instruction that a work item needs.
template <class Traits>
KUKRI_HOST_DEVICE int needed_width(const GridShape& extent) {
  constexpr bool kTransposed = Traits::kBlueprint.accumulators.transposed;
  return kTransposed ? extent.m : extent.n;
}

}  // namespace detail

}  // namespace kukri
