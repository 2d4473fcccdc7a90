/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 0.782) \
  X(launch, 0.102) \
  X(cluster_launch, 0.122) \
  X(wide_cluster_launch, 0.0708) \
  X(cluster_member, 0.0332) \
  X(multicast_start, 0.23) \
  X(partition_start, 0.211) \
  X(co_residence, 0.284) \
  X(cluster_wave, 1.74) \
  X(stage_start, 0.0286) \
  X(warp_start, 0.172) \
  X(register_start, 0.00691) \
  X(register_warp, 0.012) \
  X(register_step, 254) \
  X(async_step, 5.44) \
  X(register_latency, 0.617) \
  X(lone_stage, 0.0415) \
  X(lone_stage_tile, 0.00118) \
  X(repack_launch, 1.36) \
  X(cell_start, 1.42) \
  X(spread_bytes, 2.41e+06) \
  X(repack_bytes, 3.12e+06) \
  X(fill, 0.0596) \
  X(cycle, 0.000313) \
  X(clock, 0.167) \
  X(shared_reads, 0.517) \
  X(multicast_cycles, 15.5) \
  X(block_barrier_cycles, 663) \
  X(fma_barrier_cycles, 909) \
  X(register_copy_cycles, 0.0463) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.0911) \
  X(promotion_wait, 0.0563) \
  X(promoting_teams, 0.676) \
  X(weight_cycles, 0.0468) \
  X(weight_wait, 1.06) \
  X(weight_fill, 0.356) \
  X(weight_hold, 0.174) \
  X(weight_lockstep, 0.0439) \
  X(weight_step, 223) \
  X(scale_cycles, 0.982) \
  X(scale_copy, 0.608) \
  X(fma_load, 1.66) \
  X(fma_k_major, 0.00782) \
  X(fma_crowded, 0.106) \
  X(fma_long, 0.307) \
  X(fma_step, 135) \
  X(early_packing, 0.752) \
  X(short_run, 0.0369) \
  X(straddled_run, 0.263) \
  X(run_of_stages, 0.505) \
  X(fixed_order, 0.0403) \
  X(piece_cycles, 1.53) \
  X(box_cycles, 18.1) \
  X(straddle, 0.75) \
  X(half_sector, 0.823) \
  X(overhang_cycles, 4.04) \
  X(past_k_cycles, 7.73) \
  X(past_k_lines, 0.799) \
  X(paired_sms, 0.074) \
  X(late_fetch, 0.213) \
  X(busy_sms, 0.687) \
  X(latency, 0.882) \
  X(hold, 0.352) \
  X(dram_bytes, 4.67e+06) \
  X(streaming_gain, 1.5) \
  X(least_in_flight, 1.04e+05) \
  X(reread, 0.351) \
  X(lone_reread, 0.0802) \
  X(split_reread, 0.392) \
  X(drift, 1.78) \
  X(partial_write, 0.0759) \
  X(tile_start, 0.0219) \
  X(chunk_time, 0.192) \
  X(value_time, 0.00318) \
  X(buffer_wait, 0.103) \
  X(input_wait, 0.915) \
  X(gated_wait, 0.321) \
  X(functor_cycles, 0.0112) \
  X(store_bytes, 4.76e+04) \
  X(unaligned_store, 5.88e-06) \
  X(unaligned_write, 9.12e-06) \
  X(hidden_by_block, 0.489) \
  X(hidden_by_holding, 0.852) \
  X(holding_cover, 0.276) \
  X(alternate, 0.545) \
  X(store_contention, 0.074) \
  X(layer_bytes, 2.75e+04) \
  X(slice_latency, 0.428) \
  X(layered_combine, 0.0527) \
  X(late_combine, 0.0362) \
  X(patch_atom, 0.133) \
  X(slice_pass, 0.432) \
  X(partial_bytes, 2.2e+06) \
  X(math_energy, 7.31e-06) \
  X(shared_energy, 9.1e-06) \
  X(l2_energy, 4.56e-08) \
  X(idle_power, 0.381) \
  X(step_hardness, 3.67) \
  X(memory_hardness, 3.91) \
  X(power_hardness, 5.03) \
  X(multicast_latency, 0.0342) \
  X(lone_multicast, 0.228) \
  X(wide_cluster, 0.0145) \
  X(paired_layers, 0.172) \
  X(unaligned_across, 2.64) \
  X(packed_epilogue, 0.472) \
  X(deep_queue, 0.379) \
  X(idle_rows, 0.371) \
  X(scaled_wait, 0.0979) \
  X(last_of_teams, 0.611) \
  X(lone_team, 0.773) \
  X(last_held, 0.908) \
  X(unaligned_run, 0.565) \
  X(l2_bytes, 6.44e+04) \
  X(merging, 0.0808) \
  X(merging_drift, 0.382) \
  X(floor_hardness, 2.98)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
