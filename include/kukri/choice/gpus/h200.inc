// NVIDIA H200. Written by tools/fit/measure_gpu.py; gpu_figures.h has the meanings.
{
    .properties = {90, 132, 1980, 4814},
    .launch_time = 0.277,  // us
    .setup_time = 0.583,  // us
    .code_time = 0.049,  // us
    .split_time = 0.645,  // us
    .cluster_time = 0.286,  // us
    .pass_time = 0.738,  // us
    .latency = 0.702,  // us
    .load_latency = 0.351,  // us
    .dram_rate = 4260,  // GB/s
    .l2_rate = 9360,  // GB/s
    .pass_rate = 4240,  // GB/s
    .store_rate = 110,  // GB/s
    .cluster_rate = 16.8,  // GB/s
    .line_cycles = 1.22,  // cycles
    .zero_cycles = 5.23,  // cycles
    .step_cycles = 43.9,  // cycles
    .copy_cycles = 6.26,  // cycles
    .decode_cycles = 3.27,  // cycles
    .issue_cycles = 0.318,  // cycles
    .touch_cycles = 0.422,  // cycles
    .chunk_time = 0.248,  // us
    .element_time = 0.166,  // ns
    .exposed_share = 0.619,  // 1
    .wait_share = 0.208,  // 1
    .merged_share = 0.517,  // 1
    .reread_share = 0.321,  // 1
},
