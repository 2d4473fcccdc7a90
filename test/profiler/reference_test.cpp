// The profiler's verdicts must be able to go both ways.
#include <kukri/library/gemm.h>

#include "platform.h"
#include "support/matrix.h"

namespace kukri::test::reference_test {
namespace {

using namespace profiler;

class Verification : public testing::Test {
 protected:
  void run(const TypeNames& types, s64 depth, s64 multiplied_depth) {
    problem = {.m = 24, .n = 40, .k = depth};
    set_types(problem, types);
    operands.emplace(problem, 1);
    views = operands->views(0);
    compute_reference(problem, views, expected.data());
    views.a.columns = views.b.rows = multiplied_depth;
    ASSERT_TRUE(succeeded(library::gemm(library::make_operation(views.a, views.b, views.d), {},
                                        {.math = problem.math, .tile = {64, 64}})));
  }

  Comparison verdict() const { return compare(error_model(problem), views.d, expected.data()); }

  profiler::Problem problem;
  std::optional<Operands> operands;
  Views views;
  util::DeviceBuffer<Expected> expected{std::size_t{24} * 40};
};

TEST_F(Verification, PassesALongSumAndFindsAPlantedNan) {
  run({.a = "f16", .d = "f32"}, 8192, 8192);
  EXPECT_EQ(verdict().wrong, 0);
  ASSERT_EQ(cudaMemset(static_cast<f32*>(const_cast<void*>(views.d.data)) + 77, 0xFF, 4), cudaSuccess);
  EXPECT_EQ(verdict().wrong, 1);
  EXPECT_EQ(verdict().first_wrong, 77);
}

TEST_F(Verification, AllowsForF16Sums) {
  run({.a = "f16", .d = "f32", .accumulator = "f16"}, 8192, 8192);
  EXPECT_EQ(verdict().wrong, 0);
}

TEST_F(Verification, FindsOneMissingProductInALongSum) {
  run({.a = "f16", .d = "f32"}, 8192, 8191);
  EXPECT_GT(verdict().wrong, 24 * 40 / 2);
}

}  // namespace
}  // namespace kukri::test::reference_test
