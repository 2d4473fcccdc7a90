/// @file
/// Estimates how long a planned launch takes.
#pragma once

#include <kukri/choice/cost_constants.h>
#include <kukri/choice/launch_load.h>

namespace kukri::detail {

struct Estimate {
  double microseconds = 0;
  const char* limit = "";  ///< What the launch mostly waits for.
};

/// A soft maximum, since bounds of similar size do not hide each other fully.
template <class... Bounds>
Estimate blend(double hardness, const Bounds&... bounds) {
  Estimate largest;
  ((largest = bounds.microseconds > largest.microseconds ? bounds : largest), ...);
  return {pow((pow(bounds.microseconds, hardness) + ...), 1 / hardness), largest.limit};
}

/// The estimate of one plan. Times are those of the busiest SM.
class Estimator {
 public:
  Estimator(const CostModel& model, const Blueprint& blueprint, const LaunchPlan& plan, const Call& call,
            const DeviceInfo& device)
      : c_(model),
        blueprint_(blueprint),
        config_(blueprint.config),
        plan_(plan),
        problem_(plan.schedule.problem),
        functor_cost_(call.functor_cost),
        ports_(call),
        device_(device),
        step_(blueprint, widened(problem_, blueprint.signature)),
        load_(blueprint, plan, device) {}

  Estimate estimate() const {
    const Estimate math{math_time(), "arithmetic"};
    const Estimate fetch{fetch_time(), "the bandwidth of an SM"};
    const Estimate latency{round_trip(math.microseconds) * serial_share() / larger(1, config_.stages - 1),
                           "memory latency"};
    const Estimate l2{(l2_bytes(Operand::A) + l2_bytes(Operand::B)) * load_.occupied / c_.l2_bytes, "L2"};
    Estimate sm = blend(c_.step_hardness, math, fetch, latency, l2);
    sm.microseconds *= load_.steps * packing();
    const double epilogue = epilogue_time();
    sm.microseconds += (load_.items - 1) * exposed_time(epilogue, sm.microseconds / load_.items);

    // Clusters do not span groups of SMs, so a few more than fit take a whole second wave.
    if (blueprint_.cluster_size > 2 && plan_.schedule.items() > plan_.resident) sm.microseconds += c_.cluster_wave;

    Estimate total = blend(c_.memory_hardness, sm, Estimate{dram_time(), "DRAM"});
    total.microseconds +=
        start_time() + c_.fill * fetch.microseconds + partials_time() + epilogue * last_epilogue_share();
    total = blend(c_.power_hardness, total, Estimate{energy(), "power"});
    total = blend(c_.floor_hardness, total, Estimate{c_.least_time, "the launch"});
    total.microseconds += repack_time() + 2.0 * plan_.port_bytes / c_.dram_bytes;
    return total;
  }

 private:
  static ProblemShape widened(ProblemShape problem, const Signature& signature) {
    problem.n = static_cast<int>(smaller(s64{problem.n} * signature.sums(), kMaxExtent));
    return problem;
  }

  bool multicasts() const { return config_.cluster.m * config_.cluster.n > 1; }
  bool leaves_room() const { return 2 * s64{plan_.schedule.items()} <= plan_.resident; }

  /// From when the multiplication of a stage starts until it is full again. Decoding warps hold it longest.
  double round_trip(double math) const {
    if (config_.copy == Copy::Registers) return c_.register_latency + (config_.stages == 1 ? c_.lone_stage : 0);
    return c_.latency + (multicasts() ? c_.multicast_latency : 0) +
           math * load_.together * (blueprint_.decodes ? c_.decode_hold : c_.hold);
  }

  /// The share of an SM's steps that its busiest block takes, one after another.
  double serial_share() const { return ceil(load_.items / load_.together) / load_.items; }

  /// Blocks that start early go into what room the launch before has left, and so may be put side by side while other
  /// SMs stand empty. So may wide clusters that nearly fill the GPU, since each stays within one group of SMs.
  double packing() const {
    const bool early = plan_.combines() && leaves_room() && load_.occupied > 0.25 && blueprint_.cluster_size < 4;
    const bool wide = blueprint_.cluster_size > 2 && config_.blocks_per_sm > load_.together;
    return 1 + (early ? c_.early_packing : 0) + (wide ? c_.wide_packing * pow(load_.occupied, 4) : 0);
  }

