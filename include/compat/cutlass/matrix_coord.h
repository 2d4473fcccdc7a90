#include <cutlass/coord.h>
