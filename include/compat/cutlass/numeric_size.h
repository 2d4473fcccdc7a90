#include <cutlass/numeric_types.h>