  /// Of one step.
  double math_time() const {
    const int element_bytes = size_of(blueprint_.signature.a.element);
    const OperandTile& first = blueprint_.tile(first_operand(config_.swap));
    const double warpgroups = larger(1.0, blueprint_.team_warps * load_.together / kWarpgroupWarps);
    double cycles = config_.instruction == Instruction::Fma
                        ? step_.math_cycles * fma_overhead(warpgroups == 1)
                        : larger(step_.math_cycles, step_.shared_cycles) + c_.shared_reads * step_.shared_cycles;
    if (blueprint_.decodes) cycles = with_decoding(cycles, warpgroups);
    if (blueprint_.needs.stage_bytes > 0)
      cycles +=
          c_.extras_load * blueprint_.needs.shared_loads * blueprint_.team_warps + c_.extras_copy * config_.tile.m;
    if (element_bytes == 1 && !first.k_major) cycles += c_.gather_cycles * first.layout.bytes();
    // While a warp waits for its own instructions, only the other warpgroups keep the SM busy.
    if (config_.instruction != Instruction::Wgmma || blueprint_.arithmetic.promoted ||
        (element_bytes != 2 && !first.k_major))
      cycles *= 1 + c_.exposed_wait / warpgroups;
    if (blueprint_.arithmetic.promoted && warpgroups < 3)
      cycles *= 1 + c_.promotion_wait + (config_.teams - 1) * c_.promoting_teams;
    // Blocks that wait for one another lose most in a single wave that leaves SMs idle.
    if (multicasts())
      cycles += c_.multicast_cycles +
                cycles * (plan_.combines() ? 0 : c_.lone_multicast * (1 - load_.parallelism) / load_.items);
    if (!blueprint_.specialized())
      cycles +=
          (config_.instruction == Instruction::Fma ? c_.fma_barrier_cycles : c_.block_barrier_cycles) / load_.together;
    if (config_.copy == Copy::Registers)
      cycles += c_.register_copy_cycles * blueprint_.stage_bytes + c_.register_step * thread_pieces() / load_.together;
    if (config_.copy == Copy::Async) cycles += c_.async_step * thread_pieces() * blueprint_.team_warps;
    return cycles * c_.cycle * (1 + c_.clock * load_.parallelism);
  }

  /// Other warpgroups multiply while one decodes.
  double with_decoding(double cycles, double warpgroups) const {
    const double effort = blueprint_.signature.b_needs.encoding.effort / 100.0;
    const double own = c_.decode_cycles * config_.tile.n * config_.tile.k * effort;
    const double exposed = c_.decode_wait * load_.together / warpgroups + c_.decode_lockstep;
    return larger(cycles, own) + (smaller(cycles, own) * exposed + c_.decode_step) * serial_share();
  }

  /// Loads take issue slots, operands from lines along K meet in the same register banks, and a long loop that only one
  /// warp of a scheduler runs waits for its instructions.
  double fma_overhead(bool alone) const {
    const auto [rows, columns] = config_.thread_tile;
    return 1 + c_.fma_load * (rows + columns) / (rows * columns) +
           (c_.fma_k_major + c_.fma_crowded * rows * columns / 64) * (blueprint_.a.k_major + blueprint_.b.k_major) +
           (alone ? c_.fma_long * rows * columns / 64 : 0) + c_.fma_step / step_.math_cycles;
  }

  /// Of one step. With more than half of the SMs at work, neighbours share their way to L2.
  double fetch_time() const {
    return c_.cycle * (fetch_cycles(Operand::A) + fetch_cycles(Operand::B)) *
           (1 + (load_.occupied > 0.5 ? c_.paired_sms : 0) + c_.busy_sms * load_.occupied +
            (config_.cluster.k > 1 ? c_.paired_layers : 0) + (leaves_room() ? 0 : c_.late_fetch));
  }

  /// What a block's step takes from L2. Neighbouring SMs that ask for the same bytes at about the same time seem to get
  /// one answer between them, unless they multicast.
  double l2_bytes(Operand operand) const {
    const OperandLoad& load = step_.of(operand);
    if (blueprint_.tile(operand).sharers > 1) return load.bytes / blueprint_.tile(operand).sharers;
    const double blocks = load_.occupied * device_.sm_count * load_.together;
    const double others = step_.of(operand == Operand::A ? Operand::B : Operand::A).readers;
    const double readers = smaller(load.readers, larger(sqrt(blocks), blocks / others));
    const double merging = config_.cluster.k > 1 ? c_.layered_merging : c_.merging;
    return load.bytes / (1 + merging * (readers - 1) / (1 + c_.merging_drift * (1 - 1 / load_.items)));
  }

