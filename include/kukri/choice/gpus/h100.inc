// NVIDIA H100 80GB HBM3. Written by tools/fit/measure_gpu.py; gpu_figures.h has the meanings.
{
    .properties = {90, 132, 1980, 3352},
    .launch_time = 0.255,  // us
    .setup_time = 0.422,  // us
    .code_time = 0.0458,  // us
    .split_time = 0.694,  // us
    .cluster_time = 0.316,  // us
    .pass_time = 0.711,  // us
    .latency = 0.71,  // us
    .load_latency = 0.358,  // us
    .dram_rate = 3110,  // GB/s
    .l2_rate = 8490,  // GB/s
    .pass_rate = 3980,  // GB/s
    .store_rate = 118,  // GB/s
    .cluster_rate = 23.2,  // GB/s
    .line_cycles = 1.46,  // cycles
    .zero_cycles = 5.88,  // cycles
    .step_cycles = 50.7,  // cycles
    .copy_cycles = 6.05,  // cycles
    .decode_cycles = 2.95,  // cycles
    .issue_cycles = 0.32,  // cycles
    .touch_cycles = 0.504,  // cycles
    .chunk_time = 0.288,  // us
    .element_time = 0.214,  // ns
    .exposed_share = 0.57,  // 1
    .wait_share = 0.15,  // 1
    .merged_share = 0.402,  // 1
    .reread_share = 0.245,  // 1
},
