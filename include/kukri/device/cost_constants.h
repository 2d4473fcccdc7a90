/// @file
/// The constants of the cost model. They are fitted together, so none is a measurement of the hardware on its own.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, value)` for each constant. Times are in microseconds, rates are per microsecond, and energies are in
/// microseconds at the power limit. `kukri_fit_cost_model` fits them to an H100 and prints this list.
#define KUKRI_COST_CONSTANTS(X) \
  X(least_time, 0.592) \
  X(launch, 0.565) \
  X(cluster_launch, 0.124) \
  X(wide_cluster_launch, 0.0678) \
  X(multicast_start, 0.159) \
  X(partition_start, 0.117) \
  X(co_residence, 0.221) \
  X(crowded_start, 0.507) \
  X(register_start, 2.97) \
  X(repack_launch, 3.82) \
  X(repack_bytes, 2.73e+06) \
  X(fill, 0.183) \
  X(drain, 0.0728) \
  X(cycle, 0.000365) \
  X(clock, 0.0707) \
  X(shared_reads, 0.405) \
  X(multicast_cycles, 89) \
  X(block_barrier_cycles, 526) \
  X(register_copy_cycles, 0.0977) \
  X(gather_cycles, 0.0321) \
  X(exposed_wait, 0.0584) \
  X(promotion_wait, 0.2) \
  X(fma_load, 1.5) \
  X(fma_k_major, 0.271) \
  X(fma_long, 0.289) \
  X(early_packing, 0.205) \
  X(packing, 0.0591) \
  X(sm_bytes, 1.24e+06) \
  X(miss_bytes, 2.5e+05) \
  X(miss_decay, 0.812) \
  X(multicast_bytes, 1.36e+06) \
  X(short_run, 0.0519) \
  X(straddled_run, 0.228) \
  X(fixed_order, 0.0267) \
  X(piece_cycles, 0.93) \
  X(box_cycles, 14.4) \
  X(narrow_piece, 0.16) \
  X(straddle, 1.69) \
  X(half_sector, 1.08) \
  X(overhang_cycles, 2.91) \
  X(past_k_cycles, 0.747) \
  X(paired_sms, 0.646) \
  X(latency, 0.935) \
  X(l2_bytes, 3.77e+07) \
  X(dram_bytes, 3.48e+06) \
  X(streaming_gain, 0.154) \
  X(reread, 0.208) \
  X(split_reread, 0.381) \
  X(drift, 0.61) \
  X(partial_write, 0.23) \
  X(tile_start, 0.431) \
  X(chunk_time, 0.0363) \
  X(edge_chunk, 0.0355) \
  X(buffer_wait, 0.0811) \
  X(store_bytes, 4.06e+04) \
  X(unaligned_store, 5.07e-05) \
  X(register_tile, 0.313) \
  X(hidden_epilogue, 0.134) \
  X(hidden_by_block, 0.191) \
  X(alternate, 0.42) \
  X(store_contention, 0.0415) \
  X(layer_bytes, 2.81e+04) \
  X(slice_latency, 0.44) \
  X(patch_atom, 0.6) \
  X(slice_pass, 0.394) \
  X(per_slice, 0.00702) \
  X(partial_bytes, 2.38e+06) \
  X(math_energy, 0.00016) \
  X(shared_energy, 6.58e-05) \
  X(l2_energy, 5.94e-08) \
  X(step_hardness, 5.65) \
  X(memory_hardness, 4.36) \
  X(power_hardness, 3.11) \
  X(floor_hardness, 7.49)
// clang-format on

struct CostModel {
#define KUKRI_X(name, value) double name = value;
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
