// NVIDIA H100 80GB HBM3. Written by tools/fit/measure_gpu.py; gpu_figures.h has the meanings.
{
    .properties = {90, 132, 1980, 3352},
    .launch_time = 0.441,  // us
    .setup_time = 0.354,  // us
    .code_time = 0.0674,  // us
    .split_time = 0.877,  // us
    .cluster_time = 0.227,  // us
    .pass_time = 0.755,  // us
    .latency = 0.85,  // us
    .load_latency = 0.358,  // us
    .dram_rate = 3180,  // GB/s
    .l2_rate = 8820,  // GB/s
    .pass_rate = 4790,  // GB/s
    .store_rate = 61.2,  // GB/s
    .cluster_rate = 23.8,  // GB/s
    .line_cycles = 1.55,  // cycles
    .zero_cycles = 4.05,  // cycles
    .step_cycles = 93.6,  // cycles
    .copy_cycles = 7.51,  // cycles
    .decode_cycles = 2.62,  // cycles
    .issue_cycles = 0.346,  // cycles
    .touch_cycles = 0.79,  // cycles
    .chunk_time = 0.357,  // us
    .element_time = 0.143,  // ns
    .exposed_share = 0.464,  // 1
    .wait_share = 0.388,  // 1
    .merged_share = 0.0966,  // 1
    .reread_share = 0.215,  // 1
},
