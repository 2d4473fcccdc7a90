// The files that each release wrote are read, and used.
#include "released/problems.h"

namespace kukri::test::released {
namespace {

class Released : public testing::TestWithParam<const char*> {
 protected:
  void TearDown() override { EXPECT_TRUE(succeeded(library::use_tuning_file(""))); }

  const std::filesystem::path folder = std::filesystem::path(KUKRI_RELEASED_DIR) / GetParam();
};

TEST_P(Released, PackedWeightsDescribeThemselvesAndMultiply) {
  for (const WeightFile& file : kWeightFiles) {
    SCOPED_TRACE(file.name);
    const std::string bytes = util::read_file(folder / file.name);
    AnyOperand found;
    ASSERT_TRUE(succeeded(describe_weights(bytes.data(), bytes.size(), found)));
    EXPECT_EQ(found.form.weights, file.format);
    EXPECT_EQ(std::tie(found.view.type.element, found.view.rows, found.view.columns, found.view.batch_count),
              std::tie(file.element, file.depth, kColumns, file.batch_count));

    Problem problem = Problem::quantised(folder, file);
    ASSERT_TRUE(succeeded(library::gemm(problem.operation, {}, problem.request)));
    EXPECT_TRUE(problem.has_result());
  }
}

TEST_P(Released, TuningEntriesAreChosenAndRun) {
  ASSERT_TRUE(succeeded(library::use_tuning_file(folder / "tuning.json")));
  const auto marks = [](const Config& config) {
    return std::array{config.tile.m, config.tile.n, config.stages, std::max(1, config.slices), config.band};
  };
  for (Problem& problem : Problem::tuned(folder)) {
    SCOPED_TRACE(library::to_string(problem.request));
    Plan plan;
    ASSERT_TRUE(succeeded(library::prepare(problem.operation, {}, {}, plan)));
    EXPECT_EQ(marks(plan.config), marks(problem.request));
    ASSERT_TRUE(succeeded(library::gemm(problem.operation)));
    EXPECT_TRUE(problem.has_result());
  }
}

INSTANTIATE_TEST_SUITE_P(, Released, testing::Values("0.1.0"));

}  // namespace
}  // namespace kukri::test::released
