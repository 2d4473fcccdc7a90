// Scattered outputs.
#include <kukri/library/gemm.h>
#include <kukri/library/recipe.h>

#include "support/gemm_check.h"
#include "support/indices.h"

namespace kukri::test::scatter_test {
namespace {

constexpr Config kTile{.tile = {64, 64}};

struct Case {
  s64 m;
  s64 n;
  s64 targets;
  s64 count = 1;
  Placement placement = kAligned;
  Layout layout = RowMajor;
  bool in_pieces = false;
};

testing::AssertionResult computes(const Case& shape, const Config& config) {
  const Matrix a(Rows<bf16>::kType, shape.m, 24, pattern_a, shape.placement, shape.count);
  const Matrix b(Columns<bf16>::kType, 24, shape.n, pattern_b, shape.placement, shape.count);
  Matrix d({DataType::F32, shape.layout}, shape.targets, shape.n, {}, shape.placement, shape.count);
  const Indices rows = Indices::mixed(shape.m, shape.targets, shape.count > 1);
  library::Operation operation;
  Status status =
      make_operation(a.view(), b.view(), library::Recipe{.d = d.view(), .scatter = {{rows.list()}}}, operation);
  if (shape.in_pieces) operation.stored_call().most_repacked_bytes = 0;
  if (status.ok()) status = library::gemm(operation, {}, config);
  if (!status.ok()) return succeeded(status);
  std::vector<std::vector<s64>> sources(shape.targets);
  for (s64 i = 0; i < shape.m; ++i) {
    if (const s64 row = rows.at(i, shape.targets); row >= 0) sources[row].push_back(i);
  }
  return d.holds([&, terms = product(a, b)](s64 row, s64 j, s64 batch) {
    cf64 sum{};
    for (const s64 i : sources[row]) sum.x += terms(i, j, batch).x;
    return sum;
  });
}

TEST(Scatter, RoundsAnIntegerOutputOnce) {
  const Matrix a(Rows<s8>::kType, 40, 16, constant(1));
  const Matrix b(Columns<s8>::kType, 16, 8, constant(1));
  const util::DeviceBuffer<f32> weights(std::vector<f32>(40, 1.0F / 64));
  const util::DeviceBuffer<int> rows(std::vector<int>(40, 0));
  Matrix d(Rows<s32>::kType, 1, 8);
  library::Operation operation;
  const library::Recipe recipe{
      .d_scale = PerRow{weights.data()}, .d = d.view(), .scatter = {{IndexList{rows.data(), 40}}}};
  ASSERT_TRUE(succeeded(make_operation(a.view(), b.view(), recipe, operation)));
  ASSERT_TRUE(succeeded(library::gemm(operation, {}, kTile)));
  EXPECT_TRUE(d.holds(constant(10)));
}

TEST(Scatter, AddsEachRowIntoItsTarget) {
  constexpr Placement kOdd{.offset = 1, .padding = 1};
  const Case cases[] = {
      {300, 300, 40}, {70, 19, 90, 3, kOdd}, {150, 140, 7, 2, kOdd, RowMajor, true}, {700, 3, 60000}, {40, 9, 0},
      {0, 9, 5}};
  for (const Case& shape : cases) EXPECT_TRUE(computes(shape, kTile)) << shape.m << " x " << shape.n;
  EXPECT_TRUE(computes({70, 3, 20, 2, kAligned, ColumnMajor}, {.mainloop = Loop::Direct}));
}

TEST(Scatter, AddsInTheOrderOfTheRows) {
  constexpr s64 kRows = 3000;
  const Matrix a(Rows<bf16>::kType, kRows, 8, [&, draw = normal(1)](s64 i, s64 k, s64) {
    return cf64{k == 0 ? draw(i, 0, 0).x * (1 << i % 23) : 0, 0};
  });
  const Matrix b(Columns<bf16>::kType, 8, 4, constant(1));
  Matrix d({DataType::F32}, 3, 4);
  const Indices rows = Indices::mixed(kRows, 3);
  const auto output = fuse(Scatter{d.as<f32, RowMajor>(), rows.list()});
  ASSERT_TRUE(succeeded(library::gemm(library::make_operation(a.view(), b.view(), output), {}, kTile)));
  EXPECT_TRUE(d.holds([&](s64 row, s64, s64) {
    float sum = 0;
    for (s64 i = 0; i < kRows; ++i) sum += rows.at(i, 3) == row ? static_cast<float>(a.at(i, 0).x) : 0;
    return cf64{sum, 0};
  }));
}

/// Four experts of 64 x 64, whose weights are all their number plus one. Token t is all (t mod 4) + 1, and goes to
/// `experts[t % experts.size()]`, with a weight that halves from slot to slot. Returns one column of the result.
std::vector<double> mix(s64 tokens, const std::vector<std::vector<int>>& experts) {
  std::vector<s64> sorted;
  std::vector<f32> weights;
  std::vector<int> ends;
  for (const int expert : {0, 1, 2, 3, -1}) {
    for (s64 t = 0; t < tokens; ++t) {
      for (f32 weight = 1; const int chosen : experts[t % experts.size()]) {
        weight /= 2;
        if (chosen != expert) continue;
        sorted.push_back(t);
        weights.push_back(weight);
      }
    }
    if (expert >= 0) ends.push_back(static_cast<int>(sorted.size()));
  }
  const Indices slots(sorted);
  const util::DeviceBuffer<f32> device_weights(weights);
  const util::DeviceBuffer<int> device_ends(ends);
  const util::DeviceBuffer<u8> workspace(std::vector<u8>(1 << 20, 0xFF));
  const Matrix x(Rows<bf16>::kType, tokens, 64, [](s64 t, s64, s64) { return cf64{t % 4 + 1.0, 0}; });
  const Matrix w(Columns<bf16>::kType, 64, 64, [](s64, s64, s64 e) { return cf64{e + 1.0, 0}; }, {}, 4);
  Matrix y(Rows<bf16>::kType, tokens, 64);
  const auto operation = library::make_operation(
      GroupedAlongM{Gathered{x.as<bf16, RowMajor>(), slots.list()}, group_ends(device_ends.data(), 4)}, w.view(),
      fuse(op::scale(PerRow{device_weights.data()}), Scatter{y.as<bf16, RowMajor>(), slots.list()}));
  EXPECT_TRUE(
      succeeded(library::gemm(operation, {.workspace = workspace.data(), .workspace_bytes = workspace.size()}, kTile)));
  EXPECT_TRUE(y.holds([&](s64 t, s64, s64) { return y.at(t, 0); }));
  std::vector<double> column(tokens);
  for (s64 t = 0; t < tokens; ++t) column[t] = y.at(t, 0).x;
  return column;
}

TEST(Scatter, SlotsAfterTheLastExpertCountForNothingAndRepeatedOnesTwice) {
  EXPECT_EQ(mix(4, {{0, -1}, {-1, 3}, {-1, -1}, {2, 1}}), (std::vector<double>{32, 128, 0, 512}));
  const std::vector<double> rows = mix(260, {{1, 1, 2}});
  for (std::size_t t = 0; t < rows.size(); ++t) EXPECT_EQ(rows[t], 120 * (t % 4 + 1));
}

TEST(Scatter, BadCallsAreRefusedByName) {
  const Matrix a(Rows<bf16>::kType, 8, 8, pattern_a);
  Matrix d({DataType::F32}, 5, 8, constant(7));
  const auto view = d.as<f32, RowMajor>();
  const Indices rows = Indices::mixed(8, 5);
  const auto refuses = [&](const Rows<f32>& target, const IndexList& list, const char* words,
                           const Options& options = {}) {
    const auto operation = library::make_operation(a.view(), a.view(), fuse(Scatter{target, list}));
    return refused(library::gemm(operation, options), StatusCode::InvalidArgument, words);
  };
  EXPECT_TRUE(refuses(view, Indices::mixed(7, 5).list(), "D has 7 indices but A has 8 rows"));
  EXPECT_TRUE(refuses(view.block(0, 0, 5, 7), rows.list(), "D has 7 columns but B has 8 columns"));
  EXPECT_TRUE(refuses(view, {static_cast<const int*>(nullptr), 8}, "the indices of D are at"));
  EXPECT_TRUE(refuses({view.data, 5, 8, 4}, rows.list(), "D overlaps itself"));
  EXPECT_TRUE(refuses(view, rows.list(), "the workspace has room for 0 bytes", {.max_workspace_bytes = 0}));
  EXPECT_TRUE(d.holds(constant(7)));
}

}  // namespace
}  // namespace kukri::test::scatter_test
