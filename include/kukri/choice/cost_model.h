/// @file
/// Estimates how long a planned launch takes.
#pragma once

#include <kukri/choice/gpu_figures.h>
#include <kukri/choice/launch_load.h>
#include <kukri/direct/load.h>

namespace kukri::detail {

struct Estimate {
  double microseconds = 0;
  const char* limit = "";  ///< What the launch mostly waits for.
};

/// The time of things that go on side by side. Those of similar length do not hide each other fully, so it is a little
/// more than the longest: the `kOrder`th root of the sum of their `kOrder`th powers.
template <int kOrder, class... Bounds>
Estimate side_by_side(const Bounds&... bounds) {
  Estimate longest;
  ((longest = bounds.microseconds > longest.microseconds ? bounds : longest), ...);
  const auto raised = [](double x) { return kOrder == 2 ? x * x : x * x * x * x; };
  const double root = sqrt((raised(bounds.microseconds) + ...));
  return {kOrder == 2 ? root : sqrt(root), longest.limit};
}

/// The estimate of one plan. Times are in microseconds, and are those of the busiest SM.
class Estimator {
 public:
  Estimator(const GpuFigures& gpu, const Blueprint& blueprint, const LaunchPlan& plan, const Call& call,
            const DeviceInfo& device)
      : gpu_(gpu),
        blueprint_(blueprint),
        config_(blueprint.config),
        plan_(plan),
        functor_cost_(epilogue_instructions(call, blueprint)),
        call_(call),
        device_(device),
        ports_(call),
        step_(blueprint, plan.schedule.problem),
        load_(blueprint, plan, device) {}

  Estimate estimate() const {
    const Estimate work = blueprint_.direct() ? direct_work() : tiled_work();
    const double rest = start_time() + (blueprint_.direct() ? 0 : finish_time()) + passes_time();
    return {work.microseconds + rest, rest > work.microseconds ? "starting and finishing" : work.limit};
  }

 private:
  static double moving(double bytes, double rate) { return bytes / rate / 1000; }
  double cycling(double cycles) const { return cycles / gpu_.properties.megahertz; }

  const Tensor& tensor(Operand operand) const { return call_.tensors[static_cast<int>(operand)]; }

  double start_time() const {
    const double sums = 32.0 * config_.teams * blueprint_.team_warps * blueprint_.sum_registers;
    return gpu_.launch_time + gpu_.setup_time * load_.sms / device_.sm_count + gpu_.code_time * sums / 1024 +
           (config_.partition != Partition::Whole ? gpu_.split_time : 0) +
           gpu_.cluster_time * log2(blueprint_.cluster_size);
  }

  Estimate direct_work() const {
    const DirectLoad warp(blueprint_, plan_.schedule, functor_cost_);
    const double warps = load_.items * blueprint_.threads / 32;
    const double trips = ceil(load_.items / load_.together) * warp.trips;
    const double bytes = ports_.bytes + bytes_of(plan_.of(Operand::A).view) + bytes_of(plan_.of(Operand::B).view);
    const Estimate work = side_by_side<2>(
        Estimate{cycling(warps * warp.instructions * gpu_.issue_cycles), "arithmetic"},
        Estimate{cycling(warps * warp.touches * gpu_.touch_cycles), "L1"},
        Estimate{trips * gpu_.load_latency, "memory latency"}, Estimate{moving(bytes, gpu_.dram_rate), "DRAM"});
    return {work.microseconds + warp.finishing_trips * gpu_.load_latency, work.limit};
  }

  Estimate tiled_work() const {
    Estimate work = step_time();
    const double exposed = config_.teams * load_.together > 1 ? gpu_.exposed_share : 1;
    work.microseconds = work.microseconds * load_.steps + (load_.items - 1) * exposed * epilogue_time();
    work = side_by_side<4>(work, Estimate{dram_time(), "DRAM"});
    return {work.microseconds - (has_head_start() ? gpu_.latency : 0), work.limit};
  }

  /// Whether the first steps of B are in L2 by the time that the kernel before has ended.
  bool has_head_start() const {
    return blueprint_.specialized() && config_.blocks_per_sm > 1 && load_.together == 1 && blueprint_.b.k_major &&
           plan_.schedule.grid.m == 1 && is_worth_streaming(bytes_of(plan_.of(Operand::B).view), device_);
  }

  Estimate step_time() const {
    const double in_flight = load_.together * larger(1.0, config_.stages - (blueprint_.multiplies_ahead ? 1.5 : 1));
    const double l2_bytes = load_.sms * (bytes_from_l2(Operand::A) + bytes_from_l2(Operand::B));
    const double from_dram = smaller(1.0, dram_time() / load_.steps / moving(l2_bytes, gpu_.dram_rate));
    return side_by_side<4>(
        Estimate{cycling(math_cycles()), "arithmetic"},
        Estimate{cycling(fetch_cycles(Operand::A) + fetch_cycles(Operand::B)), "the bandwidth of an SM"},
        Estimate{moving(l2_bytes, gpu_.l2_rate), "L2"},
        Estimate{(gpu_.latency + from_dram * gpu_.load_latency) / in_flight, "memory latency"});
  }

