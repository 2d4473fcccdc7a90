// Kernels with a part of the user's own, under the Configs and operands that the other parts serve.
#include "support/subjects.h"

namespace kukri::test::composed_test {

struct Backwards {
  __host__ __device__ Coord operator()(int index, GridShape grid) const {
    return LinearSwizzle{}(grid.m * grid.n - 1 - index, grid);
  }
};

using A = Rows<bf16>;
using B = Columns<bf16>;
using D = Rows<f32>;
constexpr Config kSplit{.tile = {64, 128}, .cluster = {2, 1}, .partition = Partition::StreamK, .slices = 4};
using Traits = KernelTraits<A, B, D, kSplit>;

struct Doubling : Epilogue<Traits> {
  using Epilogue::Epilogue;

  __device__ void apply(const Work& work, Sums<Traits> sums, const TeamMember& member, Backlog& backlog) const {
    KUKRI_UNROLL
    for (f32& sum : sums.values) sum *= 2;
    Epilogue::apply(work, sums, member, backlog);
  }
};

namespace {

TEST(Composed, AnOwnEpilogueAlsoFinishesSplitSums) {
  using Kernel = GemmPipelined<Components<Traits>::Mainloop, Doubling, Scheduler<Backwards>>;
  const Subject subject = plain<A, B, D, kSplit, Kernel>("");
  for (const int max_sms : {0, 6})
    EXPECT_TRUE(computes(subject, {.m = 150, .n = 200, .k = 1000, .alpha = 2, .options = {.max_sms = max_sms}}));
}

TEST(Composed, AnOwnSwizzleKeepsTheGroups) {
  constexpr Config kConfig{.tile = {64, 16}};
  using Parts = Components<KernelTraits<GroupedAlongM<A>, B, D, kConfig>>;
  using Kernel = GemmPipelined<Parts::Mainloop, Parts::Epilogue, Scheduler<Backwards, Parts::KPartition>>;
  const Matrix a(A::kType, 96, 32, constant(1));
  const Matrix b(B::kType, 32, 24, [](s64, s64, s64 group) { return cf64{group + 1.0, 0}; }, {}, 2);
  Matrix d(D::kType, 96, 24);
  const util::DeviceBuffer<int> ends(std::vector{40, 96});
  ASSERT_TRUE(succeeded(Gemm<GroupedAlongM<A>, B, D, kConfig, Kernel>{}(
      {a.as<bf16, RowMajor>(), group_ends(ends.data(), 2)}, b.as<bf16, ColumnMajor>(), d.as<f32, RowMajor>())));
  EXPECT_TRUE(d.holds([](s64 i, s64, s64) { return cf64{i < 40 ? 32.0 : 64.0, 0}; }));
}

}  // namespace
}  // namespace kukri::test::composed_test
