#include <cutlass/util/device_memory.h>
