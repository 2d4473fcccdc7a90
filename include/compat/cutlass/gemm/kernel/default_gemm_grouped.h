#include <cutlass/gemm/device/gemm_grouped.h>
