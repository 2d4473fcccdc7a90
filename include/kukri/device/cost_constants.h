/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 0.945) \
  X(launch, 0.64) \
  X(cluster_launch, 0.0927) \
  X(wide_cluster_launch, 0.17) \
  X(multicast_start, 0.515) \
  X(partition_start, 0.209) \
  X(co_residence, 0.201) \
  X(whole_sm_start, 0.0397) \
  X(cluster_wave, 3.5) \
  X(crowded_start, 0.0419) \
  X(stage_start, 0.00768) \
  X(multistage_start, 0.0159) \
  X(warp_start, 0.0341) \
  X(register_start, 0.068) \
  X(register_step, 398) \
  X(register_latency, 0.212) \
  X(lone_stage, 0.149) \
  X(repack_launch, 1.52) \
  X(cell_start, 2.5) \
  X(spread_bytes, 1.9e+06) \
  X(repack_bytes, 3.08e+06) \
  X(fill, 0.0851) \
  X(drain, 0.0209) \
  X(cycle, 0.000363) \
  X(clock, 0.0133) \
  X(shared_reads, 0.474) \
  X(multicast_cycles, 12.3) \
  X(block_barrier_cycles, 1.57e+03) \
  X(fma_barrier_cycles, 746) \
  X(register_copy_cycles, 0.00386) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.289) \
  X(promotion_wait, 0.134) \
  X(crowded_promotion, 0.00918) \
  X(weight_cycles, 0.0505) \
  X(weight_wait, 1.84) \
  X(weight_stall, 0.524) \
  X(scale_cycles, 1.47) \
  X(scale_copy, 1.76) \
  X(fma_load, 1.57) \
  X(fma_k_major, 0.201) \
  X(fma_long, 0.19) \
  X(early_packing, 0.225) \
  X(packing, 0.00461) \
  X(sm_bytes, 2.19e+06) \
  X(miss_bytes, 4.76e+05) \
  X(miss_decay, 1.01) \
  X(multicast_bytes, 1.23e+07) \
  X(short_run, 0.0117) \
  X(straddled_run, 0.234) \
  X(fixed_order, 0.0795) \
  X(piece_cycles, 1.05) \
  X(box_cycles, 15.7) \
  X(narrow_piece, 0.0139) \
  X(straddle, 0.71) \
  X(half_sector, 0.77) \
  X(overhang_cycles, 2.13) \
  X(past_k_cycles, 5.43) \
  X(past_k_lines, 0.296) \
  X(paired_sms, 0.0449) \
  X(busy_sms, 1.48) \
  X(loaded_latency, 0.0306) \
  X(latency, 0.857) \
  X(l2_bytes, 6.38e+07) \
  X(dram_bytes, 6.03e+06) \
  X(streaming_gain, 1.71) \
  X(reread, 0.586) \
  X(split_reread, 0.4) \
  X(drift, 2.12) \
  X(partial_write, 0.604) \
  X(tile_start, 0.122) \
  X(chunk_time, 0.115) \
  X(edge_chunk, 0.0173) \
  X(refill, 0.0254) \
  X(value_time, 0.00462) \
  X(buffer_wait, 0.0783) \
  X(input_wait, 1.37) \
  X(functor_cycles, 0.00886) \
  X(store_bytes, 1.11e+05) \
  X(unaligned_store, 1.1e-05) \
  X(unaligned_write, 4.41e-06) \
  X(register_tile, 0.0168) \
  X(hidden_epilogue, 0.0068) \
  X(hidden_by_block, 0.582) \
  X(alternate, 0.991) \
  X(block_alternate, 0.0286) \
  X(store_contention, 0.422) \
  X(layer_bytes, 2.87e+04) \
  X(layer_latency, 0.028) \
  X(slice_latency, 0.266) \
  X(patch_atom, 0.233) \
  X(slice_pass, 0.581) \
  X(per_slice, 0.00231) \
  X(partial_bytes, 1.83e+06) \
  X(math_energy, 2.23e-05) \
  X(shared_energy, 2.52e-05) \
  X(l2_energy, 2.9e-08) \
  X(step_hardness, 4.16) \
  X(memory_hardness, 12.5) \
  X(power_hardness, 4.44) \
  X(multicast_latency, 0.16) \
  X(lone_multicast, 0.313) \
  X(wide_cluster, 0.0433) \
  X(weight_lockstep, 0.0305) \
  X(paired_layers, 0.104) \
  X(unaligned_across, 3.46) \
  X(packed_epilogue, 0.197) \
  X(along_start, 0.149) \
  X(deep_queue, 0.909) \
  X(idle_rows, 0.726) \
  X(weight_queue, 0.0612) \
  X(floor_hardness, 14.3)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
