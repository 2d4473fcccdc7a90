/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 0.905) \
  X(launch, 0.723) \
  X(cluster_launch, 0.112) \
  X(wide_cluster_launch, 0.161) \
  X(multicast_start, 0.267) \
  X(partition_start, 0.185) \
  X(co_residence, 0.188) \
  X(whole_sm_start, 0.0395) \
  X(cluster_wave, 2.3) \
  X(crowded_start, 0.12) \
  X(stage_start, 0.0159) \
  X(multistage_start, 0.0114) \
  X(warp_start, 0.0453) \
  X(register_start, 0.0633) \
  X(register_step, 399) \
  X(register_latency, 0.188) \
  X(lone_stage, 0.135) \
  X(repack_launch, 1.46) \
  X(cell_start, 2.5) \
  X(spread_bytes, 1.89e+06) \
  X(repack_bytes, 3.07e+06) \
  X(fill, 0.0651) \
  X(drain, 0.0177) \
  X(cycle, 0.000369) \
  X(clock, 0.0141) \
  X(shared_reads, 0.512) \
  X(multicast_cycles, 13.2) \
  X(block_barrier_cycles, 1.39e+03) \
  X(fma_barrier_cycles, 586) \
  X(register_copy_cycles, 0.00422) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.292) \
  X(promotion_wait, 0.108) \
  X(crowded_promotion, 0.00577) \
  X(weight_cycles, 0.0483) \
  X(weight_wait, 1.82) \
  X(weight_stall, 0.35) \
  X(scale_cycles, 1.39) \
  X(scale_copy, 1.96) \
  X(fma_load, 1.29) \
  X(fma_k_major, 0.194) \
  X(fma_long, 0.178) \
  X(early_packing, 0.213) \
  X(packing, 0.00329) \
  X(sm_bytes, 6.74e+05) \
  X(miss_bytes, 7.52e+05) \
  X(miss_decay, 1.15) \
  X(multicast_bytes, 1.73e+07) \
  X(short_run, 0.00678) \
  X(straddled_run, 0.223) \
  X(fixed_order, 0.0625) \
  X(piece_cycles, 0.772) \
  X(box_cycles, 13.4) \
  X(narrow_piece, 0.00996) \
  X(straddle, 1.13) \
  X(half_sector, 1.26) \
  X(overhang_cycles, 2.1) \
  X(past_k_cycles, 5.2) \
  X(past_k_lines, 0.337) \
  X(paired_sms, 0.109) \
  X(busy_sms, 1.05) \
  X(loaded_latency, 0.0216) \
  X(latency, 0.879) \
  X(l2_bytes, 6.73e+07) \
  X(dram_bytes, 5.05e+06) \
  X(streaming_gain, 0.943) \
  X(reread, 0.446) \
  X(split_reread, 0.368) \
  X(drift, 1.87) \
  X(partial_write, 0.596) \
  X(tile_start, 0.118) \
  X(chunk_time, 0.134) \
  X(edge_chunk, 0.0119) \
  X(refill, 0.0211) \
  X(value_time, 0.00404) \
  X(buffer_wait, 0.0751) \
  X(input_wait, 1.06) \
  X(functor_cycles, 0.00835) \
  X(store_bytes, 8.58e+04) \
  X(unaligned_store, 6.14e-06) \
  X(unaligned_write, 2.92e-06) \
  X(register_tile, 0.0294) \
  X(hidden_epilogue, 0.00523) \
  X(hidden_by_block, 0.611) \
  X(alternate, 1.05) \
  X(block_alternate, 0.0227) \
  X(store_contention, 0.322) \
  X(layer_bytes, 3.05e+04) \
  X(layer_latency, 0.0233) \
  X(slice_latency, 0.258) \
  X(patch_atom, 0.207) \
  X(slice_pass, 0.46) \
  X(per_slice, 0.00202) \
  X(partial_bytes, 1.83e+06) \
  X(math_energy, 1.18e-05) \
  X(shared_energy, 1.11e-05) \
  X(l2_energy, 2.55e-08) \
  X(step_hardness, 4.75) \
  X(memory_hardness, 6.6) \
  X(power_hardness, 1.51) \
  X(multicast_latency, 0.164) \
  X(lone_multicast, 0.169) \
  X(wide_cluster, 0.0398) \
  X(weight_lockstep, 0.0189) \
  X(paired_layers, 0.137) \
  X(unaligned_across, 4.64) \
  X(packed_epilogue, 0.232) \
  X(along_start, 0.0763) \
  X(deep_queue, 0.587) \
  X(idle_rows, 0.542) \
  X(weight_queue, 0.023) \
  X(weight_latency, 1.13) \
  X(scaled_wait, 0.133) \
  X(last_of_teams, 0.361) \
  X(floor_hardness, 14.7)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
