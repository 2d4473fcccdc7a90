// NVIDIA H100 80GB HBM3. Written by tools/fit/measure_gpu.py; gpu_figures.h has the meanings.
{
    .properties = {90, 132, 1980, 3352},
    .launch_time = 0.298,  // us
    .setup_time = 0.436,  // us
    .code_time = 0.0448,  // us
    .split_time = 0.628,  // us
    .cluster_time = 0.303,  // us
    .pass_time = 0.718,  // us
    .latency = 0.679,  // us
    .load_latency = 0.359,  // us
    .dram_rate = 3120,  // GB/s
    .l2_rate = 8490,  // GB/s
    .pass_rate = 4040,  // GB/s
    .store_rate = 124,  // GB/s
    .cluster_rate = 22.8,  // GB/s
    .line_cycles = 1.46,  // cycles
    .zero_cycles = 5.99,  // cycles
    .step_cycles = 53.5,  // cycles
    .copy_cycles = 6.14,  // cycles
    .decode_cycles = 2.69,  // cycles
    .issue_cycles = 0.318,  // cycles
    .touch_cycles = 0.502,  // cycles
    .chunk_time = 0.305,  // us
    .element_time = 0.213,  // ns
    .exposed_share = 0.577,  // 1
    .wait_share = 0.153,  // 1
    .merged_share = 0.403,  // 1
    .reread_share = 0.247,  // 1
},
