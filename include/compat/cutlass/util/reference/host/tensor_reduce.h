#include <cutlass/util/reference/host/tensor_norm.h>
