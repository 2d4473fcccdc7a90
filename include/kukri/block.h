/// @file
/// Products and tile copies for a `__global__` function of your own.
#pragma once

#include <kukri/block/tile_stream.h>
#include <kukri/block/turns.h>
#include <kukri/epilogue/activation.h>

#ifdef KUKRI_HOST_SIDE
#include <kukri/block/launch.h>
#endif