  /// TMA fetches one line of one panel at a time. Such a piece takes longer if it reaches into a second cache line, and
  /// longest if it is made of zeros from outside the matrix.
  double fetch_cycles(Operand operand) const {
    const OperandTile& tile = blueprint_.tile(operand);
    const int extent = operand == Operand::A ? problem_.m : widened(problem_, blueprint_.signature).n;
    const int covered = operand == Operand::A ? config_.tile.m : config_.tile.n;
    const bool tma = blueprint_.specialized();
    const int alignment = line_alignment(view_of(operand));
    const double straddling = larger(0, smaller(128, tile.layout.panel_bytes) - alignment) / 128.0;
    const double inside = c_.piece_cycles * (1 + c_.straddle * straddling + (alignment < 32 ? c_.half_sector : 0));
    const double outside =
        tile.trimmed ? 0 : overhang(tile, extent, covered) / smaller<double>(ceil_div(extent, covered), load_.items);
    const double past_k = 1 - problem_.k / (1.0 * plan_.schedule.k_steps * config_.tile.k);
    const double piece =
        (1 - outside) * inside +
        (tma ? outside * c_.overhang_cycles + past_k * c_.past_k_cycles * (tile.k_major ? 1 : c_.past_k_lines) : 0);
    const int boxes = tile.layout.panels() * tile.layout.lines / tile.sharers / tile.box_lines();
    const double lines = tile.trimmed ? smaller<double>(tile.box_lines(), static_cast<double>(view_of(operand).lines()))
                                      : tile.box_lines();
    return boxes * (c_.box_cycles + lines * piece);
  }

  /// The share of zeros in what a block fetches of the last tile, which covers so many rows or columns.
  static double overhang(const OperandTile& tile, int extent, int covered) {
    const int inside = (extent - 1) % covered + 1;
    const int box = avoids_zeros(tile) ? covered * tile.box_extent() / tile.extent() : covered;
    if (inside < box) return 1 - 1.0 * inside / box;
    return 1.0 * (round_up(inside, box) - inside) / (tile.k_major ? box : covered);
  }

  /// Blocks that stay cannot even out their pace by taking more or fewer tiles.
  double dram_time() const {
    const double bytes = dram_bytes(Operand::A) + dram_bytes(Operand::B) +
                         ports_.bytes * (1 + (shares_lines() ? c_.shared_line : 0)) +
                         c_.partial_write * ports_.partly_written_bytes;
    const double uneven = blueprint_.specialized() ? c_.fixed_order * (1 - 1 / load_.items) : 0;
    return bytes / c_.dram_bytes *
           (1 + uneven + c_.deep_queue * queued() + c_.idle_rows * padding() +
            c_.streaming_gain * (1 - load_.parallelism) * (1 - load_.parallelism) +
            c_.least_in_flight / bytes_in_flight());
  }

  /// A large operand is fetched again by blocks that drift apart, as those at different K do from the start. DRAM is
  /// slower if a block asks for only a short run of each line at a time, or for lines on many pages.
  double dram_bytes(Operand operand) const {
    const AnyView& view = view_of(operand);
    const OperandTile& tile = blueprint_.tile(operand);
    const double bytes = bytes_of(view) * tile.matrices;
    const double repeats = larger(0.0, load_.total_steps * step_.of(operand).bytes / tile.sharers - bytes) * bytes /
                           (bytes + device_.l2_bytes);
    const double staggered = load_.slices != floor(load_.slices) ? plan_.schedule.shared_units / load_.total_units : 0;
    const double reread = c_.reread * (1 - 1 / load_.items) + c_.lone_reread / load_.items;
    const double missed = c_.drift * staggered +
                          load_.parallelism * (reread * load_.parallelism + c_.split_reread * (1 - 1 / load_.slices));
    const double run = tile.layout.length * (tile.k_major ? pow(config_.stages, c_.run_of_stages) : 1);
    const double run_bytes = run * tile.layout.element_bytes;
    const double per_run = line_alignment(view) < 128 ? c_.straddled_run : c_.short_run;
    const double lines = smaller<double>(tile.layout.lines, static_cast<double>(view.lines()));
    const double pages = lines * smaller(1.0, static_cast<double>(view.ld) * tile.layout.element_bytes / (2 << 20));
    return bytes *
               (run < static_cast<double>(view.line_length()) ? 1 + per_run * 128 / run_bytes + c_.page * pages : 1) +
           repeats * missed;
  }