  double math_cycles() const {
    const bool decoded = blueprint_.signature.b_needs.decoded();
    const int own = blueprint_.team_warps / kWarpgroupWarps;
    // Decoding is bound by issuing, so other blocks fill a lone warpgroup's pauses.
    const int warpgroups = decoded ? own : blueprint_.multiplies_ahead ? larger(2, own) : 2;
    double cycles = larger(step_.math_cycles, step_.shared_cycles) + warpgroups * gpu_.step_cycles;
    // Nothing hides the jump to the width of an instruction that waits for its operand's registers.
    if (blueprint_.decodes && blueprint_.elastic()) cycles += gpu_.step_cycles;
    if (decoded) {
      const double effort = blueprint_.signature.b_needs.encoding.effort / 100.0;
      cycles += gpu_.decode_cycles * effort * config_.tile.n * config_.tile.k / 128;
    }
    if (!blueprint_.multiplies_ahead)
      cycles *= 1 + gpu_.wait_share / larger(1.0, blueprint_.team_warps * load_.together / kWarpgroupWarps);
    return cycles + (config_.copy == Copy::Registers ? gpu_.copy_cycles * blueprint_.stage_bytes / 128 : 0);
  }

  double fetch_cycles(Operand operand) const {
    const FetchLoad fetch(blueprint_, plan_, operand, load_.items);
    const double effort = blueprint_.specialized() ? tensor(operand).planner->line_effort : 1;
    return fetch.cache_lines * effort * gpu_.line_cycles + fetch.zero_lines * gpu_.zero_cycles;
  }

  /// Blocks that ask for the same bytes at about the same time seem to get some of the answers between them. More
  /// stages let them drift further apart.
  double bytes_from_l2(Operand operand) const {
    const OperandLoad& own = step_.of(operand);
    if (const int sharers = blueprint_.tile(operand).sharers; sharers > 1) return own.bytes / sharers;
    const double blocks = load_.sms * load_.together;
    const double others = step_.of(operand == Operand::A ? Operand::B : Operand::A).readers;
    const double readers = smaller(own.readers, larger(sqrt(blocks), blocks / others));
    return own.bytes / (1 + gpu_.merged_share * (readers - 1) / config_.cluster.k / config_.stages);
  }

  double dram_time() const {
    double bytes = ports_.bytes;
    for (const Operand operand : {Operand::A, Operand::B}) {
      const OperandTile& tile = blueprint_.tile(operand);
      const double once = bytes_of(plan_.of(operand).view) * tile.matrices;
      // What a derived operand repeats of its tensor is still in L2.
      const bool derived = blueprint_.signature.needs(operand).filler == Filler::Derived;
      const double whole = derived ? larger(once, bytes_of(tensor(operand).view)) : once;
      const double again = larger(0.0, load_.total_steps * step_.of(operand).bytes / tile.sharers - whole);
      bytes += once + gpu_.reread_share * again * once / (once + device_.l2_bytes);
    }
    return moving(bytes, gpu_.dram_rate);
  }

  /// Of one tile. TMA stores only whole chunks, so a short one takes as long as two.
  double epilogue_time() const {
    const EpilogueLayout& layout = blueprint_.epilogue;
    const auto [strips, atoms] = layout.fragment.atoms;
    const int chunks = strips * (atoms / layout.chunk_atoms + (atoms % layout.chunk_atoms != 0 ? 2 : 0));
    const double outputs = step_.outputs / config_.cluster.k;
    const bool across = layout.fragment.transposed == (blueprint_.signature.d().layout == RowMajor);
    const double short_lines = across ? outputs / layout.fragment.atom_rows() : 0;
    // An input's chunk is fetched only when a buffer is free. A second team hides the wait.
    const int buffered = layout.early_input < 0 ? chunks : smaller(chunks, layout.chunks - layout.held);
    const int waits = ports_.reads && config_.teams == 1 ? larger(0, buffered - layout.sets) : 0;
    // The others are fetched and loaded between steps, each of which is felt as much as a chunk.
    const int turns = ports_.reads ? 2 * (chunks - buffered) : 0;
    return waits * gpu_.latency + cycling(short_lines * gpu_.line_cycles) + (chunks + turns) * gpu_.chunk_time +
           moving(outputs * ports_.element_bytes, gpu_.store_rate) +
           outputs * ports_.unaligned * gpu_.element_time / 1000 + cycling(outputs * functor_cost_ / 128);
  }

  /// For the last epilogue, and the sums that the layers of a cluster exchange.
  double finish_time() const {
    const double sent = 1.0 * blueprint_.team_warps * blueprint_.warp_partial_bytes * (1 - 1.0 / config_.cluster.k);
    // Stages that borrow the buffers keep the inputs out until now. An early input then comes chunk by chunk.
    const EpilogueLayout& layout = blueprint_.epilogue;
    const int waits = ports_.reads && blueprint_.borrows() ? 1 + (layout.early_input < 0 ? 0 : layout.held) : 0;
    return waits * gpu_.latency + gpu_.exposed_share * epilogue_time() + moving(load_.items * sent, gpu_.cluster_rate);
  }

  double passes_time() const {
    const auto bytes = static_cast<double>(plan_.packed_bytes() + plan_.partial_bytes + plan_.port_bytes);
    return (2 * int{plan_.repacks()} + int{plan_.combines()}) * gpu_.pass_time + moving(2 * bytes, gpu_.pass_rate);
  }

  const GpuFigures& gpu_;
  const Blueprint& blueprint_;
  const Config& config_;
  const LaunchPlan& plan_;
  int functor_cost_;
  const Call& call_;
  const DeviceInfo& device_;
  PortLoad ports_;
  StepLoad step_;
  LaunchLoad load_;
};

}  // namespace kukri::detail
