// Monoids: one of the user's that does not commute, and the ready ones at their edges.
#include <kukri/library/gemm.h>
#include <kukri/library/recipe.h>

#include <algorithm>

#include "support/gemm_check.h"
#include "support/indices.h"

// The run-time library finds a monoid by its name, so it stands outside the test's namespace.
#define KUKRI_DIGEST                                                                                            \
  struct OrderedDigest {                                                                                        \
    struct Value {                                                                                              \
      unsigned digest;                                                                                          \
      unsigned power;                                                                                           \
      unsigned char count;                                                                                      \
    };                                                                                                          \
    unsigned base;                                                                                              \
    static Value none() { return {0, 1, 0}; }                                                                   \
    Value of(float x, kukri::ElementIndex at) const {                                                           \
      return {static_cast<unsigned>(static_cast<int>(x) + at.row + 3 * at.column + 5 * at.batch), base, 1};     \
    }                                                                                                           \
    static Value join(Value a, Value b) {                                                                       \
      return {a.digest * b.power + b.digest, a.power * b.power, static_cast<unsigned char>(a.count + b.count)}; \
    }                                                                                                           \
    static long long finish(Value all) { return 256LL * all.digest + all.count; }                               \
  };
#define KUKRI_QUOTED(...) #__VA_ARGS__
#define KUKRI_TEXT_OF(...) KUKRI_QUOTED(__VA_ARGS__)
KUKRI_DIGEST

namespace kukri::test::reduction_test {
namespace {

struct Scenario {
  const char* name;
  Layout a_layout;
  bool grouped;
  Config config;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for it.
void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }

class InOrder : public testing::TestWithParam<Scenario> {};

/// The digests of each row, each column and each matrix, in this order. Columns and matrices may join the batch.
std::vector<s64> digests(const Values& values, s64 m, s64 n, const std::vector<int>& ends, bool grouped, bool joins) {
  const OrderedDigest monoid{31};
  const s64 count = std::ssize(ends);
  const s64 rows = grouped ? m : count * m;
  const s64 vectors = joins ? 1 : count;
  std::vector<OrderedDigest::Value> totals(rows + vectors * (n + 1), OrderedDigest::none());
  for (int row = 0; row < rows; ++row) {
    const auto batch = static_cast<int>(grouped ? std::ranges::upper_bound(ends, row) - ends.begin() : row / m);
    for (int j = 0; j < n; ++j) {
      const auto term =
          monoid.of(static_cast<float>(values(row % m, j, batch).x), {static_cast<int>(row % m), j, batch});
      for (const s64 place : {s64{row}, rows + batch % vectors * n + j, rows + vectors * n + batch % vectors})
        totals[place] = OrderedDigest::join(totals[place], term);
    }
  }
  std::vector<s64> all(totals.size());
  std::ranges::transform(totals, all.begin(), OrderedDigest::finish);
  return all;
}

TEST_P(InOrder, AMonoidThatDoesNotCommuteSeesEveryElementInTurn) {
  const auto& [name, layout, grouped, config] = GetParam();
  for (const auto [m, n, joins, in_pieces] : {std::array{141, 300, 0, 0}, {37, 21, 1, 0}, {270, 150, 1, 1}}) {
    const Placement placement = in_pieces != 0 ? Placement{.offset = 1} : kAligned;
    const std::vector<int> ends{m / 3, m / 3, m};
    const util::DeviceBuffer<int> device_ends(ends);
    const Matrix a({DataType::F16, layout}, m, 136, pattern_a, placement, grouped ? 1 : 3);
    const Matrix b(Columns<f16>::kType, 136, n, pattern_b, placement, 3);
    const Matrix every_a(
        {DataType::F16}, m, 136, [&](s64 i, s64 k, s64 batch) { return a.at(i, k, grouped ? 0 : batch); }, {}, 3);
    const std::vector<s64> expected = digests(product(every_a, b), m, n, ends, grouped, joins != 0);
    const util::DeviceBuffer<s64> found(expected.size());
    s64* const columns = found.data() + (grouped ? m : 3 * m);
    const OrderedDigest monoid{31};
    const auto epilogue = fuse(per_row(monoid, found.data(), m), per_column(monoid, columns, joins != 0 ? 0 : n),
                               per_matrix(monoid, columns + (joins != 0 ? n : 3 * n), 1 - joins));
    AnyOperand left(a.view(), {.grouping = grouped ? Grouping::AlongM : Grouping::None});
    left.groups = group_ends(device_ends.data(), 3);
    auto operation =
        library::make_operation(left, b.view(), epilogue, {"kukri::Identity", KUKRI_TEXT_OF(KUKRI_DIGEST)});
    if (in_pieces != 0) operation.stored_call().most_repacked_bytes = 0;
    ASSERT_TRUE(succeeded(library::gemm(operation, {}, config)));
    EXPECT_EQ(found.to_host(), expected) << m << " x " << n;
  }
}

const Scenario kScenarios[] = {
    {"elastic", RowMajor, false, {.tile = {64, 96}, .width_step = 8, .width = 72}},
    {"swapped_groups", RowMajor, true, {.tile = {24, 128}, .slices = 2}},
    {"fma", ColumnMajor, false, {.instruction = Instruction::Fma, .tile = {64, 32}}},
};

INSTANTIATE_TEST_SUITE_P(Library, InOrder, testing::ValuesIn(kScenarios), testing::PrintToStringParamName());

/// Every ready reduction of each row of a matrix, which comes in as a residual.
class RowReductions : public testing::TestWithParam<Toggle> {
 protected:
  static constexpr std::array kAll{Reduce::ArgMax, Reduce::ArgMin, Reduce::Min, Reduce::LogSumExp, Reduce::Pick};

