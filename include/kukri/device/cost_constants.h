/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 1.01) \
  X(launch, 0.117) \
  X(cluster_launch, 0.162) \
  X(wide_cluster_launch, 0.134) \
  X(cluster_member, 0.0261) \
  X(multicast_start, 0.225) \
  X(partition_start, 0.219) \
  X(co_residence, 0.272) \
  X(cluster_wave, 2.36) \
  X(stage_start, 0.0175) \
  X(warp_start, 0.186) \
  X(register_start, 0.0225) \
  X(register_warp, 0.0104) \
  X(register_step, 156) \
  X(async_step, 2.72) \
  X(register_latency, 0.482) \
  X(lone_stage, 0.0805) \
  X(lone_stage_tile, 0.00282) \
  X(repack_launch, 1.54) \
  X(cell_start, 1.17) \
  X(spread_bytes, 5.35e+06) \
  X(repack_bytes, 3.18e+06) \
  X(fill, 0.0588) \
  X(cycle, 0.000316) \
  X(clock, 0.167) \
  X(shared_reads, 0.538) \
  X(multicast_cycles, 13.6) \
  X(block_barrier_cycles, 1.07e+03) \
  X(fma_barrier_cycles, 327) \
  X(register_copy_cycles, 0.0337) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.117) \
  X(promotion_wait, 0.0569) \
  X(promoting_teams, 0.389) \
  X(weight_cycles, 0.0438) \
  X(weight_wait, 1.22) \
  X(weight_fill, 0.405) \
  X(weight_hold, 0.508) \
  X(weight_lockstep, 0.0735) \
  X(weight_step, 238) \
  X(scale_cycles, 2.62) \
  X(scale_copy, 1.2) \
  X(fma_load, 1.68) \
  X(fma_k_major, 0.0226) \
  X(fma_crowded, 0.131) \
  X(fma_long, 0.326) \
  X(fma_step, 123) \
  X(early_packing, 0.728) \
  X(sm_bytes, 4.94e+05) \
  X(miss_bytes, 1.14e+06) \
  X(miss_decay, 1.11) \
  X(short_run, 0.133) \
  X(straddled_run, 0.381) \
  X(run_of_stages, 0.396) \
  X(fixed_order, 0.0501) \
  X(piece_cycles, 1.27) \
  X(box_cycles, 23.4) \
  X(straddle, 1.01) \
  X(half_sector, 0.888) \
  X(overhang_cycles, 3.29) \
  X(past_k_cycles, 6) \
  X(past_k_lines, 0.258) \
  X(paired_sms, 0.126) \
  X(late_fetch, 0.207) \
  X(busy_sms, 0.341) \
  X(latency, 0.814) \
  X(hold, 0.367) \
  X(dram_bytes, 4.73e+06) \
  X(streaming_gain, 0.922) \
  X(least_in_flight, 1.51e+05) \
  X(reread, 0.24) \
  X(lone_reread, 0.123) \
  X(split_reread, 0.561) \
  X(drift, 1.42) \
  X(partial_write, 0.132) \
  X(tile_start, 0.0894) \
  X(chunk_time, 0.13) \
  X(value_time, 0.00298) \
  X(buffer_wait, 0.0774) \
  X(input_wait, 0.641) \
  X(gated_wait, 0.266) \
  X(functor_cycles, 0.012) \
  X(store_bytes, 5.43e+04) \
  X(unaligned_store, 1.62e-05) \
  X(unaligned_write, 2.21e-05) \
  X(hidden_by_block, 0.531) \
  X(hidden_by_holding, 1) \
  X(holding_cover, 0.3) \
  X(alternate, 0.988) \
  X(store_contention, 0.315) \
  X(layer_bytes, 3.1e+04) \
  X(slice_latency, 0.315) \
  X(layered_combine, 0.084) \
  X(late_combine, 0.0754) \
  X(patch_atom, 0.0736) \
  X(slice_pass, 0.706) \
  X(partial_bytes, 2.15e+06) \
  X(math_energy, 7.72e-06) \
  X(shared_energy, 9.17e-06) \
  X(l2_energy, 7.08e-08) \
  X(idle_power, 0.329) \
  X(step_hardness, 4.35) \
  X(memory_hardness, 3.6) \
  X(power_hardness, 3.48) \
  X(multicast_latency, 0.0688) \
  X(lone_multicast, 0.127) \
  X(wide_cluster, 0.0456) \
  X(paired_layers, 0.115) \
  X(unaligned_across, 0.944) \
  X(packed_epilogue, 0.744) \
  X(deep_queue, 0.382) \
  X(idle_rows, 0.419) \
  X(scaled_wait, 0.0846) \
  X(last_of_teams, 0.615) \
  X(floor_hardness, 4.2)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
