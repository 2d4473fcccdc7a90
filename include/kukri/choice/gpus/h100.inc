// NVIDIA H100 80GB HBM3. Written by tools/fit/measure_gpu.py; gpu_figures.h has the meanings.
{
    .properties = {90, 132, 1980, 3352},
    .launch_time = 0.235,  // us
    .setup_time = 0.409,  // us
    .code_time = 0.0459,  // us
    .split_time = 0.71,  // us
    .cluster_time = 0.321,  // us
    .pass_time = 0.722,  // us
    .latency = 0.713,  // us
    .load_latency = 0.358,  // us
    .dram_rate = 3110,  // GB/s
    .l2_rate = 8470,  // GB/s
    .pass_rate = 3990,  // GB/s
    .store_rate = 134,  // GB/s
    .cluster_rate = 23.5,  // GB/s
    .line_cycles = 1.43,  // cycles
    .zero_cycles = 5.94,  // cycles
    .step_cycles = 50.3,  // cycles
    .copy_cycles = 6.15,  // cycles
    .decode_cycles = 2.95,  // cycles
    .issue_cycles = 0.322,  // cycles
    .touch_cycles = 0.508,  // cycles
    .chunk_time = 0.294,  // us
    .element_time = 0.215,  // ns
    .exposed_share = 0.576,  // 1
    .wait_share = 0.152,  // 1
    .merged_share = 0.398,  // 1
    .reread_share = 0.223,  // 1
},