  /// Of one tile.
  double epilogue_time() const {
    const EpilogueLayout& layout = blueprint_.epilogue;
    const int values = layout.fragment.size();
    const int outputs = config_.tile.m * config_.tile.n / blueprint_.signature.sums();
    return c_.tile_start + c_.value_time * values + store_time() +
           (ports_.staged_inputs > 0 ? buffer_waits() * c_.input_wait : 0) +
           c_.functor_cycles * c_.cycle * functor_cost_ * outputs / config_.cluster.k +
           (config_.stages == 1 ? c_.lone_stage_tile * values : 0) +
           (config_.copy == Copy::Registers ? c_.register_warp * blueprint_.team_warps : 0);
  }

  int buffer_waits() const { return ceil_div(blueprint_.epilogue.chunks, blueprint_.epilogue.sets) - 1; }

  /// The part of the epilogue that moves the outputs.
  double store_time() const {
    const int columns = config_.tile.n / blueprint_.signature.sums();
    const double stored = 1.0 * smaller(config_.tile.m, problem_.m) * smaller(columns, problem_.n) / config_.cluster.k;
    const EpilogueLayout& layout = blueprint_.epilogue;
    // TMA stores whole chunks only.
    const int short_chunks = layout.fragment.atoms.n % layout.chunk_atoms != 0 ? layout.fragment.atoms.m : 0;
    return layout.chunks * c_.chunk_time + short_chunks * c_.short_chunk +
           buffer_waits() * (c_.buffer_wait + (blueprint_.needs.stage_bytes > 0 ? c_.extras_wait : 0) +
                             (blueprint_.b.matrices > 1 ? c_.matrices_wait : 0)) +
           0.5 * (stored + config_.tile.m * columns) * ports_.element_bytes / c_.store_bytes +
           ports_.unaligned * stored *
               (c_.unaligned_store * 8 / blueprint_.team_warps + c_.unaligned_write * load_.together) *
               (1 + (stores_across() ? c_.unaligned_across : 0) + c_.unaligned_run * 16 / stored_run());
  }

  /// The last epilogue is slower if its block may share an SM, and faster if a second team has stored half of the
  /// outputs before, or if its conversions do not wait for buffers.
  double last_epilogue_share() const {
    if (config_.teams > 1) return load_.items > 1 ? c_.last_of_teams : c_.lone_team;
    if (blueprint_.epilogue.held > 0) return c_.last_held;
    return config_.blocks_per_sm > load_.together ? 1 + c_.packed_epilogue * load_.occupied : 1;
  }

  /// What an epilogue before the last one adds. With another team or block on the SM, it goes on beside their
  /// mainloop, as the stores of held chunks do beside the block's own. Otherwise all blocks stop to store at once.
  double exposed_time(double epilogue, double mainloop) const {
    if (config_.teams * load_.together == 1) {
      const double held = 1.0 * blueprint_.epilogue.held / blueprint_.epilogue.chunks;
      const double hidden = smaller(c_.hidden_by_holding * held * store_time(), c_.holding_cover * mainloop);
      return epilogue * (1 + c_.store_contention * load_.parallelism) - smaller(hidden, epilogue);
    }
    const double share = epilogue / (epilogue + mainloop);
    return epilogue * (config_.teams > 1 ? c_.alternate * share : c_.hidden_by_block);
  }

  double partials_time() const {
    const double sent = 1.0 * blueprint_.team_warps * blueprint_.warp_partial_bytes * (1 - 1.0 / config_.cluster.k);
    const double in_cluster = load_.items / load_.together * sent / c_.layer_bytes;
    if (!plan_.combines()) return in_cluster;
    return in_cluster + c_.slice_latency + (leaves_room() ? 0 : c_.late_combine) +
           (config_.cluster.k > 1 ? c_.layered_combine : 0) + c_.patch_atom * blueprint_.epilogue.cell_atoms +
           ceil(load_.slices / 32) * c_.slice_pass + static_cast<double>(plan_.partial_bytes) / c_.partial_bytes;
  }

