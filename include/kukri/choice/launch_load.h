/// @file
/// Counts the work and the traffic of a planned launch, for the cost model to put times to.
#pragma once

#include <kukri/config/tiling.h>
#include <kukri/core/math.h>
#include <kukri/device/device_info.h>
#include <kukri/device/launch_plan.h>

namespace kukri::detail {

/// The largest power of two, up to a cache line, that divides the distance between a view's lines.
inline int line_alignment(const AnyView& view) {
  return lowest_bit(static_cast<int>(view.ld * size_of(view.type.element) % 128) | 128);
}

inline double bytes_of(const AnyView& view) {
  const double matrices = view.batch_stride != 0 || view.indirect ? static_cast<double>(view.batch_count) : 1;
  return static_cast<double>(view.rows) * static_cast<double>(view.columns) * matrices * size_of(view.type.element);
}

/// An H100 SM's peak rate for a kernel's instruction, in multiply-adds a cycle.
inline double peak_rate(const Blueprint& blueprint) {
  const DataType type = blueprint.signature.a.element;
  const double rate =
      ask_mma(blueprint.config.instruction, [&](auto mma) { return mma.rate(type, blueprint.arithmetic); });
  return is_complex(type) ? rate / 4 : blueprint.sparse() ? 2 * rate : rate;
}

struct OperandLoad {
  double bytes = 0;    ///< That arrive in an SM in one step. Nothing is fetched for parts that overhang the matrix.
  double readers = 1;  ///< The blocks that need the same bytes.
};

/// What the epilogue's matrices move.
struct PortLoad {
  double bytes = 0;
  int element_bytes = 0;  ///< For one element of the output.
  int unaligned = 0;      ///< Ports that move element by element.
  bool reads = false;

  explicit PortLoad(const Call& call) {
    for (int port = 0; port < call.signature->port_count; ++port) {
      const PortType& type = call.signature->ports[port];
      if (!type.is_matrix() || !call.port(port).touched) continue;
      const double matrices = call.signature->divided() == Axis::M ? 1 : static_cast<double>(call.batch_count);
      bytes += 1.0 * call.extent(Axis::M) * call.extent(Axis::N) * matrices * size_of(type.matrix.element);
      reads = reads || type.kind == PortKind::PerElement;
      element_bytes += size_of(type.matrix.element);
      unaligned += type.deferred || is_aligned(call.port(port).view) ? 0 : 1;
    }
  }
};

/// For each element of the output.
inline int epilogue_instructions(const Call& call, const Blueprint& blueprint) {
  int total = call.functor_cost;
  for (int port = 0; port < call.signature->port_count; ++port) {
    if (const auto count = call.port(port).planner->instructions) total += count(blueprint, port);
  }
  return total;
}

/// What one block does for one pipeline stage. N counts all matrices of B.
struct StepLoad {
  double math_cycles = 0;
  double shared_cycles = 0;  ///< For which the MMA reads shared memory, at 128 bytes each.
  OperandLoad a;
  OperandLoad b;
  double outputs = 0;  ///< Of a tile, as far as it lies in the problem.

  StepLoad(const Blueprint& blueprint, ProblemShape problem) {
    if (blueprint.direct()) return;
    const int sums = blueprint.signature.sums();
    problem.n = static_cast<int>(smaller(s64{problem.n} * sums, kMaxExtent));
    const Config& config = blueprint.config;
    const FragmentLayout& fragment = blueprint.accumulators;
    const int element_bytes = size_of(blueprint.signature.a.element);
    const double depth_bytes = 1.0 * config.tile.k * element_bytes;
    const double strip_reads = config.instruction == Instruction::Wgmma ? fragment.atoms.m / 4.0 : 1;
    // Below 1 for an operand that is encoded, which is the instruction's first.
    const double a_share = blueprint.a.layout.bytes() / (config.tile.m * depth_bytes);
    const double b_share = blueprint.b.layout.bytes() / (config.tile.n * depth_bytes);
    const double lines =
        fragment.atoms.m * fragment.atom_rows() * a_share * b_share + fragment.strip_columns() * strip_reads;
    const double conflicts = config.instruction == Instruction::Fma ? 2 : 1;
    a = {smaller(config.tile.m, problem.m) * depth_bytes * a_share, ceil(1.0 * problem.n / config.tile.n)};
    b = {smaller(config.tile.n, problem.n) * depth_bytes * b_share, ceil(1.0 * problem.m / config.tile.m)};
    // Factors from lines along K meet in the same register banks, which holds up about one FMA in eight.
    const int stalls = config.instruction == Instruction::Fma ? int{blueprint.a.k_major} + int{blueprint.b.k_major} : 0;
    math_cycles = (1 + stalls / 8.0) * config.tile.m * config.tile.n * config.tile.k / peak_rate(blueprint);
    shared_cycles = conflicts * blueprint.team_warps * lines * depth_bytes / 128;
    outputs = 1.0 * smaller(config.tile.m, problem.m) * smaller(config.tile.n, problem.n) / sums;
  }

