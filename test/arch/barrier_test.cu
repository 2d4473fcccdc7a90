#include <kukri/arch/barrier.h>
#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>

#include "support/launch.h"

namespace kukri::test::barrier_test {
namespace {

constexpr int kRounds = 9;

/// Warp 0 hands numbers to warp 1 through one word.
__global__ void hand_over(int* out) {
  const SharedAddress full = arch::shared_base();
  const SharedAddress empty = full + 8;
  const SharedAddress word = full + 16;
  const int thread = arch::thread_index();
  if (thread == 0) {
    arch::barrier_init(full, 1);
    arch::barrier_init(empty, 32);
    arch::fence_barrier_init();
  }
  arch::sync_block();
  for (int round = 0; round < kRounds; ++round) {
    if (thread == 0) {
      arch::barrier_wait(empty, (round + 1) % 2);
      arch::store_shared(word, 100 + round);
      arch::barrier_arrive(full);
    } else if (thread >= 32) {
      arch::barrier_wait(full, round % 2);
      out[32 * round + thread - 32] = arch::load_shared<int>(word);
      arch::barrier_arrive(empty);
    }
  }
}

TEST(Barrier, PhasesAlternate) {
  const DeviceBuffer<int> out(std::size_t{32} * kRounds);
  launch<hand_over>({.threads = 64}, out.data());
  const auto values = out.to_host();
  for (int i = 0; i < 32 * kRounds; ++i) EXPECT_EQ(values[i], 100 + i / 32);
}

/// Block b expects b + 1 arrivals, and the block before it makes exactly those.
__global__ void signal_next_block(int* out) {
  const int rank = arch::block_index() % 4;
  const int next = (rank + 1) % 4;
  if (arch::thread_index() == 0) {
    arch::barrier_init(arch::shared_base(), rank + 1);
    arch::fence_barrier_init();
  }
  arch::sync_cluster();
  if (arch::thread_index() <= next) arch::barrier_arrive_at(arch::shared_base(), next);
  arch::barrier_wait(arch::shared_base(), 0);
  out[arch::block_index()] = rank;
}

__global__ void send_to_other_block(u32* out) {
  const SharedAddress barrier = arch::shared_base() + 512;
  const u32 lane = arch::thread_index();
  if (lane == 0) {
    arch::barrier_init(barrier, 1);
    arch::barrier_arrive_expecting(barrier, 512);
    arch::fence_barrier_init();
  }
  arch::sync_cluster();
  arch::send_to(arch::block_index() ^ 1, arch::shared_base() + 16 * lane,
                {{{0, 0, 0, 32 * arch::block_index() + lane}}}, barrier);
  arch::barrier_wait_for_cluster(barrier, 0);
  out[32 * arch::block_index() + lane] = arch::load_shared<u32>(arch::shared_base() + 16 * lane + 12);
}

TEST(Barrier, CountsBytesThatOtherBlocksSend) {
  const DeviceBuffer<u32> out(64);
  launch<send_to_other_block>({.blocks = 2, .cluster = 2}, out.data());
  const auto values = out.to_host();
  for (u32 i = 0; i < 64; ++i) EXPECT_EQ(values[i], i ^ 32);
}

TEST(Barrier, TakesArrivalsFromOtherBlocks) {
  const DeviceBuffer<int> out(8);
  launch<signal_next_block>({.blocks = 8, .cluster = 4}, out.data());
  EXPECT_EQ(out.to_host(), (std::vector{0, 1, 2, 3, 0, 1, 2, 3}));
}

__global__ void waive_bytes(int* phases) {
  if (arch::thread_index() != 0) return;
  const SharedAddress barrier = arch::shared_base();
  arch::barrier_init(barrier, 1);
  for (*phases = 0; *phases < 3; ++*phases) {
    arch::barrier_arrive_expecting(barrier, 384);
    arch::barrier_waive_bytes(barrier, 128);
    arch::barrier_waive_bytes(barrier, 256);
    arch::barrier_wait(barrier, *phases % 2);
  }
}

TEST(Barrier, EndsAPhaseWhoseBytesAreWaived) {
  const DeviceBuffer<int> phases(1);
  launch<waive_bytes>({}, phases.data());
  EXPECT_EQ(phases.to_host()[0], 3);
}

/// One warp copies words, and the other reads them once the barrier says that they are there.
__global__ void pass_copies(const u32* in, u32* out) {
  const SharedAddress barrier = arch::shared_base();
  const int lane = arch::thread_index() % 32;
  const SharedAddress word = barrier + 16 + 4 * lane;
  if (arch::thread_index() == 0) arch::barrier_init(barrier, 32);
  arch::sync_block();
  if (arch::thread_index() < 32) {
    arch::prefetch_near(in + lane);
    arch::copy_async_word(word, in + lane, lane % 2 == 0);
    arch::barrier_arrive_after_copies(barrier);
  }
  arch::barrier_wait(barrier, 0);
  if (arch::thread_index() >= 32) out[lane] = arch::load_shared<u32>(word);
}

TEST(Barrier, CountsAThreadOnceItsCopiesHaveLanded) {
  const DeviceBuffer<u32> in(std::vector<u32>(32, 9));
  const DeviceBuffer<u32> out(32);
  launch<pass_copies>({.threads = 64}, static_cast<const u32*>(in.data()), out.data());
  const auto words = out.to_host();
  for (int i = 0; i < 32; ++i) EXPECT_EQ(words[i], i % 2 == 0 ? 9 : 0);
}

}  // namespace
}  // namespace kukri::test::barrier_test
