#include <cutlass/tensor_ref.h>
