#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/arch/tma.h>
#include <kukri/arch/wgmma_burst.h>

#include <cmath>

#include "support/launch.h"
#include "support/model.h"

namespace kukri::test::wgmma_test {
namespace {

constexpr int kSide = 64;

/// `source` is K-major and packed.
template <class T>
__device__ void fill_tile(SharedAddress address, const OperandTile& tile, const T* source) {
  for (int i = arch::thread_index(); i < kSide * tile.depth(); i += 128) {
    arch::store_shared(address + tile.offset(i / tile.depth(), i % tile.depth()), source[i]);
  }
}

/// One instruction, for the last 32 bytes of the tiles' depth.
template <MmaOperation kOp>
struct Single {
  static constexpr MmaOperation kOperation = kOp;

  __device__ void issue(u32* sums, const OperandTile& tile, SharedAddress a, SharedAddress b) const {
    const u32 last = tile.plain_offset(0, tile.depth() - 32 / tile.layout.element_bytes);
    arch::wgmma_fence();
    arch::wgmma<kOp>(sums, wgmma_descriptor(tile, a + last), wgmma_descriptor(tile, b + last), true);
    arch::wgmma_commit();
  }
};

/// Three instructions, for the first 48 elements of the depth.
struct Burst {
  static constexpr MmaOperation kOperation{.n = kSide};
  int width;
  bool accumulate;

