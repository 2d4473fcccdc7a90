#include <cutlass/complex.h>
