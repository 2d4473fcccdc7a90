/// @file
/// The `wgmma` instructions that a warp has started and not yet waited for.
#pragma once

#include <kukri/core/mma_operation.h>

#include <array>
#include <deque>
#include <vector>

#include "tensor_core.h"

namespace kukri::emulator {

/// Lanes issue without waiting for each other, so each has its own count. The first to reach an instruction adds it.
struct WgmmaQueue {
  struct Instruction {
    MmaOperation operation;
    u64 a;
    u64 b;
    bool accumulate;
    u64 group;
    std::array<void*, 32> accumulators;
    std::vector<Line> rows;  ///< Of A, if that comes from registers.
  };

  struct Lane {
    u64 issued = 0;
    u64 groups = 0;
    bool fenced = false;
  };

  std::deque<Instruction> pending;
  u64 finished = 0;
  std::array<Lane, 32> lanes;
};

}  // namespace kukri::emulator
