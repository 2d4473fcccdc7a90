#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>

#include <algorithm>

#include "support/launch.h"

namespace kukri::test::thread_test {
namespace {

__global__ void number_threads(int* out) {
  arch::demand(0x9E3779B9 + arch::thread_index());
  arch::wait_for_earlier_kernels();
  arch::admit_next_kernel();
  out[64 * arch::block_index() + arch::thread_index()] =
      10000 * arch::block_count() + 100 * arch::block_index() + arch::thread_index();
}

TEST(Thread, KnowsItsPlace) {
  const DeviceBuffer<int> out(192);
  launch<number_threads>({.threads = 64, .blocks = 3}, out.data());
  const auto values = out.to_host();
  for (int i = 0; i < 192; ++i) EXPECT_EQ(values[i], 30000 + 100 * (i / 64) + i % 64);
}

__global__ void shuffle_and_elect(u32* shuffled, int* elected) {
  const int thread = arch::thread_index();
  shuffled[thread] = arch::shuffle(thread, (5 * thread + 1) % 32);
  const bool first = arch::elect_one();
  const bool again = arch::elect_one();
  elected[thread] = (first ? 1 : 0) + (again ? 1 : 0);
}

__global__ void vote(u32* bits) { bits[arch::thread_index()] = arch::ballot(arch::thread_index() % 3 == 0); }

TEST(Thread, BallotsWithinItsWarp) {
  const DeviceBuffer<u32> bits(64);
  launch<vote>({.threads = 64}, bits.data());
  const auto values = bits.to_host();
  for (u32 i = 0; i < 64; ++i) EXPECT_EQ(values[i], i < 32 ? 0x49249249U : 0x92492492U);
}

TEST(Thread, ShufflesAndElectsWithinItsWarp) {
  const DeviceBuffer<u32> shuffled(64);
  const DeviceBuffer<int> elected(64);
  launch<shuffle_and_elect>({.threads = 64}, shuffled.data(), elected.data());
  const auto values = shuffled.to_host();
  for (u32 i = 0; i < 64; ++i) EXPECT_EQ(values[i], i / 32 * 32 + (5 * i + 1) % 32);
  EXPECT_EQ(std::ranges::count(elected.to_host(), 2), 2);
  EXPECT_EQ(std::ranges::count(elected.to_host(), 0), 62);
}

/// Each thread reads the word of thread `index ^ mask`.
template <void (*kSync)()>
__global__ void exchange(int* out, int mask) {
  const int thread = arch::thread_index();
  arch::store_shared(arch::shared_base() + 4 * thread, thread);
  kSync();
  out[thread] = arch::load_shared<int>(arch::shared_base() + 4 * (thread ^ mask));
}

TEST(Thread, SynchronisationOrdersSharedMemory) {
  const DeviceBuffer<int> out(256);
  launch<exchange<arch::sync_warp>>({.threads = 256}, out.data(), 31);
  const auto within_warp = out.to_host();
  launch<exchange<arch::sync_block>>({.threads = 256}, out.data(), 255);
  const auto within_block = out.to_host();
  for (int i = 0; i < 256; ++i) {
    EXPECT_EQ(within_warp[i], i ^ 31);
    EXPECT_EQ(within_block[i], i ^ 255);
  }
}

/// The first warp hands each of three words to the second, which tells it when it has read one.
__global__ void hand_over(int* out) {
  const int thread = arch::thread_index();
  const SharedAddress word = arch::shared_base() + 4 * (thread % 32);
  for (int round = 0; round < 3; ++round) {
    if (thread < 32) {
      arch::store_shared(word, 32 * round + thread);
      arch::pass_threads(1, 64);
      arch::sync_threads(2, 64);
    } else {
      arch::sync_threads(1, 64);
      out[32 * round + thread % 32] = arch::load_shared<int>(word);
      arch::pass_threads(2, 64);
    }
  }
}

TEST(Thread, ThoseThatPassABarrierReleaseThoseThatWait) {
  const DeviceBuffer<int> out(96);
  launch<hand_over>({.threads = 64}, out.data());
  const auto values = out.to_host();
  for (int i = 0; i < 96; ++i) EXPECT_EQ(values[i], i);
}

__global__ void __launch_bounds__(384, 1) trade_registers(int* out) {
  const int thread = arch::thread_index();
  if (thread < 128) {
    arch::shrink_registers<40>();
    out[thread] = 1;
  } else {
    arch::grow_registers<232>();
    out[thread] = 2;
  }
}

TEST(Thread, WarpgroupsTradeRegisters) {
  const DeviceBuffer<int> out(384);
  launch<trade_registers>({.threads = 384}, out.data());
  EXPECT_EQ(std::ranges::count(out.to_host(), 1), 128);
  EXPECT_EQ(std::ranges::count(out.to_host(), 2), 256);
}

}  // namespace
}  // namespace kukri::test::thread_test
