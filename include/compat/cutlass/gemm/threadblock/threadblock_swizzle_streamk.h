#include <cutlass/gemm/threadblock/threadblock_swizzle.h>