  /// A launch that takes more than half of the room keeps the next one from starting early.
  double start_time() const {
    return c_.launch + (blueprint_.specialized() ? c_.stage_start * config_.stages : 0) +
           c_.warp_start * blueprint_.threads / 128 + (blueprint_.decodes ? c_.decode_fill * queued() : 0) +
           (leaves_room() ? 0 : c_.co_residence) +
           c_.multicast_start * (step_.a.bytes + step_.b.bytes - step_.l2_bytes) / 8192 +
           (blueprint_.cluster_size > 1 ? c_.cluster_launch : 0) +
           (blueprint_.cluster_size > 2 ? c_.wide_cluster_launch * load_.occupied : 0) +
           c_.cluster_member * (blueprint_.cluster_size - 1) +
           (config_.partition != Partition::Whole ? c_.partition_start : 0) +
           (config_.copy == Copy::Registers ? c_.register_start * thread_pieces() * config_.stages : 0);
  }

  double repack_time() const {
    const auto bytes = static_cast<double>(plan_.packed_bytes());
    if (!plan_.repacks()) return 0;
    const auto spread = [](const OperandPlan& operand) {
      return operand.spreads ? static_cast<double>(operand.packed_bytes) : 0;
    };
    const double spread_bytes = spread(plan_.matrices[0]) + spread(plan_.matrices[1]) + spread(plan_.matrices[2]);
    return c_.repack_launch + 2 * spread_bytes / c_.spread_bytes +
           (bytes > spread_bytes ? c_.cell_start + 2 * (bytes - spread_bytes) / c_.repack_bytes : 0);
  }

  double energy() const {
    const double sm = (step_.math_cycles * c_.math_energy + step_.shared_cycles * c_.shared_energy) / device_.sm_count;
    return load_.total_steps * (sm * multiplied_share() + step_.l2_bytes * c_.l2_energy) *
           pow(load_.parallelism, c_.idle_power);
  }

  /// The share of an SM's shared memory that its loads may be on their way to. Memory serves deep queues less evenly.
  double queued() const { return load_.together * config_.stages * blueprint_.stage_bytes / device_.shared_bytes; }

  /// On the whole GPU. DRAM reaches its rate only if they cover its latency.
  double bytes_in_flight() const {
    return load_.occupied * device_.sm_count * load_.together * larger(1, config_.stages - 1) * step_.l2_bytes;
  }

  /// The share of a tile that lies outside a matrix smaller than it.
  double padding() const {
    return 1 - smaller(1.0, 1.0 * problem_.m / config_.tile.m) *
                   smaller(1.0, 1.0 * problem_.n * blueprint_.signature.sums() / config_.tile.n);
  }

  /// Past the end of a problem that ends anywhere, a cluster's warpgroups stand by. One whose strips span the tile
  /// seldom can.
  double multiplied_share() const {
    if (blueprint_.signature.divided() != Axis::M || config_.cluster.m == 1) return 1;
    const FragmentLayout& fragment = blueprint_.accumulators;
    const int granule = fragment.transposed || fragment.atoms.m > 1 ? config_.tile.m : 64;
    const double covered = load_.total_units / plan_.schedule.grid.n * config_.tile.m * config_.cluster.m;
    return smaller(1.0, (problem_.m + 0.5 * problem_.batch_count * granule) / covered);
  }

  /// Whether D's lines cross the strips, so that a warp holds only a short run of each.
  bool stores_across() const {
    return blueprint_.accumulators.transposed == (blueprint_.signature.d().layout == RowMajor);
  }

  /// The elements of one line of D in a tile.
  int stored_run() const { return blueprint_.signature.d().layout == RowMajor ? config_.tile.n : config_.tile.m; }

  /// Whether neighbouring tiles write to the same cache lines.
  bool shares_lines() const { return stored_run() * ports_.element_bytes % 128 != 0; }

  const AnyView& view_of(Operand operand) const { return plan_.of(operand).view; }

  /// The pieces of 16 bytes that a thread copies for each stage, one after another.
  double thread_pieces() const {
    const int pass = 16 * blueprint_.threads;
    return ceil_div(blueprint_.a.layout.bytes(), pass) + ceil_div(blueprint_.b.layout.bytes(), pass);
  }

  const CostModel& c_;
  const Blueprint& blueprint_;
  const Config& config_;
  const LaunchPlan& plan_;
  const ProblemShape& problem_;
  int functor_cost_;
  PortLoad ports_;
  const DeviceInfo& device_;
  StepLoad step_;
  LaunchLoad load_;
};

}  // namespace kukri::detail
