#include <cutlass/array.h>
