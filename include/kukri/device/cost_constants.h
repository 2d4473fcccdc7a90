/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 1.26) \
  X(launch, 0.33) \
  X(cluster_launch, 0.167) \
  X(wide_cluster_launch, 0.156) \
  X(multicast_start, 0.144) \
  X(partition_start, 0.191) \
  X(co_residence, 0.305) \
  X(whole_sm_start, 0.0192) \
  X(cluster_wave, 2.77) \
  X(crowded_start, 0.109) \
  X(stage_start, 0.0142) \
  X(multistage_start, 0.00959) \
  X(warp_start, 0.154) \
  X(register_start, 0.0275) \
  X(register_step, 261) \
  X(register_latency, 0.183) \
  X(lone_stage, 0.114) \
  X(repack_launch, 1.59) \
  X(cell_start, 1.29) \
  X(spread_bytes, 4.08e+06) \
  X(repack_bytes, 3.31e+06) \
  X(fill, 0.0553) \
  X(drain, 0.0144) \
  X(cycle, 0.000312) \
  X(clock, 0.0208) \
  X(shared_reads, 0.644) \
  X(multicast_cycles, 13.3) \
  X(block_barrier_cycles, 1.33e+03) \
  X(fma_barrier_cycles, 1.34e+03) \
  X(register_copy_cycles, 0.0161) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.218) \
  X(promotion_wait, 0.107) \
  X(crowded_promotion, 0.00502) \
  X(weight_cycles, 0.0512) \
  X(weight_wait, 2.31) \
  X(weight_stall, 0.205) \
  X(scale_cycles, 1.88) \
  X(scale_copy, 1.7) \
  X(fma_load, 2.09) \
  X(fma_k_major, 0.128) \
  X(fma_long, 0.317) \
  X(early_packing, 0.393) \
  X(packing, 0.00311) \
  X(sm_bytes, 1.34e+06) \
  X(miss_bytes, 8.36e+05) \
  X(miss_decay, 1.05) \
  X(multicast_bytes, 2.42e+07) \
  X(short_run, 0.0105) \
  X(straddled_run, 0.251) \
  X(fixed_order, 0.0578) \
  X(piece_cycles, 0.945) \
  X(box_cycles, 10.8) \
  X(narrow_piece, 0.0093) \
  X(straddle, 1.08) \
  X(half_sector, 1.72) \
  X(overhang_cycles, 2.58) \
  X(past_k_cycles, 5.14) \
  X(past_k_lines, 0.583) \
  X(paired_sms, 0.177) \
  X(busy_sms, 1.12) \
  X(loaded_latency, 0.022) \
  X(latency, 0.864) \
  X(l2_bytes, 6.65e+07) \
  X(dram_bytes, 4.91e+06) \
  X(streaming_gain, 1.47) \
  X(reread, 0.319) \
  X(split_reread, 0.346) \
  X(drift, 2.72) \
  X(partial_write, 0.578) \
  X(tile_start, 0.0791) \
  X(chunk_time, 0.127) \
  X(edge_chunk, 0.00661) \
  X(refill, 0.0146) \
  X(value_time, 0.00218) \
  X(buffer_wait, 0.133) \
  X(input_wait, 0.687) \
  X(functor_cycles, 0.00564) \
  X(store_bytes, 5.29e+04) \
  X(unaligned_store, 5.33e-06) \
  X(unaligned_write, 4.01e-06) \
  X(register_tile, 0.011) \
  X(hidden_epilogue, 0.00482) \
  X(hidden_by_block, 0.69) \
  X(alternate, 0.909) \
  X(block_alternate, 0.0181) \
  X(store_contention, 0.159) \
  X(layer_bytes, 2.99e+04) \
  X(layer_latency, 0.0279) \
  X(slice_latency, 0.266) \
  X(patch_atom, 0.142) \
  X(slice_pass, 0.426) \
  X(per_slice, 0.00244) \
  X(partial_bytes, 2.15e+06) \
  X(math_energy, 1.03e-05) \
  X(shared_energy, 1.1e-05) \
  X(l2_energy, 2.29e-08) \
  X(step_hardness, 2.76) \
  X(memory_hardness, 3.72) \
  X(power_hardness, 1.57) \
  X(multicast_latency, 0.0665) \
  X(lone_multicast, 0.469) \
  X(wide_cluster, 0.0341) \
  X(weight_lockstep, 0.0162) \
  X(paired_layers, 0.242) \
  X(unaligned_across, 6.37) \
  X(packed_epilogue, 0.661) \
  X(along_start, 0.00685) \
  X(deep_queue, 0.464) \
  X(idle_rows, 0.294) \
  X(weight_queue, 0.0208) \
  X(weight_latency, 0.672) \
  X(scaled_wait, 0.151) \
  X(last_of_teams, 0.556) \
  X(floor_hardness, 22.8)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
