#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>

#include <numeric>

#include "support/launch.h"

namespace kukri::test::memory_test {
namespace {

using Unit = Vector<u32, 4>;

template <class T>
std::vector<T> counting(std::size_t size) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

__global__ void reverse_units(const Unit* in, Unit* out) {
  const int lane = arch::thread_index();
  arch::prefetch_global(in + lane);
  arch::store_shared(arch::shared_base() + 16 * lane, arch::load_global<Unit>(in + lane));
  arch::sync_warp();
  arch::store_global(out + lane, arch::load_shared<Unit>(arch::shared_base() + 16 * (31 - lane)));
}

TEST(Memory, MovesVectors) {
  const DeviceBuffer<u32> in(counting<u32>(128));
  const DeviceBuffer<u32> out(128);
  launch<reverse_units>({}, reinterpret_cast<const Unit*>(in.data()), reinterpret_cast<Unit*>(out.data()));
  const auto values = out.to_host();
  for (u32 i = 0; i < 128; ++i) EXPECT_EQ(values[i], 4 * (31 - i / 4) + i % 4);
}

__global__ void copy_in_two_groups(const Unit* in, Unit* out) {
  const int lane = arch::thread_index();
  const SharedAddress first = arch::shared_base() + 16 * lane;
  arch::copy_async(first, in + lane);
  arch::copy_async_commit();
  arch::copy_async(first + 512, in + 32 + lane);
  arch::copy_async_commit();
  arch::copy_async_wait<1>();
  out[lane] = arch::load_shared<Unit>(first);
  arch::copy_async_wait<0>();
  out[32 + lane] = arch::load_shared<Unit>(first + 512);
}

TEST(Memory, AsynchronousCopiesFinishInGroups) {
  const DeviceBuffer<u32> in(counting<u32>(256));
  const DeviceBuffer<u32> out(256);
  launch<copy_in_two_groups>({}, reinterpret_cast<const Unit*>(in.data()), reinterpret_cast<Unit*>(out.data()));
  EXPECT_EQ(out.to_host(), counting<u32>(256));
}

/// Element (g, c) of matrix j is 64 j + 8 g + c.
template <bool kTranspose>
__global__ void store_numbered_matrices(Unit* out) {
  const u32 lane = arch::thread_index();
  Array<u32, 4> registers;
  for (int j = 0; j < 4; ++j) registers[j] = (64 * j + 2 * lane) * 0x10001 + 0x10000;
  arch::store_matrices<kTranspose>(arch::shared_base() + 16 * lane, registers);
  arch::sync_warp();
  out[lane] = arch::load_shared<Unit>(arch::shared_base() + 16 * lane);
}

template <bool kTranspose>
__global__ void load_numbered_matrices(const Unit* in, Array<u32, 4>* out) {
  const int lane = arch::thread_index();
  arch::store_shared(arch::shared_base() + 16 * lane, in[lane]);
  arch::sync_warp();
  out[lane] = arch::load_matrices<kTranspose>(arch::shared_base() + 16 * lane);
}

TEST(Memory, LoadsMatrices) {
  const DeviceBuffer<u16> in(counting<u16>(256));
  const DeviceBuffer<Array<u32, 4>> out(32);
  launch<load_numbered_matrices<false>>({}, reinterpret_cast<const Unit*>(in.data()), out.data());
  const auto straight = out.to_host();
  launch<load_numbered_matrices<true>>({}, reinterpret_cast<const Unit*>(in.data()), out.data());
  const auto transposed = out.to_host();
  for (int i = 0; i < 128; ++i) {
    const u32 lane = i / 4;
    EXPECT_EQ(straight[lane][i % 4], (i % 4 * 64 + 2 * lane) * 0x10001 + 0x10000);
    EXPECT_EQ(transposed[lane][i % 4], (i % 4 * 64 + lane % 4 * 16 + lane / 4) * 0x10001 + 0x80000);
  }
}

__global__ void copy_partly(const Unit* in, Unit* out) {
  const int lane = arch::thread_index();
  arch::copy_async(arch::shared_base() + 16 * lane, in, lane % 3 == 0);
  arch::copy_async_commit();
  arch::copy_async_wait<0>();
  out[lane] = arch::load_shared<Unit>(arch::shared_base() + 16 * lane);
}

TEST(Memory, SkippedCopiesGiveZeros) {
  const DeviceBuffer<u8> in(std::vector<u8>(16, 9));
  const DeviceBuffer<u8> out(512);
  launch<copy_partly>({}, reinterpret_cast<const Unit*>(in.data()), reinterpret_cast<Unit*>(out.data()));
  const auto bytes = out.to_host();
  for (int i = 0; i < 512; ++i) EXPECT_EQ(bytes[i], i / 16 % 3 == 0 ? 9 : 0);
}

__global__ void copy_some(const Unit* in, Unit* out) {
  const int lane = arch::thread_index();
  const SharedAddress own = arch::shared_base() + 16 * lane;
  arch::store_shared(own, in[1]);
  arch::copy_async_if(lane % 2 == 0, own, lane % 3 == 0 ? in : in + (s64{1} << 44), lane % 3 == 0);
  arch::copy_async_commit();
  arch::copy_async_wait<0>();
  out[lane] = arch::load_shared<Unit>(own);
}

TEST(Memory, UnwantedCopiesChangeNothingAndSkippedOnesReadNothing) {
  const DeviceBuffer<u32> in(std::vector<u32>{9, 9, 9, 9, 7, 7, 7, 7});
  const DeviceBuffer<u32> out(128);
  launch<copy_some>({}, reinterpret_cast<const Unit*>(in.data()), reinterpret_cast<Unit*>(out.data()));
  const auto words = out.to_host();
  for (int i = 0; i < 128; ++i) EXPECT_EQ(words[i], i / 4 % 2 != 0 ? 7 : i / 4 % 3 == 0 ? 9 : 0);
}

TEST(Memory, StoresMatrices) {
  const DeviceBuffer<u16> out(256);
  launch<store_numbered_matrices<false>>({}, reinterpret_cast<Unit*>(out.data()));
  EXPECT_EQ(out.to_host(), counting<u16>(256));
  launch<store_numbered_matrices<true>>({}, reinterpret_cast<Unit*>(out.data()));
  const auto transposed = out.to_host();
  for (int i = 0; i < 256; ++i) EXPECT_EQ(transposed[i], i / 64 * 64 + i % 8 * 8 + i / 8 % 8);
}

}  // namespace
}  // namespace kukri::test::memory_test
