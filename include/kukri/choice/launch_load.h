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

/// The same for a port, but 1 if it moves element by element, and a cache line if it has no lines.
inline int port_alignment(const Call& call, int port) {
  if (!call.signature->ports[port].is_matrix() || !call.port(port).touched) return 128;
  return is_aligned(call.port(port).view) ? line_alignment(call.port(port).view) : 1;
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
  return is_complex(type) ? rate / 4 : rate;
}

struct OperandLoad {
  double bytes = 0;    ///< That arrive in an SM in one step. Nothing is fetched for parts that overhang the matrix.
  double readers = 1;  ///< The blocks that need the same bytes.
};

/// What the epilogue's matrices move.
struct PortLoad {
  double bytes = 0;
  double partly_written_bytes = 0;  ///< In lines that do not start on a sector.
  int element_bytes = 0;            ///< For one element of the output.
  int unaligned = 0;                ///< Ports that move element by element.
  int staged_inputs = 0;

  explicit PortLoad(const Call& call) {
    for (int port = 0; port < call.signature->port_count; ++port) {
      const PortType& type = call.signature->ports[port];
      if (!type.is_matrix() || !call.port(port).touched) continue;
      const int alignment = port_alignment(call, port);
      const double matrices = call.signature->divided() == Axis::M ? 1 : static_cast<double>(call.batch_count);
      const double own = 1.0 * call.extent(Axis::M) * call.extent(Axis::N) * matrices * size_of(type.matrix.element);
      bytes += own;
      partly_written_bytes += type.is_output() && alignment < 32 ? own : 0;
      element_bytes += size_of(type.matrix.element);
      unaligned += alignment == 1 ? 1 : 0;
      staged_inputs += type.is_output() ? 0 : 1;
    }
  }
};

/// What one block does for one pipeline stage. N counts all matrices of B.
struct StepLoad {
  double math_cycles;
  double shared_cycles;  ///< For which the MMA reads shared memory, at 128 bytes each.
  OperandLoad a;
  OperandLoad b;
  double l2_bytes;  ///< That it asks L2 for, which multicast makes fewer.

  StepLoad(const Blueprint& blueprint, const ProblemShape& problem) {
    const Config& config = blueprint.config;
    const FragmentLayout& fragment = blueprint.accumulators;
    const int element_bytes = size_of(blueprint.signature.a.element);
    const double depth_bytes = 1.0 * config.tile.k * element_bytes;
    const double strip_reads = config.instruction == Instruction::Wgmma ? fragment.atoms.m / 4.0 : 1;
    const double b_share = blueprint.b.layout.bytes() / (config.tile.n * depth_bytes);  // Below 1 if B is encoded.
    const double lines = fragment.atoms.m * fragment.atom_rows() * b_share + fragment.strip_columns() * strip_reads;
    const double conflicts = config.instruction == Instruction::Fma || element_bytes > 4 ? 2 : 1;
    a = {smaller(config.tile.m, problem.m) * depth_bytes, ceil(1.0 * problem.n / config.tile.n)};
    b = {smaller(config.tile.n, problem.n) * depth_bytes * b_share, ceil(1.0 * problem.m / config.tile.m)};
    math_cycles = 1.0 * config.tile.m * config.tile.n * config.tile.k / peak_rate(blueprint);
    shared_cycles = conflicts * blueprint.team_warps * lines * depth_bytes / 128;
    l2_bytes = a.bytes / config.cluster.n + b.bytes / config.cluster.m;
  }

  const OperandLoad& of(Operand operand) const { return operand == Operand::A ? a : b; }
};

/// How a launch's work falls on the SMs. Figures are for the busiest one, unless they are named totals.
struct LaunchLoad {
  double items;
  double steps;
  double together;  ///< The blocks that it holds at once.
  double slices;    ///< Of each shared unit.
  double total_units;
  double total_steps;
  double parallelism;  ///< The share of the GPU's SMs that are at work, on average.
  double occupied;     ///< The share of them that get a block at all.

  LaunchLoad(const Blueprint& blueprint, const LaunchPlan& plan, const DeviceInfo& device) {
    const Config& config = blueprint.config;
    const Schedule& s = plan.schedule;
    const int blocks = plan.resident * blueprint.cluster_size;
    const double sms = blocks > device.sm_count ? ceil(1.0 * blocks / config.blocks_per_sm) : blocks;
    total_units = plan.expected.units;
    const double unit_steps = plan.expected.steps;
    slices = s.shares > 0 ? 1.0 * s.shares / s.shared_units : 1;
    const double shared = smaller<double>(s.shared_units, total_units);
    const double shares = ceil(shared * slices * blueprint.cluster_size / sms - 1e-9);
    const double wholes = ceil((total_units - shared) * blueprint.cluster_size / sms);
    items = shares + wholes;
    steps = shares * ceil(unit_steps / slices / config.cluster.k) + wholes * ceil(unit_steps / config.cluster.k);
    together = smaller(items, ceil(blocks / sms));
    total_steps = total_units * config.cluster.m * config.cluster.n * unit_steps;
    parallelism = smaller(1.0, total_steps / (steps * device.sm_count));
    occupied = smaller(sms, 1.0 * s.items() * blueprint.cluster_size) / device.sm_count;
  }
};

}  // namespace kukri::detail
