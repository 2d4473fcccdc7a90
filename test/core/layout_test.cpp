#include <gtest/gtest.h>
#include <kukri/core/fragment_layout.h>
#include <kukri/core/matrix_view.h>
#include <kukri/core/tile_layout.h>

#include <set>

namespace kukri::test::layout_test {
namespace {

TEST(TileLayout, GivesEachElementItsOwnPlace) {
  for (const int width : {16, 32, 64, 128}) {
    const TileLayout layout{2, 24, 128, width};
    std::set<u32> offsets;
    for (int i = 0; i < 24 * 128; ++i) offsets.insert(layout.offset(i / 128, i % 128));
    EXPECT_EQ(offsets.size(), 24 * 128);
    EXPECT_EQ(*offsets.rbegin(), layout.bytes() - 2);
  }
}

TEST(TileLayout, SpreadsEightLinesOverAllBanks) {
  for (const int width : {16, 32, 64, 128}) {
    std::set<u32> bank_groups;
    for (int line = 8; line < 16; ++line) bank_groups.insert(TileLayout{2, 16, 64, width}.offset(line, 24) / 16 % 8);
    EXPECT_EQ(bank_groups.size(), 8);
  }
}

TEST(FragmentLayout, CoversTheTileOnce) {
  const FragmentLayout layout{.lanes = {8, 4}, .values = {2, 2}, .atoms = {2, 3}, .warps = {4, 2}, .transposed = true};
  std::set<std::pair<int, int>> seen;
  for (int thread = 0; thread < 256; ++thread) {
    for (int value = 0; value < layout.size(); ++value) {
      const Coord at = layout.coord(thread, value);
      EXPECT_TRUE(at.m < 48 && at.n < 128 && seen.emplace(at.m, at.n).second);
    }
  }
  EXPECT_EQ(seen.size(), 48 * 128);
}

TEST(MatrixView, BlocksAndTransposesShareItsMemory) {
  float memory[60]{};
  const MatrixView<float, ColumnMajor> view{memory, 5, 6, 10};
  const auto block = view.block(1, 2, 3, 4).transposed();
  EXPECT_EQ(block.data, memory + 21);
  EXPECT_EQ(block.rows, 4);
  EXPECT_EQ(AnyView(block).offset(3, 2), 32);
}

}  // namespace
}  // namespace kukri::test::layout_test
