/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 0.603) \
  X(launch, 0.0999) \
  X(cluster_launch, 0.104) \
  X(wide_cluster_launch, 0.0758) \
  X(cluster_member, 0.0259) \
  X(multicast_start, 0.139) \
  X(partition_start, 0.21) \
  X(co_residence, 0.295) \
  X(cluster_wave, 1.47) \
  X(stage_start, 0.0269) \
  X(warp_start, 0.171) \
  X(register_start, 0.0059) \
  X(register_warp, 0.0109) \
  X(register_step, 236) \
  X(async_step, 6.24) \
  X(register_latency, 0.617) \
  X(lone_stage, 0.0355) \
  X(lone_stage_tile, 0.00128) \
  X(repack_launch, 1.27) \
  X(cell_start, 1.49) \
  X(spread_bytes, 2.44e+06) \
  X(repack_bytes, 3.58e+06) \
  X(fill, 0.06) \
  X(cycle, 0.000328) \
  X(clock, 0.174) \
  X(shared_reads, 0.563) \
  X(multicast_cycles, 16.3) \
  X(block_barrier_cycles, 612) \
  X(fma_barrier_cycles, 618) \
  X(register_copy_cycles, 0.048) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.103) \
  X(promotion_wait, 0.0492) \
  X(promoting_teams, 0.734) \
  X(decode_cycles, 0.0396) \
  X(decode_wait, 1.15) \
  X(decode_fill, 0.367) \
  X(decode_hold, 0.14) \
  X(decode_lockstep, 0.039) \
  X(decode_step, 285) \
  X(extras_load, 1.06) \
  X(extras_copy, 0.574) \
  X(fma_load, 1.63) \
  X(fma_k_major, 0.00638) \
  X(fma_crowded, 0.11) \
  X(fma_long, 0.345) \
  X(fma_step, 101) \
  X(early_packing, 0.702) \
  X(short_run, 0.027) \
  X(straddled_run, 0.201) \
  X(page, 0.00585) \
  X(run_of_stages, 0.527) \
  X(fixed_order, 0.0617) \
  X(piece_cycles, 1.69) \
  X(box_cycles, 10.5) \
  X(straddle, 0.936) \
  X(half_sector, 0.718) \
  X(overhang_cycles, 4.69) \
  X(past_k_cycles, 6.72) \
  X(past_k_lines, 0.914) \
  X(paired_sms, 0.0931) \
  X(late_fetch, 0.202) \
  X(busy_sms, 0.564) \
  X(latency, 0.858) \
  X(hold, 0.445) \
  X(dram_bytes, 4.47e+06) \
  X(streaming_gain, 1.71) \
  X(least_in_flight, 9.57e+04) \
  X(reread, 0.271) \
  X(lone_reread, 0.0466) \
  X(split_reread, 0.396) \
  X(drift, 1.95) \
  X(partial_write, 0.0676) \
  X(tile_start, 0.0199) \
  X(chunk_time, 0.165) \
  X(value_time, 0.00318) \
  X(buffer_wait, 0.0905) \
  X(input_wait, 0.898) \
  X(matrices_wait, 0.31) \
  X(functor_cycles, 0.0116) \
  X(store_bytes, 4.07e+04) \
  X(unaligned_store, 8.12e-06) \
  X(unaligned_write, 8.3e-06) \
  X(hidden_by_block, 0.46) \
  X(hidden_by_holding, 0.841) \
  X(holding_cover, 0.253) \
  X(alternate, 0.572) \
  X(store_contention, 0.062) \
  X(layer_bytes, 2.63e+04) \
  X(slice_latency, 0.328) \
  X(layered_combine, 0.061) \
  X(late_combine, 0.025) \
  X(patch_atom, 0.115) \
  X(slice_pass, 0.388) \
  X(partial_bytes, 2.06e+06) \
  X(math_energy, 7.25e-06) \
  X(shared_energy, 9.11e-06) \
  X(l2_energy, 5.47e-08) \
  X(idle_power, 0.383) \
  X(step_hardness, 5.12) \
  X(memory_hardness, 3.64) \
  X(power_hardness, 4.95) \
  X(multicast_latency, 0.0271) \
  X(lone_multicast, 0.243) \
  X(wide_packing, 0.108) \
  X(paired_layers, 0.107) \
  X(unaligned_across, 3.02) \
  X(packed_epilogue, 0.545) \
  X(deep_queue, 0.24) \
  X(idle_rows, 0.291) \
  X(extras_wait, 0.105) \
  X(last_of_teams, 0.627) \
  X(lone_team, 0.861) \
  X(last_held, 1.11) \
  X(unaligned_run, 0.842) \
  X(l2_bytes, 5.51e+04) \
  X(merging, 0.0947) \
  X(layered_merging, 0.0672) \
  X(short_chunk, 0.0584) \
  X(shared_line, 0.12) \
  X(merging_drift, 0.301) \
  X(floor_hardness, 1.9)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