  __device__ void issue(u32* sums, const OperandTile& tile, SharedAddress a, SharedAddress b) const {
    Array<u64, 3> first;
    Array<u64, 3> second;
    KUKRI_UNROLL
    for (int i = 0; i < 3; ++i) {
      first[i] = wgmma_descriptor(tile, a + tile.plain_offset(0, 16 * i));
      second[i] = wgmma_descriptor(tile, b + tile.plain_offset(0, 16 * i));
    }
    arch::wgmma_burst<kOperation, 8>(width / 8 - 1, sums, first, second, accumulate);
  }
};

/// Starts the sums from D, and leaves them there.
template <class Form>
__global__ void multiply(Form form, OperandTile tile, const void* a, const void* b, void* d) {
  constexpr MmaOperation kOp = Form::kOperation;
  using Sum = u32;
  const SharedAddress first = arch::shared_base();
  const SharedAddress second = first + 16384;
  fill_tile(first, tile, static_cast<const ElementOf<kOp.a>*>(a));
  fill_tile(second, tile, static_cast<const ElementOf<kOp.b>*>(b));
  arch::fence_async_proxy();
  arch::sync_block();

  const int lane = arch::thread_index() % 32;
  Sum* const rows = static_cast<Sum*>(d) + arch::thread_index() / 32 * 16 * kSide;
  const auto held = [&](int i) -> Sum& {
    return rows[(lane / 4 + i / 2 % 2 * 8) * kSide + i / 4 * 8 + lane % 4 * 2 + i % 2];
  };
  Array<Sum, kSide / 2> sums;
  KUKRI_UNROLL
  for (int i = 0; i < kSide / 2; ++i) sums[i] = held(i);
  arch::pin_registers(sums);
  form.issue(&sums[0], tile, first, second);
  arch::wgmma_wait<0>();
  arch::pin_registers(sums);
  KUKRI_UNROLL
  for (int i = 0; i < kSide / 2; ++i) held(i) = sums[i];
}

template <MmaOperation kOp, class Form = Single<kOp>>
void run(const Matrix& a, const Matrix& b, const Matrix& d, int panel_bytes, Form form = {}) {
  const auto depth = static_cast<int>(a.view().columns);
  const TileLayout layout{size_of(kOp.a), kOp.a_k_major ? kSide : depth, kOp.a_k_major ? depth : kSide, panel_bytes};
  launch<multiply<Form>>({.threads = 128}, form, OperandTile{layout, kOp.a_k_major}, a.view().data, b.view().data,
                         const_cast<void*>(d.view().data));
}

constexpr MmaOperation kF16{.n = kSide};
constexpr MmaOperation kBf16{.a = DataType::BF16, .b = DataType::BF16, .n = kSide};
constexpr MmaOperation kTransposed{.n = kSide, .a_k_major = false, .b_k_major = false};

template <MmaOperation kOp>
void expect_every_swizzle() {
  const Matrix a({kOp.a, RowMajor}, kSide, 64, pattern_a);
  const Matrix b({kOp.b, ColumnMajor}, 64, kSide, pattern_b);
  for (const int panel_bytes : {16, 32, 64, 128}) {
    Matrix d({kOp.accumulator, RowMajor}, kSide, kSide, pattern_c);
    run<kOp>(a, b, d, panel_bytes);
    EXPECT_TRUE(d.holds([](s64 i, s64 j, s64) {
      cf64 sum = pattern_c(i, j, 0);
      for (s64 k = 48; k < 64; ++k) sum.x += pattern_a(i, k, 0).x * pattern_b(k, j, 0).x;
      return sum;
    })) << panel_bytes;
  }
}

TEST(Wgmma, ReadsKMajorTiles) { expect_every_swizzle<kF16>(); }
TEST(Wgmma, ReadsMnMajorTiles) { expect_every_swizzle<kTransposed>(); }

TEST(Wgmma, ABurstChangesOnlyTheSumsWithinItsWidth) {
  const Matrix a({DataType::F16, RowMajor}, kSide, 64, pattern_a);
  const Matrix b({DataType::F16, ColumnMajor}, 64, kSide, pattern_b);
  for (int width = 8; width <= kSide; width += 8) {
    for (const bool accumulate : {false, true}) {
      Matrix d({DataType::F32, RowMajor}, kSide, kSide, pattern_c);
      run<kF16>(a, b, d, 128, Burst{width, accumulate});
      EXPECT_TRUE(d.holds([&](s64 i, s64 j, s64) {
        cf64 sum = accumulate || j >= width ? pattern_c(i, j, 0) : cf64{};
        for (s64 k = 0; k < 48 && j < width; ++k) sum.x += pattern_a(i, k, 0).x * pattern_b(k, j, 0).x;
        return sum;
      })) << width
          << (accumulate ? ", adding" : "");
    }
  }
}

TEST(Wgmma, TruncatesTermsAndSums) {
  // Row 0 adds sixteen products of 2^-26 to 1, which are all cut off. Row 1 adds seven of 2^-25, which make 2^-23.
  const Matrix a({DataType::F16, RowMajor}, kSide, 16, [](s64 i, s64 k, s64) {
    return cf64{i == 0 ? 0x1p-13 : i == 1 && k < 7 ? 0x1p-12 : 0, 0};
  });
  const Matrix b({DataType::F16, ColumnMajor}, 16, kSide, constant(0x1p-13));
  Matrix d({DataType::F32, RowMajor}, kSide, kSide, constant(1));
  run<kF16>(a, b, d, 32);
  EXPECT_TRUE(d.holds([](s64 i, s64, s64) { return cf64{i == 1 ? 1 + 0x1p-23 : 1, 0}; }));
}

TEST(Wgmma, PropagatesInfinityAndNan) {
  const Matrix a({DataType::F16, RowMajor}, kSide, 16,
                 [](s64 i, s64 k, s64) { return cf64{i == 0 && k == 3 ? INFINITY : 1, 0}; });
  const Matrix b({DataType::F16, ColumnMajor}, 16, kSide, [](s64, s64 j, s64) { return cf64{j == 0 ? 0.0 : -1.0, 0}; });
  Matrix d({DataType::F32, RowMajor}, kSide, kSide, constant(0));
  run<kF16>(a, b, d, 32);
  EXPECT_TRUE(d.holds([](s64 i, s64 j, s64) {
    return cf64{i > 0 ? (j == 0 ? 0.0 : -16.0) : j == 0 ? NAN : -INFINITY, 0};
  }));
}

/// Values of widely different sizes, so that the alignment of terms matters.
Values spread(u64 seed, double scale) {
  return [draw = normal(seed), scale](s64 i, s64 j, s64) {
    const cf64 pair = draw(i, j, 0);
    return cf64{scale * pair.x * std::exp2(2 * pair.y), 0};
  };
}

/// On a GPU, this holds the emulator's arithmetic to the hardware's.
template <MmaOperation kOp>
void expect_modelled_bits(double scale) {
  const Matrix a({kOp.a, RowMajor}, kSide, 32 / size_of(kOp.a), spread(1, scale));
  const Matrix b({kOp.b, ColumnMajor}, 32 / size_of(kOp.b), kSide, spread(2, scale));
  Matrix d({kOp.accumulator, RowMajor}, kSide, kSide, spread(3, scale * scale));
  const Values expected = modelled_sums(kOp, a, b, d);
  run<kOp>(a, b, d, 32);
  EXPECT_TRUE(d.holds(expected)) << name_of(kOp.a) << " at " << scale;
}

TEST(Wgmma, RoundsAsTheModelDoes) {
  for (const double scale : {1.0, 1e-5}) expect_modelled_bits<kF16>(scale);
  for (const double scale : {1.0, 1e-12}) expect_modelled_bits<kBf16>(scale);
  expect_modelled_bits<MmaOperation{.a = DataType::F32, .b = DataType::F32, .n = kSide}>(1);
  expect_modelled_bits<MmaOperation{.a = DataType::E4M3, .b = DataType::E5M2, .n = kSide}>(1);
  expect_modelled_bits<MmaOperation{DataType::U8, DataType::S8, DataType::S32, true, kSide}>(4e4);
}

}  // namespace
}  // namespace kukri::test::wgmma_test
