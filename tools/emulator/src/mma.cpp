#include <kukri/arch/mma.h>

#include "machine.h"
#include "tensor_core.h"

namespace kukri::emulator {

void mma(const MmaOperation& operation, void* d, const void* a, const void* b) {
  require_arch("mma on fp8", is_fp8(operation.a) ? 89 : 80);
  struct {
    void* d;
    const void* a;
    const void* b;
  } operand{d, a, b};
  warp_collective("mma", operand, [&](const auto& lanes) {
    std::array<Line, kWarpRows> rows{};
    std::array<Line, 8> columns{};
    std::array<void*, kLanes> accumulators{};
    for (int lane = 0; lane < kLanes; ++lane) {
      if (!place_fragment(operation, lane, lanes[lane]->a, rows))
        fail("undefined result: the two places of a group of a sparse mma do not ascend");
      place_fragment(operation, lane, lanes[lane]->b, columns);
      accumulators[lane] = lanes[lane]->d;
    }
    multiply_fragments(operation, rows, columns, accumulators, true);
  });
}

}  // namespace kukri::emulator
