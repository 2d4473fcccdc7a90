// Ready steps and operand wrappers, as the header-only library takes them.
#include "support/activations.h"
#include "support/launch.h"
#include "support/platform.h"
#include "support/subjects.h"

namespace kukri::test::fuse_test {
namespace {

template <Config kConfig = Config{.tile = {64, 32}}, class A, class B, class D>
Status run(const A& a, const B& b, const D& d) {
  return Gemm<A, B, D, kConfig>{}(a, b, d);
}

template <class T>
T* data_of(const Matrix& vector) {
  return vector.as<T, RowMajor>().data;
}

TEST(Fuse, StepsApplyInOrderAndQuantizeReportsTheUnscaledMaximum) {
  const Matrix a(Rows<f16>::kType, 70, 24, pattern_a);
  const Matrix b(Columns<f16>::kType, 24, 41, pattern_b);
  const Matrix bias(Rows<bf16>::kType, 1, 41, pattern_c);
  const Matrix skip(Columns<f16>::kType, 70, 41, pattern_c);
  Matrix d(Rows<s8>::kType, 70, 41);
  Matrix largest(Rows<f32>::kType, 1, 1);
  ASSERT_TRUE(succeeded(run(a.as<f16, RowMajor>(), b.as<f16, ColumnMajor>(),
                            fuse(op::bias(data_of<bf16>(bias)), op::Clamp{-20.0F, 9.0F},
                                 op::residual(skip.as<f16, ColumnMajor>()), op::quantize(PerMatrix{8.5F}),
                                 Store{d.as<s8, RowMajor>()}, per_matrix<Reduce::AbsMax>(data_of<f32>(largest))))));
  const Values sums = product(a, b);
  double most = 0;
  EXPECT_TRUE(d.holds([&](s64 i, s64 j, s64) {
    const double y = std::clamp(sums(i, j, 0).x + bias.at(0, j).x, -20.0, 9.0) + skip.at(i, j).x;
    most = std::max(most, std::abs(y));
    return cf64{std::clamp(std::nearbyint(8.5 * y), -128.0, 127.0), 0};
  }));
  EXPECT_GT(8.5 * most, 128);
  EXPECT_TRUE(largest.holds(constant(most)));
}

TEST(Fuse, GatesTheHalvesOfOneMatrix) {
  const Matrix a(Rows<bf16>::kType, 70, 40, normal(1));
  const Matrix b(Columns<bf16>::kType, 40, 74, normal(2, 0.2));
  Matrix d(Rows<f32>::kType, 70, 37);
  const auto epilogue = fuse(op::GeGlu{}, Store{d.as<f32, RowMajor>()});
  const auto both = b.as<bf16, ColumnMajor>();
  ASSERT_TRUE(succeeded(run(a.as<bf16, RowMajor>(), gated_halves(both), epilogue)));
  const Values sums = product(a, b);
  EXPECT_TRUE(
      d.holds([&](s64 i, s64 j, s64) { return cf64{exact::gelu(sums(i, j, 0).x) * sums(i, j + 37, 0).x, 0}; }, 1e-5));
  EXPECT_TRUE(refused(run(a.as<bf16, RowMajor>(), gated_halves(both.block(0, 0, 40, 73)), epilogue),
                      StatusCode::InvalidArgument, "has 37 columns but B's gate has 36"));
}

/// Lets the next kernel start, dawdles, and only then sets the scalar.
__global__ void set_late(f32* scalar, f32 value, const volatile f32* ballast, int rounds) {
  arch::wait_for_earlier_kernels();
  *scalar = 0;
  arch::admit_next_kernel();
  for (int i = 0; i < rounds; ++i) value += *ballast * 0;
  *scalar = value;
}

TEST(Fuse, ScalarsInDeviceMemoryAreReadAfterEarlierKernelsAndABetaOf0IgnoresC) {
  const Matrix ones(Rows<f16>::kType, 129, 128, constant(1));
  const Matrix scalars(Rows<f32>::kType, 1, 2, constant(0));
  const auto a = ones.as<f16, RowMajor>();
  f32* const alpha = data_of<f32>(scalars);
  for (int round = 0; round < (emulated() ? 1 : 200); ++round) {
    Matrix d(Rows<f32>::kType, 129, 129);
    const auto view = d.as<f32, RowMajor>();
    enqueue<set_late>({.shared_bytes = 0}, alpha, 2.0F, static_cast<const volatile f32*>(alpha + 1), 3000);
    ASSERT_TRUE(succeeded(run<Config{.tile = {64, 32}, .slices = 2, .early_start = Toggle::On}>(
        a, a.transposed(), linear_combination(view, PerMatrix{alpha}, PerMatrix{alpha + 1}, view))));
    ASSERT_TRUE(d.holds(constant(256)));
  }
}

}  // namespace
}  // namespace kukri::test::fuse_test