  const OperandLoad& of(Operand operand) const { return operand == Operand::A ? a : b; }
};

/// What one block asks for of an operand in an average step, as lines of the tile's panels.
struct FetchLoad {
  double cache_lines;  ///< A line that does not start on one reaches into a second.
  double zero_lines;   ///< That lie outside the matrix.

  FetchLoad(const Blueprint& blueprint, const LaunchPlan& plan, Operand operand, double items) {
    const OperandTile& tile = blueprint.tile(operand);
    const Schedule& s = plan.schedule;
    const int extent = operand == Operand::A ? s.problem.m : s.problem.n;
    const int covered = operand == Operand::A ? s.tile.m : s.tile.n;
    const int own = tile.layout.lines / tile.sharers;
    const double lines = tile.layout.panels() * (tile.trimmed ? smaller(own, extent) : own);
    const double outside =
        tile.trimmed ? 0 : overhang(tile, extent, covered) / smaller(ceil(1.0 * extent / covered), items);
    const double past_k = 1 - s.problem.k / (1.0 * s.k_steps * s.tile.k);
    const bool straddles = line_alignment(plan.of(operand).view) < smaller(128, tile.layout.panel_bytes);
    cache_lines = lines * (1 - outside) * (straddles ? 2 : 1);
    zero_lines = blueprint.specialized() ? lines * (outside + past_k) : 0;
  }

 private:
  /// The share of zeros in what a block fetches of the last tile, which covers so many rows or columns.
  static double overhang(const OperandTile& tile, int extent, int covered) {
    const int inside = (extent - 1) % covered + 1;
    const int box = avoids_zeros(tile) ? larger(1, covered * tile.box_extent() / tile.extent()) : covered;
    if (inside < box) return 1 - 1.0 * inside / box;
    return 1.0 * (round_up(inside, box) - inside) / (tile.k_major ? box : covered);
  }
};

/// How a launch's work falls on the SMs. Figures are for the busiest one, unless they are named totals.
struct LaunchLoad {
  double items;
  double steps;
  double together;  ///< The blocks that it holds at once.
  double total_steps;
  double sms;  ///< That get a block at all.

  LaunchLoad(const Blueprint& blueprint, const LaunchPlan& plan, const DeviceInfo& device) {
    const Config& config = blueprint.config;
    const Schedule& s = plan.schedule;
    const int blocks = plan.resident * blueprint.cluster_size;
    const double launched = 1.0 * s.items() * blueprint.cluster_size;
    sms = blocks > device.sm_count ? ceil(1.0 * blocks / config.blocks_per_sm) : blocks;
    const double most_together = ceil(blocks / sms);
    // Blocks that start beside a pass go where it has left room, so some SMs get two while others have none.
    if ((plan.combines() || plan.repacks()) && blueprint.specialized() && most_together > 1 && launched <= sms)
      sms /= 2;
    const auto [units, unit_steps] = plan.expected;
    const double slices = s.shares > 0 ? 1.0 * s.shares / s.shared_units : 1;
    const double shared = smaller<double>(s.shared_units, units);
    const double shares = ceil(shared * slices * blueprint.cluster_size / sms - 1e-9);
    const double wholes = ceil((units - shared) * blueprint.cluster_size / sms);
    items = shares + wholes;
    steps = shares * ceil(unit_steps / slices / config.cluster.k) + wholes * ceil(unit_steps / config.cluster.k);
    together = smaller(items, most_together);
    total_steps = units * config.cluster.m * config.cluster.n * unit_steps;
    sms = smaller(sms, launched);
  }
};

}  // namespace kukri::detail
