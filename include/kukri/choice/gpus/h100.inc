// NVIDIA H100 80GB HBM3. Written by tools/fit/measure_gpu.py; gpu_figures.h has the meanings.
{
    .properties = {90, 132, 1980, 3352},
    .launch_time = 0.42,  // us
    .setup_time = 0.319,  // us
    .code_time = 0.065,  // us
    .split_time = 0.922,  // us
    .cluster_time = 0.219,  // us
    .pass_time = 0.739,  // us
    .latency = 0.819,  // us
    .load_latency = 0.357,  // us
    .dram_rate = 3150,  // GB/s
    .l2_rate = 8870,  // GB/s
    .pass_rate = 4530,  // GB/s
    .store_rate = 85.1,  // GB/s
    .cluster_rate = 24.9,  // GB/s
    .line_cycles = 1.46,  // cycles
    .zero_cycles = 4.04,  // cycles
    .step_cycles = 49.6,  // cycles
    .copy_cycles = 6.66,  // cycles
    .decode_cycles = 2.61,  // cycles
    .issue_cycles = 0.35,  // cycles
    .touch_cycles = 0.778,  // cycles
    .chunk_time = 0.381,  // us
    .element_time = 0.156,  // ns
    .exposed_share = 0.525,  // 1
    .wait_share = 0.365,  // 1
    .merged_share = 0.0913,  // 1
    .reread_share = 0.148,  // 1
},
