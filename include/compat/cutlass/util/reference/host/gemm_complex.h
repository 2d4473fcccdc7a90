#include <cutlass/util/reference/host/gemm.h>