  void reduce(s64 n, const Values& values, const std::vector<s64>& labels) {
    const auto m = std::ssize(labels);
    const Matrix a(Rows<bf16>::kType, m, 8, constant(0));
    const Matrix b(Columns<bf16>::kType, 8, n, constant(1));
    const Matrix logits({DataType::F32}, m, n, values);
    const Indices columns(labels, true);
    library::Recipe recipe{.residual = {{PortKind::PerElement, logits.view()}}};
    results_.clear();
    for (const Reduce reduce : kAll) {
      results_.emplace_back(MatrixType{detail::gives_index(reduce) ? DataType::S32 : DataType::F32}, 1, m);
      recipe.reductions.emplace_back(PortKind::PerRow, reduce, results_.back().view(), columns.list());
    }
    library::Operation operation;
    ASSERT_TRUE(succeeded(make_operation(a.view(), b.view(), recipe, operation)));
    ASSERT_TRUE(succeeded(library::gemm(operation, {}, {.tile = {64, 128}, .swap = GetParam()})));
  }

  testing::AssertionResult gives(Reduce reduce, const std::vector<double>& expected, double tolerance = 0) {
    Matrix& result = results_[std::ranges::find(kAll, reduce) - kAll.begin()];
    return result.holds([&](s64, s64 i, s64) { return cf64{expected[i], 0}; }, tolerance);
  }

 private:
  std::vector<Matrix> results_;
};

TEST_P(RowReductions, TiesPaddingAndSpecialValues) {
  // The first of equals wins, and the zeros beyond the matrix do not.
  reduce(1000,
         [](s64 i, s64 j, s64) {
           return cf64{i == 1 ? -2.0 : j == 130 || j == 131 || j == 900 ? -1.0 : -3.0, 0};
         },
         {131, 999});
  EXPECT_TRUE(gives(Reduce::ArgMax, {130, 0}));
  EXPECT_TRUE(gives(Reduce::ArgMin, {0, 0}));
  EXPECT_TRUE(gives(Reduce::Min, {-3, -2}));
  EXPECT_TRUE(gives(Reduce::Pick, {-1, -2}));
  EXPECT_TRUE(gives(Reduce::LogSumExp, {std::log(3 * std::exp(-1) + 997 * std::exp(-3)), std::log(1000) - 2}, 2e-6));

  // A label outside the row picks nothing.
  reduce(130, constant(2), {129, 130, 255, -100});
  EXPECT_TRUE(gives(Reduce::Pick, {2, 0, 0, 0}));
  EXPECT_TRUE(gives(Reduce::LogSumExp, std::vector(4, 6.867534), 2e-6));

  const auto special = [](s64 i, s64 j, s64) {
    const std::array<double, 5> rare{-INFINITY, INFINITY, NAN, 0x1p127, 1};
    const std::array<double, 5> usual{-INFINITY, 0, 0, -0x1p127, -INFINITY};
    return cf64{(j == 77 || j == 290 ? rare : usual).at(i), 0};
  };
  reduce(300, special, {0, 0, 0, 77, 290});
  EXPECT_TRUE(gives(Reduce::ArgMax, {0, 77, 77, 77, 77}));
  EXPECT_TRUE(gives(Reduce::ArgMin, {0, 0, 77, 0, 0}));
  EXPECT_TRUE(gives(Reduce::Min, {-INFINITY, 0, NAN, -0x1p127, -INFINITY}));
  EXPECT_TRUE(gives(Reduce::Pick, {-INFINITY, 0, 0, 0x1p127, 1}));
  EXPECT_TRUE(gives(Reduce::LogSumExp, {-INFINITY, INFINITY, NAN, 0x1p127, 1 + std::log(2)}, 2e-6));

  reduce(0, constant(0), {0});
  EXPECT_TRUE(gives(Reduce::ArgMax, {-1}));
  EXPECT_TRUE(gives(Reduce::LogSumExp, {-INFINITY}));
}

INSTANTIATE_TEST_SUITE_P(Library, RowReductions, testing::Values(Toggle::Off, Toggle::On),
                         [](const auto& each) { return each.param == Toggle::On ? "across_lanes" : "within_lanes"; });

}  // namespace
}  // namespace kukri::test::reduction_test
