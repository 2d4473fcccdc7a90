/// @file
/// Estimates how long a planned launch takes, from waves, bytes and tile efficiency.
#pragma once

#include <kukri/core/math.h>
#include <kukri/device/device_info.h>
#include <kukri/device/launch_plan.h>

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant of the model. Times are in microseconds and rates per microsecond.
/// `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(launch, 1.7) \
  X(cluster_launch, 0.0468) \
  X(partition_start, 0.397) \
  X(co_residence, 0.208) \
  X(per_layer, 0.0143) \
  X(multicast_cycles, 5) \
  X(streaming_gain, 0.3) \
  X(overhang_cycles, 4.84) \
  X(store_contention, 0.425) \
  X(lone_wave_multicast, 0.01) \
  X(cycle, 0.00055) \
  X(busy_slowdown, 0.16) \
  X(step_cycles, 20) \
  X(lone_warpgroup_cycles, 12.1) \
  X(block_barrier_cycles, 170) \
  X(register_copy_cycles, 0.0833) \
  X(gather_cycles, 0.0298) \
  X(sm_bytes, 110000) \
  X(l2_bytes, 7e+06) \
  X(l2_energy, 0.0505) \
  X(shared_energy, 0.0369) \
  X(dram_bytes, 3.05e+06) \
  X(latency, 0.651) \
  X(softness, 5) \
  X(tile_start, 0.357) \
  X(store_bytes, 4.34e+04) \
  X(unaligned_store, 0.000165) \
  X(hidden_epilogue, 0.27) \
  X(layer_latency, 0.0784) \
  X(layer_bytes, 2.16e+04) \
  X(slice_latency, 1.2) \
  X(slice_bytes, 2.78e+04) \
  X(slice_pass, 0.4) \
  X(repack_launch, 1.82) \
  X(repack_bytes, 2.73e+06)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

struct Estimate {
  double microseconds = 0;
  const char* limit = "";  ///< What the mainloop mostly waits for.
};

/// The estimate of one plan. All figures are for the busiest SM, unless they are named totals.
class Estimator {
 public:
  Estimator(const CostModel& model, const Blueprint& blueprint, const LaunchPlan& plan, const Call& call,
            const DeviceInfo& device)
      : c_(model),
        blueprint_(blueprint),
        config_(blueprint.config),
        plan_(plan),
        s_(plan.schedule),
        call_(call),
        device_(device) {
    const int blocks = plan.resident * blueprint.cluster_size;
    sms_ = blocks > device.sm_count ? ceil(1.0 * blocks / config_.blocks_per_sm) : blocks;
    // Of the units that ragged groups might add, about half appear.
    units_ = call.signature.grouping == Grouping::AlongM ? s_.units - 0.5 * (s_.problem.batch_count - 1) * s_.grid.n
                                                         : s_.units;
    if (call.signature.grouping == Grouping::AlongM)
      units_ = larger(units_, 1.0 * smaller(s_.problem.batch_count, s_.problem.m) * s_.grid.n);
    unit_steps_ =
        call.signature.grouping == Grouping::AlongK ? 1.0 * s_.k_steps / s_.problem.batch_count + 0.5 : s_.k_steps;
    slices_ = s_.shares > 0 ? 1.0 * s_.shares / s_.shared_units : 1;
    const double shared = smaller<double>(s_.shared_units, units_);
    const double shares = ceil(shared * slices_ * blueprint.cluster_size / sms_ - 1e-9);
    const double wholes = ceil((units_ - shared) * blueprint.cluster_size / sms_);
    items_ = shares + wholes;
    together_ = smaller(items_, ceil(blocks / sms_));
    steps_ = shares * ceil(unit_steps_ / slices_ / config_.cluster.k) + wholes * ceil(unit_steps_ / config_.cluster.k);
    shares_ = shares * (config_.partition == Partition::StreamK && slices_ != floor(slices_) ? 2 : 1);
  }

