// The profiler's verdicts must be able to go both ways.
#include <gmock/gmock.h>

#include "input/problem_text.h"
#include "run/verifier.h"
#include "support/matrix.h"

namespace kukri::test::reference_test {
namespace {

using namespace profiler;
using testing::HasSubstr;

class Verification : public testing::Test {
 protected:
  /// Computes D with all but the last `missing` products of each sum.
  void run(Settings settings, s64 missing = 0, const Distribution& distribution = {}) {
    settings.insert({{"m", "24"}, {"n", "40"}, {"k", "8192"}, {"A", "f16"}, {"D", "f32"}});
    operands.emplace(make_problem(settings), 1, distribution);
    verifier.emplace(*operands, Method{.distribution = distribution});
    library::Operation shorter = operands->operation(0);
    auto& tensors = shorter.stored_call().tensors;
    tensors[1].view.rows = tensors[2].view.rows = tensors[0].view.columns -= missing;
    ASSERT_TRUE(succeeded(library::gemm(shorter, {}, {.math = operands->problem().math, .tile = {64, 64}})));
  }

  std::string verdict() const { return verifier ? verifier->check().message() : ""; }
  f32* d() const { return operands ? static_cast<f32*>(const_cast<void*>(operands->d().data)) : nullptr; }

  std::optional<profiler::Operands> operands;
  std::optional<Verifier> verifier;
};

TEST_F(Verification, PassesALongSumAndFindsAPlantedNan) {
  run({});
  EXPECT_EQ(verdict(), "success");
  ASSERT_EQ(cudaMemset(d() + 77, 0xFF, 4), cudaSuccess);
  EXPECT_THAT(verdict(), HasSubstr("1 elements are wrong; D[1, 37]"));
}

TEST_F(Verification, AllowsForF16Sums) {
  run({{"accum", "f16"}}, 0, {Distribution::Kind::Uniform, -3, 6});
  EXPECT_EQ(verdict(), "success");
  ASSERT_EQ(cudaMemset(d(), 0xFF, 4), cudaSuccess);
  EXPECT_THAT(verdict(), HasSubstr("1 elements are wrong"));
}

TEST_F(Verification, FindsOneMissingProductInALongSum) {
  run({}, 1);
  EXPECT_GT(std::stoi(verdict()), 24 * 40 / 2);
}

TEST_F(Verification, JoinsTheSlicesOfAVeryLongSum) {
  const Settings settings{{"m", "3"}, {"n", "5"}, {"k", "25001"}, {"A", "f64"}, {"D", "f64"}};
  run(settings);
  EXPECT_EQ(verdict(), "success");
  run(settings, 1);
  EXPECT_EQ(std::stoi(verdict()), 15);
}

TEST_F(Verification, FindsOneMissingProductBehindAnEpilogue) {
  const Settings settings{{"k", "256"}, {"epilogue", "swiglu+bias+residual"}, {"scaling", "rows"}};
  run(settings);
  EXPECT_EQ(verdict(), "success");
  run(settings, 1);
  EXPECT_GT(std::stoi(verdict()), 24 * 40 / 3);
}

}  // namespace
}  // namespace kukri::test::reference_test
