#include <cutlass/util/tensor_view_io.h>
