// Real kernels with one mistake each, of the kinds that a GPU shows rarely or never.
#include <gmock/gmock.h>
#include <kukri/emulator/settings.h>

#include "support/subjects.h"

namespace kukri::test::broken_gemm_test {
namespace {

using detail::StagePipeline;

using testing::HasSubstr;

constexpr Config kConfig{.tile = {64, 64, 64}, .cluster = {2, 1}, .stages = 2};
using Traits = KernelTraits<Rows<f16>, Columns<f16>, Rows<f16>, kConfig>;
using Parts = Components<Traits>;

template <class Mma, class Pipeline>
Subject composed() {
  using Mainloop = WarpSpecializedMainloop<Traits, Parts::IteratorA, Parts::IteratorB, Mma, Pipeline>;
  return plain<Rows<f16>, Columns<f16>, Rows<f16>, kConfig,
               GemmPipelined<Mainloop, Parts::Epilogue, Scheduler<Parts::Swizzle>>>("");
}

/// The emulator's complaint, or else what is wrong with the result.
std::string complaint(const Subject& subject, u64 seed) {
  emulator::set_seed(seed);
  try {
    return computes(subject, {.m = 128, .n = 64, .k = 512}).message();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

/// The parameter is the seed.
class BrokenGemm : public testing::TestWithParam<u64> {};

TEST_P(BrokenGemm, TheSoundKernelPasses) {
  EXPECT_EQ(complaint(composed<Parts::Mma, StagePipeline<Traits>>(), GetParam()), "");
}

struct NeverWaits : StagePipeline<Traits> {
  using StagePipeline::StagePipeline;
  void wait(const Position& /*at*/) const {}
};

TEST_P(BrokenGemm, DroppedBarrierWait) {
  EXPECT_THAT(complaint(composed<Parts::Mma, NeverWaits>(), GetParam()), HasSubstr("race"));
}

/// Claims to be done with a stage while its instructions still run.
struct Hasty : Parts::Mma {
  using Wgmma::Wgmma;
  static constexpr int kStagesInFlight = 0;
};

TEST_P(BrokenGemm, StageReleasedTooEarly) {
  EXPECT_THAT(complaint(composed<Hasty, StagePipeline<Traits>>(), GetParam()),
              HasSubstr("which wgmma or a TMA store has yet to read"));
}

struct NeverReleases : StagePipeline<Traits> {
  using StagePipeline::StagePipeline;
  void release(const Position& /*at*/, int /*lane*/) const {}
};

TEST_P(BrokenGemm, StageNeverReleased) {
  EXPECT_THAT(complaint(composed<Parts::Mma, NeverReleases>(), GetParam()), HasSubstr("deadlock"));
}

struct LeavesFirst : StagePipeline<Traits> {
  using StagePipeline::StagePipeline;
  void outlive_peers(Position /*at*/) const {}
};

TEST_P(BrokenGemm, BlockExitsBeforeItsPeerSignals) {
  EXPECT_THAT(complaint(composed<Parts::Mma, LeavesFirst>(), GetParam()), HasSubstr("which has exited"));
}

TEST_P(BrokenGemm, StoreOutOfBounds) {
  Subject subject = composed<Parts::Mma, StagePipeline<Traits>>();
  subject.run = [run = subject.run](Arguments arguments) {
    arguments.d.ld += 8;
    return run(arguments);
  };
  EXPECT_THAT(complaint(subject, GetParam()), HasSubstr("which no device allocation holds"));
}

INSTANTIATE_TEST_SUITE_P(Seeds, BrokenGemm, testing::Values(1, 2, 3));

}  // namespace
}  // namespace kukri::test::broken_gemm_test