  Estimate estimate() const {
    const struct {
      double time;
      const char* name;
    } bounds[] = {{math_time(), "arithmetic"},
                  {steps_ * step_bytes(1, 1) / c_.sm_bytes, "the bandwidth of an SM"},
                  {total_l2_bytes() / c_.l2_bytes, "L2"},
                  {total_dram_bytes() / c_.dram_bytes * (1 + c_.streaming_gain * (1 - parallelism())), "DRAM"},
                  {steps_ / together_ * c_.latency / larger(1, config_.stages - 1), "memory latency"}};
    Estimate estimate;
    double largest = 0;
    double powers = 0;
    for (const auto& [time, name] : bounds) {
      if (time > largest) estimate.limit = name;
      largest = larger(largest, time);
      powers += pow(time, c_.softness);
    }
    // Bounds of similar size do not hide each other fully.
    estimate.microseconds =
        pow(powers, 1 / c_.softness) + c_.l2_energy * bounds[2].time + epilogue_time() + partials_time() + fixed_time();
    if (items_ == 1 && config_.cluster.m * config_.cluster.n > 1) estimate.microseconds *= 1 + c_.lone_wave_multicast;
    return estimate;
  }

 private:
  int element_bytes() const { return size_of(blueprint_.signature.a.element); }
  double tile_elements() const { return 1.0 * config_.tile.m * config_.tile.n; }

  /// An H100 SM's peak rate, in multiply-adds a cycle.
  double peak_rate() const {
    const DataType type = blueprint_.signature.a.element;
    const double real = is_complex(type) ? 0.25 : 1;
    const bool doubles = type == DataType::F64 || type == DataType::CF64;
    if (config_.instruction == Instruction::Fma) return real * (doubles || is_integer(type) ? 56 : 112);
    if (doubles) return real * 128;
    const double rate = 4096.0 / element_bytes() / (blueprint_.arithmetic.split ? 1.5 : 1);
    return config_.instruction == Instruction::Wgmma ? rate : rate * (is_fp8(type) ? 0.25 : 0.6);
  }

  /// The cycles for which one step reads shared memory, at 128 bytes each.
  double shared_cycles() const {
    const FragmentLayout& fragment = blueprint_.accumulators;
    const int rows = fragment.atoms.m * fragment.atom_rows();
    const double columns =
        fragment.strip_columns() * (config_.instruction == Instruction::Wgmma ? fragment.atoms.m / 4.0 : 1);
    const double conflicts = config_.instruction == Instruction::Fma || element_bytes() > 4 ? 2 : 1;
    return conflicts * blueprint_.team_warps * (rows + columns) * config_.tile.k * element_bytes() / 128;
  }

  double math_time() const {
    const double multiplying = tile_elements() * config_.tile.k / peak_rate();
    double cycles = larger(multiplying, shared_cycles()) + c_.shared_energy * shared_cycles() + c_.step_cycles;
    const OperandTile& first = blueprint_.tile(first_operand(config_.swap));
    if (element_bytes() == 1 && !first.k_major) cycles += c_.gather_cycles * first.layout.bytes();
    if (blueprint_.team_warps * together_ <= kWarpgroupWarps) {
      const bool waits = config_.instruction != Instruction::Wgmma || blueprint_.arithmetic.promoted ||
                         (element_bytes() != 2 && !first.k_major);
      cycles += c_.lone_warpgroup_cycles + (waits ? 0.3 * cycles : 0);
    }
    if (config_.cluster.m * config_.cluster.n > 1) cycles += c_.multicast_cycles;
    // TMA is slow to fill the lines of a box that lie outside the matrix.
    const int overhang = larger(0, config_.tile.m - s_.problem.m) + larger(0, config_.tile.n - s_.problem.n);
    if (blueprint_.specialized()) cycles = larger(cycles, c_.overhang_cycles * overhang);
    // FMA operands from lines along K meet in the same register banks.
    if (config_.instruction == Instruction::Fma && (blueprint_.a.k_major || blueprint_.b.k_major)) cycles *= 1.2;
    if (!blueprint_.specialized()) cycles += c_.block_barrier_cycles / together_;
    if (config_.copy == Copy::Registers) cycles += c_.register_copy_cycles * blueprint_.stage_bytes;
    // The clock falls as the tensor cores draw power.
    const double busy = parallelism() * multiplying / cycles;
    return steps_ * cycles * c_.cycle * (1 + c_.busy_slowdown * busy);
  }

