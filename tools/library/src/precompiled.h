/// @file
/// What the source of every GEMM kernel starts with. A build with tests precompiles it for the emulator.
#include <kukri/gemm.h>
#include <kukri/kernel/combine.h>
#include <kukri/kernel/components.h>
