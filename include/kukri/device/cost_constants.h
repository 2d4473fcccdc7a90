/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 1.04) \
  X(launch, 0.125) \
  X(cluster_launch, 0.162) \
  X(wide_cluster_launch, 0.14) \
  X(cluster_member, 0.0254) \
  X(multicast_start, 0.231) \
  X(partition_start, 0.223) \
  X(co_residence, 0.272) \
  X(cluster_wave, 2.44) \
  X(stage_start, 0.0176) \
  X(warp_start, 0.18) \
  X(register_start, 0.021) \
  X(register_warp, 0.0116) \
  X(register_step, 160) \
  X(async_step, 3.41) \
  X(register_latency, 0.443) \
  X(lone_stage, 0.098) \
  X(lone_stage_tile, 0.00327) \
  X(repack_launch, 1.55) \
  X(cell_start, 1.13) \
  X(spread_bytes, 5.51e+06) \
  X(repack_bytes, 3.18e+06) \
  X(fill, 0.0564) \
  X(cycle, 0.000317) \
  X(clock, 0.145) \
  X(shared_reads, 0.575) \
  X(multicast_cycles, 13.5) \
  X(block_barrier_cycles, 1.08e+03) \
  X(fma_barrier_cycles, 358) \
  X(register_copy_cycles, 0.0329) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.119) \
  X(promotion_wait, 0.0523) \
  X(promoting_teams, 0.305) \
  X(weight_cycles, 0.0442) \
  X(weight_wait, 1.23) \
  X(weight_fill, 0.553) \
  X(weight_hold, 0.583) \
  X(weight_lockstep, 0.0944) \
  X(weight_step, 229) \
  X(scale_cycles, 2.53) \
  X(scale_copy, 1.23) \
  X(fma_load, 1.75) \
  X(fma_k_major, 0.0354) \
  X(fma_crowded, 0.12) \
  X(fma_long, 0.344) \
  X(fma_step, 107) \
  X(early_packing, 0.733) \
  X(sm_bytes, 5e+05) \
  X(miss_bytes, 1.18e+06) \
  X(miss_decay, 1.05) \
  X(short_run, 0.127) \
  X(straddled_run, 0.382) \
  X(run_of_stages, 0.427) \
  X(fixed_order, 0.0487) \
  X(piece_cycles, 1.24) \
  X(box_cycles, 22.4) \
  X(straddle, 0.936) \
  X(half_sector, 0.969) \
  X(overhang_cycles, 3.24) \
  X(past_k_cycles, 5.99) \
  X(past_k_lines, 0.278) \
  X(paired_sms, 0.142) \
  X(late_fetch, 0.205) \
  X(busy_sms, 0.349) \
  X(latency, 0.811) \
  X(hold, 0.331) \
  X(dram_bytes, 4.67e+06) \
  X(streaming_gain, 0.935) \
  X(least_in_flight, 1.55e+05) \
  X(reread, 0.209) \
  X(lone_reread, 0.107) \
  X(split_reread, 0.593) \
  X(ragged_drift, 0.275) \
  X(standby_gain, 0.436) \
  X(drift, 1.46) \
  X(partial_write, 0.145) \
  X(tile_start, 0.0947) \
  X(chunk_time, 0.127) \
  X(value_time, 0.00283) \
  X(buffer_wait, 0.109) \
  X(input_wait, 0.586) \
  X(functor_cycles, 0.0108) \
  X(store_bytes, 5.14e+04) \
  X(unaligned_store, 1.69e-05) \
  X(unaligned_write, 1.87e-05) \
  X(hidden_by_block, 0.531) \
  X(alternate, 0.969) \
  X(store_contention, 0.328) \
  X(layer_bytes, 3.16e+04) \
  X(slice_latency, 0.312) \
  X(layered_combine, 0.0957) \
  X(late_combine, 0.0973) \
  X(patch_atom, 0.0737) \
  X(slice_pass, 0.678) \
  X(partial_bytes, 2.15e+06) \
  X(math_energy, 8.01e-06) \
  X(shared_energy, 9.34e-06) \
  X(l2_energy, 7.13e-08) \
  X(idle_power, 0.334) \
  X(step_hardness, 4.35) \
  X(memory_hardness, 3.55) \
  X(power_hardness, 3.48) \
  X(multicast_latency, 0.0753) \
  X(lone_multicast, 0.132) \
  X(wide_cluster, 0.0406) \
  X(paired_layers, 0.113) \
  X(unaligned_across, 1.02) \
  X(packed_epilogue, 0.725) \
  X(deep_queue, 0.359) \
  X(idle_rows, 0.405) \
  X(scaled_wait, 0.0866) \
  X(last_of_teams, 0.642) \
  X(floor_hardness, 4.51)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
