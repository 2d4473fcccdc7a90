#include <cutlass/numeric_types.h>

static_assert(cutlass::sizeof_bits<cutlass::half_t>::value == 16);