  /// The share of the GPU's SMs that are at work, on average.
  double parallelism() const { return smaller(1.0, total_steps() / (steps_ * device_.sm_count)); }

  double total_steps() const { return units_ * config_.cluster.m * config_.cluster.n * unit_steps_; }

  /// What one block fetches in a step, if so many blocks share each tile. Nothing is fetched for overhanging parts.
  double step_bytes(int a_sharers, int b_sharers) const {
    return (1.0 * smaller(config_.tile.m, s_.problem.m) / a_sharers +
            1.0 * smaller(config_.tile.n, s_.problem.n) / b_sharers) *
           config_.tile.k * element_bytes();
  }

  double total_l2_bytes() const { return total_steps() * step_bytes(config_.cluster.n, config_.cluster.m); }

  static double bytes_of(const AnyView& view) {
    const double matrices = view.batch_stride != 0 || view.indirect ? static_cast<double>(view.batch_count) : 1;
    return static_cast<double>(view.rows) * static_cast<double>(view.columns) * matrices * size_of(view.type.element);
  }

  double total_dram_bytes() const { return bytes_of(plan_.a.view) + bytes_of(plan_.b.view) + bytes_of(call_.d()); }

  double epilogue_time() const {
    const AnyView& d = call_.d();
    const double elements =
        1.0 * smaller(config_.tile.m, s_.problem.m) * smaller(config_.tile.n, s_.problem.n) / config_.cluster.k;
    // Blocks that stop to store do so all at once.
    const double crowding =
        1 + (config_.teams * together_ > 1 ? 0 : c_.store_contention * parallelism() * (items_ - 1) / items_);
    const double one = c_.tile_start +
                       0.5 * (elements + tile_elements()) * size_of(d.type.element) / c_.store_bytes * crowding +
                       (is_aligned(d) ? 0 : c_.unaligned_store * elements * 8 / blueprint_.team_warps);
    // With another team or block on the SM, all but the last go on beside its multiplying.
    return one * (config_.teams * together_ > 1 ? 1 + c_.hidden_epilogue * (items_ - 1) : items_);
  }

  double partials_time() const {
    const double bytes = 1.0 * blueprint_.team_warps * blueprint_.warp_partial_bytes;
    const int layers = config_.cluster.k;
    double time =
        layers > 1 ? items_ / together_ * (c_.layer_latency + bytes * (layers - 1) / layers / c_.layer_bytes) : 0;
    if (s_.shares > 0) {
      time += c_.slice_latency + shares_ * bytes / layers / c_.slice_bytes + ceil(slices_ / 32) * c_.slice_pass;
    }
    return time;
  }

  double fixed_time() const {
    const auto repacked = static_cast<double>(plan_.a.packed_bytes + plan_.b.packed_bytes);
    // A block that leaves no room on its SM keeps the next kernel from starting early.
    return c_.launch + (blueprint_.cluster_size > 1 ? c_.cluster_launch + c_.per_layer * blueprint_.cluster_size : 0) +
           (config_.partition != Partition::Whole ? c_.partition_start : 0) +
           (together_ >= config_.blocks_per_sm ? c_.co_residence : 0) +
           (repacked > 0 ? c_.repack_launch + 2 * repacked / c_.repack_bytes : 0);
  }

  const CostModel& c_;
  const Blueprint& blueprint_;
  const Config& config_;
  const LaunchPlan& plan_;
  const Schedule& s_;
  const Call& call_;
  const DeviceInfo& device_;
  double sms_;
  double units_;
  double unit_steps_;
  double slices_;  ///< Of each shared unit.
  double items_;
  double shares_;    ///< The partial sums that an SM writes.
  double together_;  ///< The blocks that an SM holds at once.
  double steps_;
};

}  // namespace kukri::detail
