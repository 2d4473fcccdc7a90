// The BLAS-style symmetric and triangular calls, and their flags in the general call.
#include <kukri.h>

#include <complex>

#include "support/gemm_check.h"
#include "support/platform.h"

namespace kukri::test::structured_blas_test {
namespace {

using enum DataType;
using Value = std::complex<double>;

template <class T = float>
T* data(const Matrix& matrix) {
  return static_cast<T*>(const_cast<void*>(matrix.view().data));
}

testing::AssertionResult fails(kukri_status status, const std::string& words) {
  if (status == KUKRI_INVALID_ARGUMENT && std::string(kukri_last_error()).find(words) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << status << ": " << kukri_last_error();
}

TEST(StructuredBlas, UpperIsTheSameHalfInEitherOrder) {
  for (const Layout layout : {RowMajor, ColumnMajor}) {
    const Matrix a({F32, layout}, 3, 2, [](s64 i, s64 k, s64) { return cf64{2.0 * i + k + 1, 0}; });
    Matrix c({F32, layout}, 3, 3, constant(-7));
    const int order = layout == RowMajor ? KUKRI_ROW_MAJOR : KUKRI_COLUMN_MAJOR;
    ASSERT_EQ(kukri_ssyrk(order, KUKRI_UPPER, KUKRI_NO_TRANS, 3, 2, 1, data(a), a.view().ld, 0, data(c), 3, nullptr),
              0);
    EXPECT_TRUE(c.holds(
        [](s64 i, s64 j, s64) { return cf64{std::array{5., 11., 17., -7., 25., 39., -7., -7., 61.}[3 * i + j], 0}; }));
  }
}

TEST(StructuredBlas, TwoStreamsFillTheTwoHalvesOfOneBuffer) {
  const Matrix ones({F32}, 130, 64, constant(1));
  const Matrix twos({F32}, 130, 64, constant(2));
  Matrix both({F32}, 130, 131, constant(-1));
  std::array<cudaStream_t, 2> streams{};
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  const auto update = [&](int i) {
    return kukri_ssyrk(KUKRI_ROW_MAJOR, i == 0 ? KUKRI_LOWER : KUKRI_UPPER, KUKRI_NO_TRANS, 130, 64, 1,
                       data(i == 0 ? ones : twos), 64, 0, data(both) + i, 131, streams.at(i));
  };
  ASSERT_EQ(update(0), KUKRI_SUCCESS);
  EXPECT_TRUE(both.holds([](s64 i, s64 j, s64) { return cf64{j <= i ? 64.0 : -1.0, 0}; }));
  for (int round = 0; round < (emulated() ? 2 : 100); ++round) {
    ASSERT_EQ(update(0) + update(1), KUKRI_SUCCESS);
    ASSERT_TRUE(both.holds([](s64 i, s64 j, s64) { return cf64{j <= i ? 64.0 : 256.0, 0}; }));
  }
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}

TEST(StructuredBlas, AUnitDiagonalAndTheOtherHalfMayBeNan) {
  const Matrix a({F32}, 130, 130, [](s64 i, s64 k, s64) { return cf64{k < i ? 1 : NAN, 0}; });
  Matrix b({F32}, 130, 24, constant(1));
  ASSERT_EQ(kukri_strmm(KUKRI_ROW_MAJOR, KUKRI_LEFT, KUKRI_LOWER, KUKRI_NO_TRANS, KUKRI_UNIT, 130, 24, 1, data(a), 130,
                        data(b), 24, nullptr),
            KUKRI_SUCCESS);
  EXPECT_TRUE(b.holds([](s64 i, s64, s64) { return cf64{i + 1.0, 0}; }));

  Matrix right({F32}, 24, 130, constant(1));
  ASSERT_EQ(kukri_strmm(KUKRI_ROW_MAJOR, KUKRI_RIGHT, KUKRI_LOWER, KUKRI_TRANS, KUKRI_UNIT, 24, 130, 2, data(a), 130,
                        data(right), 130, nullptr),
            KUKRI_SUCCESS);
  EXPECT_TRUE(right.holds([](s64, s64 j, s64) { return cf64{2.0 * j + 2, 0}; }));
}

TEST(StructuredBlas, ASymmetricProductReadsNeitherTheOtherHalfNorC) {
  const Matrix a({F32}, 70, 70, [](s64 i, s64 k, s64) { return k <= i ? pattern_a(i, k, 0) : cf64{NAN, 0}; });
  const Matrix whole({F32}, 70, 70, [](s64 i, s64 k, s64) { return pattern_a(std::max(i, k), std::min(i, k), 0); });
  const Matrix b({F32}, 70, 24, pattern_b);
  Matrix c({F32}, 70, 24);
  ASSERT_EQ(kukri_ssymm(KUKRI_ROW_MAJOR, KUKRI_LEFT, KUKRI_LOWER, 70, 24, 1, data(a), 70, data(b), 24, 0, data(c), 24,
                        nullptr),
            KUKRI_SUCCESS);
  EXPECT_TRUE(c.holds(product(whole, b)));
  EXPECT_EQ(c.at(0, 0).x, 22);
  EXPECT_EQ(c.at(69, 23).x, 5);
}

TEST(StructuredBlas, TheTwoTermsOfHer2kGetAlphaAndItsConjugate) {
  const auto mixed = [](s64 i, s64 j, s64) { return cf64{pattern_a(i, j, 0).x, pattern_b(i, j, 0).x}; };
  const Matrix a({CF32, ColumnMajor}, 9, 20, mixed);
  const Matrix b({CF32, ColumnMajor}, 9, 20, [&](s64 i, s64 j, s64) { return mixed(j, i + 2, 0); });
  const auto at = [](const Matrix& x, s64 i, s64 j) { return Value(x.at(i, j).x, x.at(i, j).y); };
  for (const std::complex<float> alpha : {std::complex<float>(2, -1), {3, 0}}) {
    Matrix c({CF32, ColumnMajor}, 20, 20, [&](s64 i, s64 j, s64) { return i == j ? cf64{1, NAN} : mixed(i, j, 0); });
    ASSERT_EQ(kukri_cher2k(KUKRI_COLUMN_MAJOR, KUKRI_LOWER, KUKRI_CONJ_TRANS, 20, 9, &alpha, data(a), 9, data(b), 9, 2,
                           data(c), 20, nullptr),
              KUKRI_SUCCESS);
    EXPECT_TRUE(c.holds([&](s64 i, s64 j, s64) {
      if (j > i) return mixed(i, j, 0);
      Value sum = i == j ? 2.0 : 2.0 * Value(mixed(i, j, 0).x, mixed(i, j, 0).y);
      for (s64 k = 0; k < 9; ++k)
        sum += Value(alpha) * conj(at(a, k, i)) * at(b, k, j) + conj(Value(alpha) * at(b, k, i)) * at(a, k, j);
      return cf64{sum.real(), sum.imag()};
    })) << alpha;
  }
}

TEST(StructuredBlas, NamesTheFirstBadArgument) {
  constexpr int kRows = KUKRI_ROW_MAJOR;
  constexpr int kPlain = KUKRI_NO_TRANS;
  const std::complex<double> one = 1;
  EXPECT_TRUE(fails(kukri_dsyrk(kRows, 0, 0, -1, 2, 1, nullptr, 2, 0, nullptr, 3, nullptr), "uplo is 0"));
  EXPECT_TRUE(fails(kukri_dsyrk(kRows, KUKRI_LOWER, kPlain, -1, 2, 1, nullptr, 2, 0, nullptr, 3, nullptr), "n is -1"));
  EXPECT_TRUE(
      fails(kukri_dsyrk(kRows, KUKRI_LOWER, KUKRI_TRANS, 3, 2, 1, nullptr, 2, 0, nullptr, 3, nullptr), "lda is 2"));
  EXPECT_TRUE(
      fails(kukri_zherk(kRows, KUKRI_LOWER, KUKRI_TRANS, 3, 2, 1, nullptr, 3, 0, nullptr, 3, nullptr), "trans is 112"));
  EXPECT_TRUE(fails(
      kukri_zsyr2k(kRows, KUKRI_LOWER, KUKRI_CONJ_TRANS, 3, 2, &one, nullptr, 3, nullptr, 3, &one, nullptr, 3, nullptr),
      "trans is 113"));
  EXPECT_TRUE(fails(kukri_zhemm(kRows, 0, KUKRI_LOWER, 3, 2, &one, nullptr, 3, nullptr, 2, &one, nullptr, 2, nullptr),
                    "side is 0"));
  EXPECT_TRUE(fails(kukri_htrmm(kRows, KUKRI_RIGHT, KUKRI_LOWER, kPlain, 0, 3, 2, 1, nullptr, 2, nullptr, 2, nullptr),
                    "diag is 0"));
  EXPECT_TRUE(
      fails(kukri_sgemmt(kRows, KUKRI_UPPER, kPlain, kPlain, 3, 2, 1, nullptr, 2, nullptr, 3, 0, nullptr, 2, nullptr),
            "ldc is 2"));
  // Nothing is read or written, as in reference BLAS.
  EXPECT_EQ(kukri_zherk(kRows, KUKRI_LOWER, kPlain, 3, 2, 0, nullptr, 2, 1, nullptr, 3, nullptr), KUKRI_SUCCESS);
}

TEST(StructuredBlas, APlanKeepsTheFlagsOfItsTensors) {
  const Matrix x({F32}, 40, 16, pattern_a, {}, 2);
  Matrix gram({F32}, 40, 40, {}, {}, 2);
  kukri_gemm_args args = kukri_gemm_defaults();
  args.m = args.n = 40;
  args.k = 16;
  args.batch_count = 2;
  args.a = {data(x), KUKRI_F32, KUKRI_ROW_MAJOR, 16, 640};
  args.b = {data(x), KUKRI_F32, KUKRI_COLUMN_MAJOR, 16, 640};
  args.d = {data(gram), KUKRI_F32, KUKRI_ROW_MAJOR, 40, 1600, KUKRI_UPPER_HALF};
  kukri_plan* plan = nullptr;
  ASSERT_EQ(kukri_plan_create(&args, &plan, nullptr), KUKRI_SUCCESS);
  const kukri_launch_args at{.size = sizeof at, .a = data(x), .b = data(x), .d = data(gram)};
  ASSERT_EQ(kukri_plan_launch(plan, &at), KUKRI_SUCCESS);
  kukri_plan_destroy(plan);
  EXPECT_TRUE(gram.holds([&](s64 i, s64 j, s64 batch) {
    double sum = j < i ? NAN : 0;
    for (s64 k = 0; k < 16; ++k) sum += x.at(i, k, batch).x * x.at(j, k, batch).x;
    return cf64{sum, 0};
  }));
  args.d.flags = KUKRI_MIRRORED;
  EXPECT_TRUE(fails(kukri_gemm(&args), "d.flags must name one half"));
  args.a.flags = KUKRI_LOWER_HALF | KUKRI_HERMITIAN;
  EXPECT_TRUE(fails(kukri_gemm(&args), "a.flags must make it just one"));
}

}  // namespace
}  // namespace kukri::test::structured_blas_test
