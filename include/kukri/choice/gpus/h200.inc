// NVIDIA H200. Written by tools/fit/measure_gpu.py; gpu_figures.h has the meanings.
{
    .properties = {90, 132, 1980, 4814},
    .launch_time = 0.321,  // us
    .setup_time = 0.58,  // us
    .code_time = 0.0475,  // us
    .split_time = 0.606,  // us
    .cluster_time = 0.284,  // us
    .pass_time = 0.737,  // us
    .latency = 0.693,  // us
    .load_latency = 0.352,  // us
    .dram_rate = 4270,  // GB/s
    .l2_rate = 9310,  // GB/s
    .pass_rate = 4280,  // GB/s
    .store_rate = 106,  // GB/s
    .cluster_rate = 16.9,  // GB/s
    .line_cycles = 1.21,  // cycles
    .zero_cycles = 5.22,  // cycles
    .step_cycles = 42.8,  // cycles
    .copy_cycles = 6.4,  // cycles
    .decode_cycles = 3.05,  // cycles
    .issue_cycles = 0.319,  // cycles
    .touch_cycles = 0.424,  // cycles
    .chunk_time = 0.256,  // us
    .element_time = 0.163,  // ns
    .exposed_share = 0.618,  // 1
    .wait_share = 0.216,  // 1
    .merged_share = 0.518,  // 1
    .reread_share = 0.319,  // 1
},
