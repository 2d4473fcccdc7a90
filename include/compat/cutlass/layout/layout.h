#include <cutlass/layout/matrix.h>
