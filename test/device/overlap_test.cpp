#include <gtest/gtest.h>
#include <kukri/device/overlap.h>

#include <algorithm>
#include <random>
#include <set>

namespace kukri::test::overlap_test {
namespace {

std::set<const char*> bytes_of(const AnyView& view) {
  std::set<const char*> bytes;
  const int size = size_of(view.type.element);
  for (s64 i = 0; i < view.rows * view.columns * view.batch_count * size; ++i) {
    const s64 element = i / size;
    const s64 offset =
        view.offset(element % view.rows, element / view.rows % view.columns, element / view.rows / view.columns);
    bytes.insert(static_cast<const char*>(view.data) + offset * size + i % size);
  }
  return bytes;
}

TEST(Overlap, AgreesWithListingEveryByte) {
  static const char kMemory[1024]{};
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<s64>(random() % limit); };
  const auto any_view = [&] {
    return AnyView{{below(2) == 0 ? DataType::S8 : DataType::F16, below(2) == 0 ? RowMajor : ColumnMajor},
                   kMemory + below(40),
                   1 + below(3),
                   1 + below(3),
                   6 * below(4),
                   1 + below(3),
                   4 * below(10)};
  };
  int overlapping = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const AnyView x = any_view();
    const AnyView y = any_view();
    const auto in_x = bytes_of(x);
    const bool expected = std::ranges::any_of(bytes_of(y), [&](const char* byte) { return in_x.contains(byte); });
    ASSERT_EQ(detail::overlap(detail::Footprint::of(x), detail::Footprint::of(y)), expected) << trial;
    overlapping += expected ? 1 : 0;
  }
  EXPECT_GT(overlapping, 500);
  EXPECT_LT(overlapping, 2500);
}

}  // namespace
}  // namespace kukri::test::overlap_test
