/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 0.938) \
  X(launch, 0.42) \
  X(cluster_launch, 0.0946) \
  X(wide_cluster_launch, 0.203) \
  X(multicast_start, 0.359) \
  X(partition_start, 0.139) \
  X(co_residence, 0.296) \
  X(whole_sm_start, 0.0337) \
  X(cluster_wave, 1.45) \
  X(crowded_start, 0.079) \
  X(stage_start, 0.00746) \
  X(multistage_start, 0.025) \
  X(warp_start, 0.0295) \
  X(register_start, 0.113) \
  X(register_step, 381) \
  X(register_latency, 0.241) \
  X(lone_stage, 0.158) \
  X(repack_launch, 1.52) \
  X(cell_start, 2.79) \
  X(spread_bytes, 2.09e+06) \
  X(repack_bytes, 3.15e+06) \
  X(fill, 0.0928) \
  X(drain, 0.0282) \
  X(cycle, 0.000337) \
  X(clock, 0.0167) \
  X(shared_reads, 0.514) \
  X(multicast_cycles, 29.2) \
  X(block_barrier_cycles, 1.41e+03) \
  X(fma_barrier_cycles, 807) \
  X(register_copy_cycles, 0.00703) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.345) \
  X(promotion_wait, 0.21) \
  X(crowded_promotion, 0.0192) \
  X(weight_cycles, 0.0493) \
  X(weight_wait, 1.8) \
  X(weight_stall, 0.103) \
  X(scale_cycles, 0.72) \
  X(scale_copy, 0.63) \
  X(fma_load, 1.67) \
  X(fma_k_major, 0.224) \
  X(fma_long, 0.182) \
  X(early_packing, 0.267) \
  X(packing, 0.00584) \
  X(sm_bytes, 3.01e+06) \
  X(miss_bytes, 3.9e+05) \
  X(miss_decay, 0.999) \
  X(multicast_bytes, 7.02e+06) \
  X(short_run, 0.0109) \
  X(straddled_run, 0.185) \
  X(fixed_order, 0.116) \
  X(piece_cycles, 0.928) \
  X(box_cycles, 19) \
  X(narrow_piece, 0.0237) \
  X(straddle, 1.51) \
  X(half_sector, 0.453) \
  X(overhang_cycles, 2.96) \
  X(past_k_cycles, 3.99) \
  X(past_k_lines, 0.646) \
  X(paired_sms, 0.105) \
  X(busy_sms, 1.2) \
  X(loaded_latency, 0.0475) \
  X(latency, 0.806) \
  X(l2_bytes, 6.38e+07) \
  X(dram_bytes, 4.24e+06) \
  X(streaming_gain, 1.67) \
  X(reread, 0.277) \
  X(split_reread, 0.548) \
  X(drift, 2.61) \
  X(partial_write, 0.318) \
  X(tile_start, 0.42) \
  X(chunk_time, 0.0362) \
  X(edge_chunk, 0.00975) \
  X(refill, 0.048) \
  X(value_time, 0.00478) \
  X(buffer_wait, 0.146) \
  X(input_wait, 1.17) \
  X(functor_cycles, 0.00694) \
  X(store_bytes, 7.69e+04) \
  X(unaligned_store, 2.07e-05) \
  X(unaligned_write, 5.72e-06) \
  X(register_tile, 0.0247) \
  X(hidden_epilogue, 0.0118) \
  X(hidden_by_block, 0.436) \
  X(alternate, 0.591) \
  X(block_alternate, 0.0507) \
  X(store_contention, 0.299) \
  X(layer_bytes, 2.66e+04) \
  X(layer_latency, 0.0418) \
  X(slice_latency, 0.263) \
  X(patch_atom, 0.103) \
  X(slice_pass, 0.746) \
  X(per_slice, 0.0023) \
  X(partial_bytes, 1.54e+06) \
  X(math_energy, 2.36e-05) \
  X(shared_energy, 2.66e-05) \
  X(l2_energy, 4.66e-08) \
  X(step_hardness, 3.56) \
  X(memory_hardness, 3.08) \
  X(power_hardness, 2.69) \
  X(multicast_latency, 0.121) \
  X(lone_multicast, 0.543) \
  X(wide_cluster, 0.0313) \
  X(weight_lockstep, 0.072) \
  X(paired_layers, 0.0403) \
  X(unaligned_across, 1.59) \
  X(packed_epilogue, 0.183) \
  X(along_start, 0.0998) \
  X(floor_hardness, 14.2)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
