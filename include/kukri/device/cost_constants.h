/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 0.655) \
  X(launch, 0.1) \
  X(cluster_launch, 0.128) \
  X(wide_cluster_launch, 0.105) \
  X(cluster_member, 0.0319) \
  X(multicast_start, 0.224) \
  X(partition_start, 0.218) \
  X(co_residence, 0.302) \
  X(cluster_wave, 1.62) \
  X(stage_start, 0.029) \
  X(warp_start, 0.157) \
  X(register_start, 0.00574) \
  X(register_warp, 0.0104) \
  X(register_step, 250) \
  X(async_step, 7.41) \
  X(register_latency, 0.613) \
  X(lone_stage, 0.0355) \
  X(lone_stage_tile, 0.00128) \
  X(repack_launch, 1.33) \
  X(cell_start, 1.65) \
  X(spread_bytes, 2.35e+06) \
  X(repack_bytes, 3.28e+06) \
  X(fill, 0.0596) \
  X(cycle, 0.000308) \
  X(clock, 0.152) \
  X(shared_reads, 0.559) \
  X(multicast_cycles, 15) \
  X(block_barrier_cycles, 718) \
  X(fma_barrier_cycles, 862) \
  X(register_copy_cycles, 0.05) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.117) \
  X(promotion_wait, 0.0476) \
  X(promoting_teams, 0.729) \
  X(weight_cycles, 0.0482) \
  X(weight_wait, 1.07) \
  X(weight_fill, 0.355) \
  X(weight_hold, 0.15) \
  X(weight_lockstep, 0.0392) \
  X(weight_step, 227) \
  X(scale_cycles, 0.971) \
  X(scale_copy, 0.567) \
  X(fma_load, 1.73) \
  X(fma_k_major, 0.00662) \
  X(fma_crowded, 0.109) \
  X(fma_long, 0.292) \
  X(fma_step, 137) \
  X(early_packing, 0.733) \
  X(short_run, 0.027) \
  X(straddled_run, 0.186) \
  X(page, 0.00566) \
  X(run_of_stages, 0.463) \
  X(fixed_order, 0.0585) \
  X(piece_cycles, 1.51) \
  X(box_cycles, 10.5) \
  X(straddle, 0.748) \
  X(half_sector, 0.863) \
  X(overhang_cycles, 4.11) \
  X(past_k_cycles, 7.5) \
  X(past_k_lines, 0.798) \
  X(paired_sms, 0.0952) \
  X(late_fetch, 0.226) \
  X(busy_sms, 0.745) \
  X(latency, 0.89) \
  X(hold, 0.33) \
  X(dram_bytes, 4.69e+06) \
  X(streaming_gain, 1.58) \
  X(least_in_flight, 9.96e+04) \
  X(reread, 0.342) \
  X(lone_reread, 0.0477) \
  X(split_reread, 0.41) \
  X(drift, 1.8) \
  X(partial_write, 0.0679) \
  X(tile_start, 0.0207) \
  X(chunk_time, 0.159) \
  X(value_time, 0.00315) \
  X(buffer_wait, 0.0911) \
  X(input_wait, 0.94) \
  X(gated_wait, 0.32) \
  X(functor_cycles, 0.0116) \
  X(store_bytes, 4.55e+04) \
  X(unaligned_store, 7.24e-06) \
  X(unaligned_write, 7.53e-06) \
  X(hidden_by_block, 0.496) \
  X(hidden_by_holding, 0.859) \
  X(holding_cover, 0.267) \
  X(alternate, 0.557) \
  X(store_contention, 0.0619) \
  X(layer_bytes, 2.96e+04) \
  X(slice_latency, 0.432) \
  X(layered_combine, 0.0579) \
  X(late_combine, 0.0266) \
  X(patch_atom, 0.134) \
  X(slice_pass, 0.425) \
  X(partial_bytes, 2.2e+06) \
  X(math_energy, 7.25e-06) \
  X(shared_energy, 9.09e-06) \
  X(l2_energy, 4.82e-08) \
  X(idle_power, 0.383) \
  X(step_hardness, 3.55) \
  X(memory_hardness, 3.74) \
  X(power_hardness, 5.22) \
  X(multicast_latency, 0.0261) \
  X(lone_multicast, 0.273) \
  X(wide_cluster, 0.0164) \
  X(paired_layers, 0.125) \
  X(unaligned_across, 2.67) \
  X(packed_epilogue, 0.49) \
  X(deep_queue, 0.375) \
  X(idle_rows, 0.323) \
  X(scaled_wait, 0.101) \
  X(last_of_teams, 0.625) \
  X(lone_team, 0.815) \
  X(last_held, 0.922) \
  X(unaligned_run, 0.787) \
  X(l2_bytes, 6.55e+04) \
  X(merging, 0.0855) \
  X(layered_merging, 0.0492) \
  X(short_chunk, 0.0608) \
  X(shared_line, 0.132) \
  X(merging_drift, 0.353) \
  X(floor_hardness, 1.95)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
