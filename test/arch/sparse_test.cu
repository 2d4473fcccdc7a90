// The sparse instructions, with registers that are laid out as kukri/core/mma_operation.h says. On a GPU, this holds
// the emulator's reading of them to the hardware's.
#include <kukri/arch/memory.h>
#include <kukri/arch/mma.h>
#include <kukri/arch/thread.h>
#include <kukri/arch/tma.h>
#include <kukri/arch/wgmma_burst.h>

#include <random>

#include "support/launch.h"
#include "support/matrix.h"

namespace kukri::test::sparse_instruction_test {
namespace {

using Fragment = Array<u32, 5>;
constexpr int kRows = 64;
constexpr int kColumns = 64;
enum class Form { Mma, Wgmma, Burst };

template <DataType kElement, Form kForm, bool kKMajor>
constexpr MmaOperation kOperation{.a = kElement,
                                  .b = kElement,
                                  .accumulator = is_integer(kElement) ? DataType::S32 : DataType::F32,
                                  .n = kForm == Form::Mma ? 8 : kColumns,
                                  .b_k_major = kKMajor,
                                  .sparse = true};

/// `b` is column-major and `d` row-major, both packed.
template <DataType kElement, Form kForm, bool kKMajor>
__global__ void multiply(const Fragment* fragments, const void* b, OperandTile tile, u32* d) {
  constexpr MmaOperation kOp = kOperation<kElement, kForm, kKMajor>;
  constexpr int kDepth = kOp.k();
  const int thread = arch::thread_index();
  const int g = thread % 32 / 4;
  const int t = thread % 4;
  Array<Fragment, 1> a{fragments[thread]};
  Array<u32, kColumns / 2> sums{};
  if constexpr (kForm == Form::Mma) {
    KUKRI_UNROLL
    for (int atom = 0; atom < kColumns / 8; ++atom) {
      u32 column[4];
      for (int j = 0; j < 4; ++j) column[j] = static_cast<const u32*>(b)[(8 * atom + g) * 16 + t + 4 * j];
      arch::mma<kOp>(&sums[4 * atom], &a[0][0], column);
    }
  } else {
    for (int i = thread; i < kColumns * kDepth; i += 128)
      arch::store_shared(arch::shared_base() + tile.offset(i / kDepth, kDepth + i % kDepth),
                         static_cast<const ElementOf<kOp.b>*>(b)[i]);
    arch::fence_async_proxy();
    arch::sync_block();
    const Array<u64, 1> second{wgmma_descriptor(tile, arch::shared_base() + tile.plain_offset(0, kDepth))};
    arch::pin_registers(sums);
    arch::pin_registers(a[0]);
    if constexpr (kForm == Form::Burst) {
      arch::wgmma_burst<kOp, 16>(kColumns / 16 - 1, &sums[0], a, second, true);
    } else {
      arch::wgmma_fence();
      arch::wgmma<kOp>(&sums[0], a[0], second[0], true);
      arch::wgmma_commit();
    }
    arch::wgmma_wait<0>();
    arch::pin_registers(sums);
  }
  KUKRI_UNROLL
  for (int i = 0; i < kColumns / 2; ++i)
    d[(thread / 32 * 16 + g + i / 2 % 2 * 8) * kColumns + i / 4 * 8 + 2 * t + i % 2] = sums[i];
}

/// The lanes that the instruction does not ask for places give ones that would be wrong.
std::vector<Fragment> fragments_of(const Matrix& kept, const std::vector<int>& places) {
  const int bytes = size_of(kept.view().type.element);
  const int per_row = 32 / bytes;
  const auto* const words = static_cast<const u32*>(kept.view().data);
  std::vector<u32> values(8 * kRows);
  cudaMemcpy(values.data(), words, sizeof(u32) * values.size(), cudaMemcpyDefault);
  std::vector<Fragment> fragments(128);
  for (int thread = 0; thread < 128; ++thread) {
    const int row = thread / 32 * 16 + thread % 32 / 4;
    const int t = thread % 4;
    for (int j = 0; j < 4; ++j) fragments[thread][j] = values[(row + j % 2 * 8) * 8 + t + j / 2 * 4];
    for (int i = 0; i < 16; ++i) {
      const int value =
          bytes == 2 ? (row + i / 8 * 8) * per_row + t % 2 * 8 + i % 8 : (row + t % 2 * 8) * per_row + t / 2 * 16 + i;
      fragments[thread][4] |= static_cast<u32>(bytes == 2 && t >= 2 ? i % 2 : places[value]) << 2 * i;
    }
  }
  return fragments;
}

template <DataType kElement, Form kForm, bool kKMajor = true>
void expect_product() {
  constexpr MmaOperation kOp = kOperation<kElement, kForm, kKMajor>;
  constexpr int kKept = kOp.k() / 2;
  std::mt19937 engine;
  std::vector<int> places;
  while (places.size() < kRows * kKept) {
    const auto pair = static_cast<int>(engine() % 16);
    if (pair % 4 < pair / 4) places.insert(places.end(), {pair % 4, pair / 4});
  }
  const Matrix kept({kElement}, kRows, kKept, pattern_a);
  const Matrix b({kElement, ColumnMajor}, kOp.k(), kColumns, pattern_b);
  Matrix d({kOp.accumulator}, kRows, kColumns);
  const DeviceBuffer<Fragment> fragments(fragments_of(kept, places));
  const TileLayout layout{size_of(kElement), kKMajor ? kColumns : 2 * kOp.k(), kKMajor ? 2 * kOp.k() : kColumns, 128};
  launch<multiply<kElement, kForm, kKMajor>>({.threads = 128}, static_cast<const Fragment*>(fragments.data()),
                                             b.view().data, OperandTile{layout, kKMajor},
                                             static_cast<u32*>(const_cast<void*>(d.view().data)));
  EXPECT_TRUE(d.holds([&](s64 i, s64 j, s64) {
    double sum = 0;
    for (int value = 0; value < kKept; ++value)
      sum += kept.at(i, value).x * b.at(value / 2 * 4 + places[i * kKept + value], j).x;
    return cf64{sum, 0};
  })) << name_of(kElement);
}

TEST(SparseInstructions, Mma) {
  expect_product<DataType::F16, Form::Mma>();
  expect_product<DataType::S8, Form::Mma>();
  expect_product<DataType::E4M3, Form::Mma>();
}

TEST(SparseInstructions, Wgmma) {
  expect_product<DataType::BF16, Form::Wgmma>();
  expect_product<DataType::F16, Form::Wgmma, false>();
  expect_product<DataType::E4M3, Form::Wgmma>();
  expect_product<DataType::S8, Form::Burst>();
}

}  // namespace
}  // namespace kukri::test::sparse_instruction_test
