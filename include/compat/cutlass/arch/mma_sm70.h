#include <cutlass/arch/arch.h>
