// NVIDIA H100 80GB HBM3. Written by tools/fit/measure_gpu.py; gpu_figures.h has the meanings.
{
    .properties = {90, 132, 1980, 3352},
    .launch_time = 0.212,  // us
    .setup_time = 0.435,  // us
    .code_time = 0.0462,  // us
    .split_time = 0.715,  // us
    .cluster_time = 0.322,  // us
    .pass_time = 0.735,  // us
    .latency = 0.717,  // us
    .load_latency = 0.359,  // us
    .dram_rate = 3100,  // GB/s
    .l2_rate = 8460,  // GB/s
    .pass_rate = 3950,  // GB/s
    .store_rate = 136,  // GB/s
    .cluster_rate = 23.4,  // GB/s
    .line_cycles = 1.45,  // cycles
    .zero_cycles = 5.96,  // cycles
    .step_cycles = 50.1,  // cycles
    .copy_cycles = 7.47,  // cycles
    .decode_cycles = 2.97,  // cycles
    .issue_cycles = 0.32,  // cycles
    .touch_cycles = 0.504,  // cycles
    .chunk_time = 0.314,  // us
    .element_time = 0.178,  // ns
    .exposed_share = 0.531,  // 1
    .wait_share = 0.159,  // 1
    .merged_share = 0.4,  // 1
    .reread_share = 0.245,  // 1
},
