/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 0.731) \
  X(launch, 0.104) \
  X(cluster_launch, 0.127) \
  X(wide_cluster_launch, 0.0871) \
  X(cluster_member, 0.0329) \
  X(multicast_start, 0.225) \
  X(partition_start, 0.213) \
  X(co_residence, 0.295) \
  X(cluster_wave, 1.72) \
  X(stage_start, 0.0283) \
  X(warp_start, 0.162) \
  X(register_start, 0.00625) \
  X(register_warp, 0.011) \
  X(register_step, 249) \
  X(async_step, 6.58) \
  X(register_latency, 0.606) \
  X(lone_stage, 0.0383) \
  X(lone_stage_tile, 0.00123) \
  X(repack_launch, 1.35) \
  X(cell_start, 1.53) \
  X(spread_bytes, 2.37e+06) \
  X(repack_bytes, 3.13e+06) \
  X(fill, 0.0598) \
  X(cycle, 0.000311) \
  X(clock, 0.154) \
  X(shared_reads, 0.54) \
  X(multicast_cycles, 15.2) \
  X(block_barrier_cycles, 725) \
  X(fma_barrier_cycles, 883) \
  X(register_copy_cycles, 0.0482) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.106) \
  X(promotion_wait, 0.0517) \
  X(promoting_teams, 0.717) \
  X(weight_cycles, 0.0478) \
  X(weight_wait, 1.06) \
  X(weight_fill, 0.352) \
  X(weight_hold, 0.161) \
  X(weight_lockstep, 0.0414) \
  X(weight_step, 224) \
  X(scale_cycles, 0.966) \
  X(scale_copy, 0.586) \
  X(fma_load, 1.71) \
  X(fma_k_major, 0.00714) \
  X(fma_crowded, 0.107) \
  X(fma_long, 0.301) \
  X(fma_step, 137) \
  X(early_packing, 0.746) \
  X(short_run, 0.0316) \
  X(straddled_run, 0.206) \
  X(run_of_stages, 0.45) \
  X(fixed_order, 0.0507) \
  X(piece_cycles, 1.51) \
  X(box_cycles, 12.9) \
  X(straddle, 0.738) \
  X(half_sector, 0.851) \
  X(overhang_cycles, 4.09) \
  X(past_k_cycles, 7.66) \
  X(past_k_lines, 0.794) \
  X(paired_sms, 0.0844) \
  X(late_fetch, 0.228) \
  X(busy_sms, 0.72) \
  X(latency, 0.886) \
  X(hold, 0.337) \
  X(dram_bytes, 4.68e+06) \
  X(streaming_gain, 1.53) \
  X(least_in_flight, 1.02e+05) \
  X(reread, 0.341) \
  X(lone_reread, 0.0594) \
  X(split_reread, 0.41) \
  X(drift, 1.77) \
  X(partial_write, 0.0713) \
  X(tile_start, 0.0214) \
  X(chunk_time, 0.164) \
  X(value_time, 0.00329) \
  X(buffer_wait, 0.0918) \
  X(input_wait, 0.91) \
  X(gated_wait, 0.321) \
  X(functor_cycles, 0.0114) \
  X(store_bytes, 4.58e+04) \
  X(unaligned_store, 6.55e-06) \
  X(unaligned_write, 7.95e-06) \
  X(hidden_by_block, 0.498) \
  X(hidden_by_holding, 0.857) \
  X(holding_cover, 0.268) \
  X(alternate, 0.558) \
  X(store_contention, 0.067) \
  X(layer_bytes, 2.91e+04) \
  X(slice_latency, 0.417) \
  X(layered_combine, 0.055) \
  X(late_combine, 0.0305) \
  X(patch_atom, 0.131) \
  X(slice_pass, 0.444) \
  X(partial_bytes, 2.17e+06) \
  X(math_energy, 7.28e-06) \
  X(shared_energy, 9.09e-06) \
  X(l2_energy, 4.64e-08) \
  X(idle_power, 0.382) \
  X(step_hardness, 3.55) \
  X(memory_hardness, 3.83) \
  X(power_hardness, 5.15) \
  X(multicast_latency, 0.0296) \
  X(lone_multicast, 0.261) \
  X(wide_cluster, 0.0154) \
  X(paired_layers, 0.139) \
  X(unaligned_across, 2.67) \
  X(packed_epilogue, 0.474) \
  X(deep_queue, 0.392) \
  X(idle_rows, 0.346) \
  X(scaled_wait, 0.0999) \
  X(last_of_teams, 0.618) \
  X(lone_team, 0.798) \
  X(last_held, 0.898) \
  X(unaligned_run, 0.649) \
  X(l2_bytes, 6.54e+04) \
  X(merging, 0.0862) \
  X(layered_merging, 0.0526) \
  X(short_chunk, 0.0704) \
  X(shared_line, 0.131) \
  X(merging_drift, 0.378) \
  X(floor_hardness, 2.21)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
