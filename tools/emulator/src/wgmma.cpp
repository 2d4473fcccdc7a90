#include <kukri/arch/wgmma.h>

#include <cstring>

#include "machine.h"
#include "tensor_core.h"

namespace kukri::emulator {
namespace {

/// Some rows or columns of an operand in shared memory, as a descriptor lays them out.
class SharedOperand {
 public:
  SharedOperand(u64 descriptor, bool k_major, int first, int count, int depth_bytes)
      : start_(field(descriptor, 0)),
        leading_(field(descriptor, 16)),
        stride_(field(descriptor, 32)),
        width_(std::array{16, 128, 64, 32}[descriptor >> 62]),
        k_major_(k_major),
        first_(first),
        count_(count),
        depth_bytes_(depth_bytes) {}

  void begin_read(SharedMemory& shared) const {
    for_each_unit([&](SharedAddress unit, int /*index*/, int /*k*/) { shared.begin_read("wgmma", unit, 16); });
  }

  std::vector<Line> end_read(SharedMemory& shared) const {
    std::vector<Line> lines(count_);
    for_each_unit([&](SharedAddress unit, int index, int k) {
      if (k_major_) return shared.end_read(&lines[index][k], unit, 16);
      std::array<u16, 8> across{};
      shared.end_read(across.data(), unit, 16);
      for (int i = 0; i < 8; ++i) std::memcpy(&lines[index + i][k], &across[i], 2);
    });
    return lines;
  }

 private:
  static u32 field(u64 descriptor, int shift) { return (descriptor >> shift & 0x3FFF) * 16; }

  /// Calls `visit(address, index, k)` for each 16 bytes. `k` is in bytes.
  template <class Visit>
  void for_each_unit(Visit visit) const {
    for (int index = 0; index < count_; index += k_major_ ? 1 : 8) {
      for (int k = 0; k < depth_bytes_; k += k_major_ ? 16 : 2) {
        visit(swizzled(start_ + offset(first_ + index, k), width_), index, k);
      }
    }
  }

  u32 offset(u32 r, u32 k) const {
    if (k_major_) return r / 8 * stride_ + r % 8 * width_ + (width_ > 16 ? k : k / 16 * leading_);
    const u32 line = k / 2;
    if (width_ == 16) return r / 8 * stride_ + line / 8 * leading_ + line % 8 * 16;
    return 2 * r / width_ * leading_ + 2 * r % width_ + line / 8 * stride_ + line % 8 * width_;
  }

  SharedAddress start_;
  u32 leading_;
  u32 stride_;
  int width_;
  bool k_major_;
  int first_;
  int count_;
  int depth_bytes_;
};

SharedOperand operand_a(const WgmmaQueue::Instruction& instruction, const Thread& thread) {
  return {instruction.a, instruction.operation.a_k_major, thread.index / kLanes % 4 * kWarpRows, kWarpRows, 32};
}

SharedOperand operand_b(const WgmmaQueue::Instruction& instruction) {
  const MmaOperation& operation = instruction.operation;
  return {instruction.b, operation.b_k_major, 0, operation.n, operation.k() * size_of(operation.b)};
}

/// Does one warp's quarter of an instruction.
void execute(const WgmmaQueue::Instruction& instruction, const Thread& thread) {
  SharedMemory& shared = thread.block->shared;
  multiply_fragments(instruction.operation,
                     instruction.rows.empty() ? operand_a(instruction, thread).end_read(shared) : instruction.rows,
                     operand_b(instruction).end_read(shared), instruction.accumulators, instruction.accumulate);
}

WgmmaQueue::Lane& this_lane() { return this_thread().warp->wgmma.lanes[this_thread().lane()]; }

}  // namespace

void wgmma(const MmaOperation& operation, u32* d, u64 a, const u32* registers, u64 b, bool accumulate) {
  const Thread& thread = this_thread();
  WgmmaQueue& queue = thread.warp->wgmma;
  WgmmaQueue::Lane& lane = this_lane();
  if (!lane.fenced) fail("missing fence: wgmma with no wgmma_fence() since its accumulators were last available");
  const bool transposes = !operation.b_k_major || (!operation.a_k_major && registers == nullptr);
  if (transposes && size_of(operation.a) != 2) fail("illegal instruction: wgmma can transpose only 16-bit operands");
  const u64 position = lane.issued++ - queue.finished;
  if (position == queue.pending.size()) {
    queue.pending.push_back(
        {operation, a, b, accumulate, lane.groups, {}, std::vector<Line>(registers != nullptr ? kWarpRows : 0)});
    if (registers == nullptr) operand_a(queue.pending.back(), thread).begin_read(thread.block->shared);
    operand_b(queue.pending.back()).begin_read(thread.block->shared);
  }
  WgmmaQueue::Instruction& instruction = queue.pending[position];
  if (instruction.a != a || instruction.b != b || instruction.accumulate != accumulate) {
    fail("divergence: the lanes of a warp give wgmma different operands");
  }
  instruction.accumulators[thread.lane()] = d;
  if (registers != nullptr && !place_fragment(operation, thread.lane(), registers, instruction.rows))
    fail("undefined result: the two places of a group of a sparse wgmma do not ascend");
}

void wgmma_wait(int pending) {
  if (pending == 0) this_lane().fenced = false;
  if (!gather_warp("wgmma_wait", nullptr)) return;
  const Thread& thread = this_thread();
  this_cluster().defer([&thread, pending, groups = this_lane().groups] {
    WgmmaQueue& queue = thread.warp->wgmma;
    for (; !queue.pending.empty() && queue.pending.front().group + pending < groups; queue.pending.pop_front()) {
      execute(queue.pending.front(), thread);
      ++queue.finished;
    }
    this_cluster().wake(thread.warp->waiting);
  });
  this_cluster().wait(thread.warp->waiting, "wgmma_wait");
}

}  // namespace kukri::emulator

namespace kukri::arch {

void wgmma_fence() {
  const int arch = emulator::this_cluster().launch().device.arch;
  if (arch != 90) emulator::fail("illegal instruction: wgmma needs sm_90a but the device is sm_{}", arch);
  emulator::this_lane().fenced = true;
}

void wgmma_commit() { ++emulator::this_lane().groups; }

}  // namespace kukri::arch
