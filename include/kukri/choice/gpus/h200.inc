// NVIDIA H200. Written by tools/fit/measure_gpu.py; gpu_figures.h has the meanings.
{
    .properties = {90, 132, 1980, 4814},
    .launch_time = 0.213,  // us
    .setup_time = 0.59,  // us
    .code_time = 0.0501,  // us
    .split_time = 0.689,  // us
    .cluster_time = 0.299,  // us
    .pass_time = 0.751,  // us
    .latency = 0.711,  // us
    .load_latency = 0.351,  // us
    .dram_rate = 4250,  // GB/s
    .l2_rate = 9350,  // GB/s
    .pass_rate = 4270,  // GB/s
    .store_rate = 113,  // GB/s
    .cluster_rate = 17.1,  // GB/s
    .line_cycles = 1.21,  // cycles
    .zero_cycles = 5.25,  // cycles
    .step_cycles = 44.1,  // cycles
    .copy_cycles = 5.94,  // cycles
    .decode_cycles = 3.27,  // cycles
    .issue_cycles = 0.316,  // cycles
    .touch_cycles = 0.423,  // cycles
    .chunk_time = 0.248,  // us
    .element_time = 0.165,  // ns
    .exposed_share = 0.629,  // 1
    .wait_share = 0.19,  // 1
    .merged_share = 0.493,  // 1
    .reread_share = 0.312,  // 1
},
