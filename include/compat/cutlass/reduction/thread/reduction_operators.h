#include <cutlass/gemm/device/gemm_splitk_parallel.h>
