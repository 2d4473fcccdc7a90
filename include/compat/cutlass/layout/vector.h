#include <cutlass/detail/not_covered.h>
