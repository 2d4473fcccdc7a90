#include <cutlass/gemm/gemm.h>
