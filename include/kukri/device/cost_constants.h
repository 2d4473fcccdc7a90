/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 0.949) \
  X(launch, 0.113) \
  X(cluster_launch, 0.126) \
  X(wide_cluster_launch, 0.104) \
  X(cluster_member, 0.0298) \
  X(multicast_start, 0.194) \
  X(partition_start, 0.231) \
  X(co_residence, 0.242) \
  X(cluster_wave, 1.98) \
  X(stage_start, 0.0276) \
  X(warp_start, 0.173) \
  X(register_start, 0.0143) \
  X(register_warp, 0.0113) \
  X(register_step, 278) \
  X(async_step, 3.49) \
  X(register_latency, 0.529) \
  X(lone_stage, 0.0711) \
  X(lone_stage_tile, 0.00203) \
  X(repack_launch, 1.42) \
  X(cell_start, 1.11) \
  X(spread_bytes, 2.65e+06) \
  X(repack_bytes, 3.04e+06) \
  X(fill, 0.0596) \
  X(cycle, 0.000314) \
  X(clock, 0.186) \
  X(shared_reads, 0.511) \
  X(multicast_cycles, 15.4) \
  X(block_barrier_cycles, 660) \
  X(fma_barrier_cycles, 892) \
  X(register_copy_cycles, 0.0351) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.0941) \
  X(promotion_wait, 0.0576) \
  X(promoting_teams, 0.418) \
  X(weight_cycles, 0.0459) \
  X(weight_wait, 1.02) \
  X(weight_fill, 0.391) \
  X(weight_hold, 0.368) \
  X(weight_lockstep, 0.0637) \
  X(weight_step, 211) \
  X(scale_cycles, 1.3) \
  X(scale_copy, 0.816) \
  X(fma_load, 1.6) \
  X(fma_k_major, 0.0163) \
  X(fma_crowded, 0.108) \
  X(fma_long, 0.296) \
  X(fma_step, 131) \
  X(early_packing, 0.858) \
  X(sm_bytes, 6.28e+05) \
  X(miss_bytes, 1.45e+06) \
  X(miss_decay, 1.01) \
  X(short_run, 0.0766) \
  X(straddled_run, 0.434) \
  X(run_of_stages, 0.627) \
  X(fixed_order, 0.0381) \
  X(piece_cycles, 1.34) \
  X(box_cycles, 20.8) \
  X(straddle, 0.767) \
  X(half_sector, 0.776) \
  X(overhang_cycles, 3.36) \
  X(past_k_cycles, 7.39) \
  X(past_k_lines, 0.672) \
  X(paired_sms, 0.0983) \
  X(late_fetch, 0.167) \
  X(busy_sms, 0.599) \
  X(latency, 0.862) \
  X(hold, 0.385) \
  X(dram_bytes, 4.8e+06) \
  X(streaming_gain, 1.56) \
  X(least_in_flight, 1.32e+05) \
  X(reread, 0.316) \
  X(lone_reread, 0.151) \
  X(split_reread, 0.516) \
  X(drift, 1.37) \
  X(partial_write, 0.113) \
  X(tile_start, 0.0492) \
  X(chunk_time, 0.151) \
  X(value_time, 0.00301) \
  X(buffer_wait, 0.0905) \
  X(input_wait, 0.857) \
  X(gated_wait, 0.277) \
  X(functor_cycles, 0.0116) \
  X(store_bytes, 4.94e+04) \
  X(unaligned_store, 9.49e-06) \
  X(unaligned_write, 1.39e-05) \
  X(hidden_by_block, 0.533) \
  X(hidden_by_holding, 0.951) \
  X(holding_cover, 0.283) \
  X(alternate, 0.637) \
  X(store_contention, 0.17) \
  X(layer_bytes, 2.74e+04) \
  X(slice_latency, 0.402) \
  X(layered_combine, 0.078) \
  X(late_combine, 0.0647) \
  X(patch_atom, 0.0976) \
  X(slice_pass, 0.504) \
  X(partial_bytes, 2.11e+06) \
  X(math_energy, 7.57e-06) \
  X(shared_energy, 9.15e-06) \
  X(l2_energy, 5.67e-08) \
  X(idle_power, 0.344) \
  X(step_hardness, 3.99) \
  X(memory_hardness, 3.96) \
  X(power_hardness, 3.73) \
  X(multicast_latency, 0.0615) \
  X(lone_multicast, 0.112) \
  X(wide_cluster, 0.0263) \
  X(paired_layers, 0.113) \
  X(unaligned_across, 1.62) \
  X(packed_epilogue, 0.632) \
  X(deep_queue, 0.362) \
  X(idle_rows, 0.468) \
  X(scaled_wait, 0.0879) \
  X(last_of_teams, 0.675) \
  X(floor_hardness, 3.83)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
