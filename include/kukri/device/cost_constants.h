/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 0.542) \
  X(launch, 0.573) \
  X(cluster_launch, 0.0623) \
  X(wide_cluster_launch, 0.054) \
  X(multicast_start, 0.116) \
  X(partition_start, 0.141) \
  X(co_residence, 0.177) \
  X(whole_sm_start, 0.05) \
  X(cluster_wave, 0.5) \
  X(crowded_start, 0.441) \
  X(stage_start, 0.0127) \
  X(multistage_start, 0.0609) \
  X(warp_start, 0.0328) \
  X(register_start, 0.12) \
  X(register_step, 200) \
  X(register_latency, 0.7) \
  X(lone_stage, 0.3) \
  X(repack_launch, 1.8) \
  X(cell_start, 1.5) \
  X(spread_bytes, 2e+06) \
  X(repack_bytes, 2.79e+06) \
  X(fill, 0.233) \
  X(drain, 0.0485) \
  X(cycle, 0.000366) \
  X(clock, 0.0386) \
  X(shared_reads, 0.626) \
  X(multicast_cycles, 31.8) \
  X(block_barrier_cycles, 923) \
  X(fma_barrier_cycles, 337) \
  X(register_copy_cycles, 0.06) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.111) \
  X(promotion_wait, 0.202) \
  X(crowded_promotion, 0.1) \
  X(weight_cycles, 0.025) \
  X(weight_wait, 0.6) \
  X(weight_stall, 0.15) \
  X(scale_cycles, 1) \
  X(scale_copy, 0.2) \
  X(fma_load, 1.68) \
  X(fma_k_major, 0.162) \
  X(fma_long, 0.26) \
  X(early_packing, 0.221) \
  X(packing, 0.0152) \
  X(sm_bytes, 2.54e+06) \
  X(miss_bytes, 3.62e+05) \
  X(miss_decay, 1.66) \
  X(multicast_bytes, 2.2e+06) \
  X(short_run, 0.0243) \
  X(straddled_run, 0.229) \
  X(fixed_order, 0.0791) \
  X(piece_cycles, 1.11) \
  X(box_cycles, 9.58) \
  X(narrow_piece, 0.0671) \
  X(straddle, 1.47) \
  X(half_sector, 0.578) \
  X(overhang_cycles, 3.11) \
  X(past_k_cycles, 1.38) \
  X(past_k_lines, 1) \
  X(paired_sms, 0.553) \
  X(busy_sms, 0.325) \
  X(loaded_latency, 0.146) \
  X(latency, 1) \
  X(l2_bytes, 5.44e+07) \
  X(dram_bytes, 3.65e+06) \
  X(streaming_gain, 0.476) \
  X(reread, 0.301) \
  X(split_reread, 0.123) \
  X(drift, 1.5) \
  X(partial_write, 0.752) \
  X(tile_start, 0.226) \
  X(chunk_time, 0.0354) \
  X(edge_chunk, 0.0214) \
  X(refill, 0.221) \
  X(value_time, 0.00296) \
  X(buffer_wait, 0.0902) \
  X(input_wait, 0.4) \
  X(functor_cycles, 0.012) \
  X(store_bytes, 5.64e+04) \
  X(unaligned_store, 3.05e-05) \
  X(unaligned_write, 2e-05) \
  X(register_tile, 0.04) \
  X(hidden_epilogue, 0.0321) \
  X(hidden_by_block, 0.411) \
  X(alternate, 0.497) \
  X(block_alternate, 0.2) \
  X(store_contention, 0.037) \
  X(layer_bytes, 2.8e+04) \
  X(layer_latency, 0.1) \
  X(slice_latency, 0.552) \
  X(patch_atom, 0.0786) \
  X(slice_pass, 0.288) \
  X(per_slice, 0.00426) \
  X(partial_bytes, 1.8e+06) \
  X(math_energy, 4.68e-05) \
  X(shared_energy, 5.91e-05) \
  X(l2_energy, 6.77e-08) \
  X(step_hardness, 5.05) \
  X(memory_hardness, 2.92) \
  X(power_hardness, 3.54) \
  X(floor_hardness, 8.25)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
