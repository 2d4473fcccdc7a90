/// @file
/// What the cost model knows of a GPU.
#pragma once

namespace kukri::detail {

// clang-format off
/// Calls `X(name, guess, unit, meaning)` for each figure. `tools/fit/measure_gpu.py` finds those that best explain the times of
/// many launches, so they are what a GEMM gets, and not the peaks of a data sheet.
#define KUKRI_GPU_FIGURES(X) \
  X(launch_time, 0.5, "us", "What any launch takes") \
  X(setup_time, 0.8, "us", "What a launch adds that has blocks for every SM") \
  X(code_time, 0.025, "us", "What a kernel adds for each 1024 sums of its largest tile, which make its code longer") \
  X(split_time, 0.45, "us", "What a kernel adds that can split K") \
  X(cluster_time, 0.2, "us", "What each doubling of a cluster's size adds") \
  X(pass_time, 1.1, "us", "What a kernel that adds up slices takes at least. One that repacks takes it twice") \
  X(latency, 0.85, "us", "From asking for a tile to having it") \
  X(load_latency, 0.4, "us", "The same for a thread's load") \
  X(dram_rate, 3000, "GB/s", "Of all SMs together") \
  X(l2_rate, 10000, "GB/s", "The same, from L2") \
  X(pass_rate, 4400, "GB/s", "At which a pass reads and writes") \
  X(store_rate, 55, "GB/s", "Out of one SM") \
  X(cluster_rate, 25, "GB/s", "Of sums from one SM to another") \
  X(line_cycles, 1.2, "cycles", "In which TMA fetches from one cache line") \
  X(zero_cycles, 5.5, "cycles", "In which it fills a line with zeros") \
  X(step_cycles, 40, "cycles", "What each warpgroup adds to the arithmetic of a step. Mostly two count at least") \
  X(copy_cycles, 6, "cycles", "In which threads copy 128 bytes through their registers") \
  X(decode_cycles, 3.5, "cycles", "In which an SM decodes 128 elements of an operand") \
  X(issue_cycles, 0.6, "cycles", "Of an SM, for an instruction of a direct kernel's warp") \
  X(touch_cycles, 1.0, "cycles", "Of an SM, for each line that a warp loads from or sector that it stores to") \
  X(chunk_time, 0.25, "us", "For which a warp works on a chunk of the epilogue") \
  X(element_time, 0.08, "ns", "Of an SM, for an output that is not aligned") \
  X(exposed_share, 0.7, "1", "What is felt of an epilogue while another team, block or launch works beside it") \
  X(wait_share, 0.35, "1", "What a lone warpgroup adds to its arithmetic if it waits for its own instructions") \
  X(merged_share, 0.45, "1", "Of a read from L2, what each other block that wants it gets free, times the stages") \
  X(reread_share, 0.12, "1", "Of the repeated reads of operands beyond L2's size, those that go to DRAM")
// clang-format on

/// What the driver tells of a kind of GPU.
struct GpuProperties {
  int arch = 0;  ///< The compute capability, such as 90.
  int sm_count = 0;
  int megahertz = 0;    ///< The most.
  int memory_rate = 0;  ///< The peak, in GB/s.

  bool operator==(const GpuProperties&) const = default;
};

struct GpuFigures {
  GpuProperties properties{};
#define KUKRI_X(name, guess, unit, meaning) double name = 0;
  KUKRI_GPU_FIGURES(KUKRI_X)
#undef KUKRI_X
};

}  // namespace kukri::detail
