#include <cutlass/conv/device/implicit_gemm_convolution.h>
