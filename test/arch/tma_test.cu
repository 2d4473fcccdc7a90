#include <kukri/arch/barrier.h>
#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/arch/tma.h>
#include <kukri/core/shape.h>
#include <kukri/device/make_slot.h>

#include "support/launch.h"
#include "support/matrix.h"

namespace kukri::test::tma_test {
namespace {

constexpr MatrixType kType{DataType::F16, RowMajor};
constexpr int kLines = 16;

cf64 numbered(s64 row, s64 column, s64 batch) { return {static_cast<double>(1 + 1000 * batch + 48 * row + column), 0}; }

Slot mapped(const Matrix& matrix, const TileLayout& layout) {
  Slot slot = detail::make_slot(matrix.view());
  util::throw_if_failed(detail::add_tensor_map(slot, matrix.view(), {layout, layout.lines}));
  return slot;
}

/// Loads one box of matrix 1 into every block of the cluster. Block b unpacks it into matrix b of `out`.
__global__ void load_box(const __grid_constant__ Slot slot, TileLayout layout, Coord origin, f16* out) {
  const SharedAddress tile = arch::shared_base();
  const SharedAddress barrier = tile + 4096;
  if (arch::thread_index() == 0) {
    arch::prefetch_tensor_map(slot.map);
    arch::barrier_init(barrier, 1);
    arch::fence_barrier_init();
  }
  arch::sync_cluster();
  if (arch::thread_index() == 0) {
    arch::barrier_arrive_expecting(barrier, layout.bytes());
    if (arch::block_count() == 1) arch::tma_load(tile, slot.map, origin.n, origin.m, 1, barrier);
    if (arch::block_index() == 1) arch::tma_multicast(tile, slot.map, origin.n, origin.m, 1, barrier, 3);
  }
  arch::barrier_wait(barrier, 0);
  for (int i = arch::thread_index(); i < kLines * layout.length; i += 32) {
    out[arch::block_index() * kLines * layout.length + i] =
        arch::load_shared<f16>(tile + layout.offset(i / layout.length, i % layout.length));
  }
  arch::sync_cluster();
}

__global__ void store_box(const __grid_constant__ Slot slot, TileLayout layout, Coord origin) {
  for (int i = arch::thread_index(); i < kLines * layout.length; i += 32) {
    arch::store_shared(arch::shared_base() + layout.offset(i / layout.length, i % layout.length), convert<f16>(i));
  }
  arch::fence_async_proxy();
  arch::sync_warp();
  if (arch::elect_one()) arch::tma_store(slot.map, origin.n, origin.m, 0, arch::shared_base());
  arch::tma_store_commit();
  arch::tma_store_wait<0>();
}

/// The parameter is the width of the swizzle in bytes.
class Tma : public testing::TestWithParam<int> {
 protected:
  TileLayout layout{2, kLines, GetParam() / 2, GetParam()};
};

TEST_P(Tma, LoadsSwizzledBoxesWithZerosOutside) {
  const Matrix source(kType, 20, 43, numbered, kAligned, 2);
  for (const int blocks : {1, 2}) {
    for (const Coord origin : {Coord{0, 0}, Coord{9, 40}, Coord{-3, -8}, Coord{0, -64}}) {
      Matrix out(kType, kLines, layout.length, {}, {}, blocks);
      launch<load_box>({.blocks = blocks, .cluster = blocks}, mapped(source, layout), layout, origin,
                       out.as<f16, RowMajor>().data);
      EXPECT_TRUE(out.holds([&](s64 i, s64 j, s64) {
        i += origin.m;
        j += origin.n;
        return i >= 0 && i < 20 && j >= 0 && j < 43 ? numbered(i, j, 1) : cf64{};
      }));
    }
  }
}

TEST_P(Tma, StoresWhatLiesInside) {
  Matrix target(kType, 20, 48, constant(-1), {.padding = 8});
  launch<store_box>({}, mapped(target, layout), layout, Coord{9, 8});
  EXPECT_TRUE(target.holds([&](s64 i, s64 j, s64) {
    const bool stored = i >= 9 && j >= 8 && j < 8 + layout.length;
    return cf64{stored ? static_cast<double>((i - 9) * layout.length + j - 8) : -1, 0};
  }));
}

INSTANTIATE_TEST_SUITE_P(Widths, Tma, testing::Values(16, 32, 64, 128));

}  // namespace
}  // namespace kukri::test::tma_test
