#include <cutlass/util/reference/device/gemm.h>
