/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 1.18) \
  X(launch, 0.196) \
  X(cluster_launch, 0.183) \
  X(wide_cluster_launch, 0.111) \
  X(multicast_start, 0.169) \
  X(partition_start, 0.197) \
  X(co_residence, 0.294) \
  X(whole_sm_start, 0.0149) \
  X(cluster_wave, 2.75) \
  X(crowded_start, 0.063) \
  X(stage_start, 0.0165) \
  X(multistage_start, 0.00877) \
  X(warp_start, 0.192) \
  X(register_start, 0.0147) \
  X(register_step, 145) \
  X(register_latency, 0.17) \
  X(lone_stage, 0.106) \
  X(repack_launch, 1.53) \
  X(cell_start, 1.27) \
  X(spread_bytes, 4.51e+06) \
  X(repack_bytes, 3.34e+06) \
  X(fill, 0.0529) \
  X(drain, 0.0141) \
  X(cycle, 0.000327) \
  X(clock, 0.0295) \
  X(shared_reads, 0.607) \
  X(multicast_cycles, 12.9) \
  X(block_barrier_cycles, 1.51e+03) \
  X(fma_barrier_cycles, 642) \
  X(register_copy_cycles, 0.0298) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.188) \
  X(promotion_wait, 0.0623) \
  X(crowded_promotion, 0.00483) \
  X(weight_cycles, 0.0512) \
  X(weight_wait, 1.48) \
  X(weight_stall, 0.0835) \
  X(scale_cycles, 1.92) \
  X(scale_copy, 1.98) \
  X(fma_load, 2) \
  X(fma_k_major, 0.213) \
  X(fma_long, 0.382) \
  X(early_packing, 0.561) \
  X(packing, 0.00265) \
  X(sm_bytes, 9.11e+05) \
  X(miss_bytes, 8.86e+05) \
  X(miss_decay, 1) \
  X(multicast_bytes, 2.7e+07) \
  X(short_run, 0.0208) \
  X(straddled_run, 0.34) \
  X(fixed_order, 0.0806) \
  X(piece_cycles, 0.894) \
  X(box_cycles, 16.1) \
  X(narrow_piece, 0.00834) \
  X(straddle, 0.978) \
  X(half_sector, 0.998) \
  X(overhang_cycles, 2.57) \
  X(past_k_cycles, 3.94) \
  X(past_k_lines, 0.438) \
  X(paired_sms, 0.278) \
  X(busy_sms, 0.87) \
  X(loaded_latency, 0.0215) \
  X(latency, 0.771) \
  X(l2_bytes, 6.48e+07) \
  X(dram_bytes, 4.61e+06) \
  X(streaming_gain, 1.52) \
  X(reread, 0.196) \
  X(split_reread, 0.438) \
  X(ragged_drift, 0.304) \
  X(drift, 1.41) \
  X(partial_write, 0.255) \
  X(tile_start, 0.0912) \
  X(chunk_time, 0.133) \
  X(edge_chunk, 0.00356) \
  X(refill, 0.0143) \
  X(value_time, 0.00206) \
  X(buffer_wait, 0.101) \
  X(input_wait, 0.441) \
  X(functor_cycles, 0.0125) \
  X(store_bytes, 4.73e+04) \
  X(unaligned_store, 6.13e-06) \
  X(unaligned_write, 7.52e-06) \
  X(register_tile, 0.00627) \
  X(hidden_epilogue, 0.00428) \
  X(hidden_by_block, 0.591) \
  X(alternate, 1.02) \
  X(block_alternate, 0.0156) \
  X(store_contention, 0.27) \
  X(layer_bytes, 3.05e+04) \
  X(layer_latency, 0.0208) \
  X(slice_latency, 0.348) \
  X(patch_atom, 0.12) \
  X(slice_pass, 0.577) \
  X(per_slice, 0.00168) \
  X(partial_bytes, 2.06e+06) \
  X(math_energy, 9.07e-06) \
  X(shared_energy, 9.97e-06) \
  X(l2_energy, 2.83e-08) \
  X(step_hardness, 3.62) \
  X(memory_hardness, 3.42) \
  X(power_hardness, 1.57) \
  X(multicast_latency, 0.0615) \
  X(lone_multicast, 0.288) \
  X(wide_cluster, 0.0348) \
  X(weight_lockstep, 0.0146) \
  X(paired_layers, 0.157) \
  X(unaligned_across, 3.11) \
  X(packed_epilogue, 0.7) \
  X(along_start, 0.00566) \
  X(deep_queue, 0.32) \
  X(idle_rows, 0.421) \
  X(weight_queue, 0.0174) \
  X(weight_latency, 1.48) \
  X(scaled_wait, 0.129) \
  X(last_of_teams, 0.622) \
  X(floor_hardness, 17.1)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
