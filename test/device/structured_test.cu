// The entry points of kukri/structured.h and kukri/sparse.h. The tests in library/ have the kernels and the shapes.
#include <kukri/sparse.h>
#include <kukri/structured.h>

#include "support/graph.h"
#include "support/sparse.h"

namespace kukri::test::structured_header_test {
namespace {

using enum DataType;
constexpr Config kConfig{.tile = {64, 64}};

TEST(StructuredHeader, AMirroredSyr2kWithAnEpilogueInAGraph) {
  const Matrix a({F16}, 100, 40, pattern_a);
  const Matrix b({F16}, 100, 40, pattern_b);
  Matrix d({F16}, 100, 100, {}, kAligned);
  const Graph graph([&](cudaStream_t stream) {
    EXPECT_TRUE(succeeded(syr2k<kConfig>({.uplo = Uplo::Upper, .mirrored = true}, a.as<f16, RowMajor>(),
                                         b.as<const f16, RowMajor>(), fuse(op::Relu{}, Store{d.as<f16, RowMajor>()}),
                                         {.stream = stream})));
  });
  graph.launch();
  EXPECT_TRUE(d.holds([&](s64 i, s64 j, s64) {
    double sum = 0;
    for (s64 k = 0; k < 40; ++k) sum += a.at(i, k).x * b.at(j, k).x + b.at(i, k).x * a.at(j, k).x;
    return cf64{std::max(sum, 0.0), 0};
  }));
}

TEST(StructuredHeader, Her2kWithAComplexAlphaIsHerkOfASum) {
  // With alpha = i, (A - i B)(A - i B)^H = A A^H + B B^H + alpha A B^H + conj(alpha) B A^H.
  const Values x = [](s64 i, s64 k, s64) { return cf64{pattern_a(i, k, 0).x, pattern_b(i, k, 0).x}; };
  const Values y = [&](s64 i, s64 k, s64) { return x(k, i + 1, 0); };
  const Matrix a({CF32}, 70, 9, x);
  const Matrix b({CF32}, 70, 9, y);
  const Matrix sum({CF32}, 70, 9,
                   [&](s64 i, s64 k, s64) { return cf64{x(i, k, 0).x + y(i, k, 0).y, x(i, k, 0).y - y(i, k, 0).x}; });
  Matrix c({CF32}, 70, 70);
  const auto view = [](const Matrix& matrix) { return matrix.as<cf32, RowMajor>(); };
  const auto update = [&](const Matrix& factor, f32 alpha, f32 beta) {
    return herk<kConfig>({}, view(factor), linear_combination(view(c), cf32{alpha, 0}, beta, view(c)));
  };
  ASSERT_TRUE(succeeded(update(sum, -1, 0)));
  ASSERT_TRUE(succeeded(update(a, 1, 1)));
  ASSERT_TRUE(succeeded(update(b, 1, 1)));
  ASSERT_TRUE(succeeded(her2k<kConfig>({.mirrored = true}, view(a), view(b), view(c), cf32{0, 1}, 1)));
  EXPECT_TRUE(c.holds(constant(0)));
}

TEST(StructuredHeader, ASymmetricATimesATriangularB) {
  const Matrix packed({F32}, 90, 90, pattern_a);
  const Matrix a({F32}, 90, 90, [](s64 i, s64 k, s64) { return pattern_a(std::max(i, k), std::min(i, k), 0); });
  const Matrix b({F32}, 90, 90,
                 [](s64 k, s64 j, s64) { return k < j ? pattern_a(k, j, 0) : cf64{k == j ? 1.0 : 0.0, 0}; });
  Matrix d({F32}, 90, 90);
  const auto both = packed.as<f32, RowMajor>();
  ASSERT_TRUE(succeeded(
      gemm<kConfig>(Hermitian{both, Uplo::Lower}, Triangular{both, Uplo::Upper, Diag::Unit}, d.as<f32, RowMajor>())));
  EXPECT_TRUE(d.holds(product(a, b)));
}

TEST(SparseHeader, CompressesMultipliesAndDecompresses) {
  const Matrix dense({BF16}, 70, 100, pattern_2_of_4);
  const Matrix b({BF16}, 100, 17, pattern_b);
  Matrix d({F32}, 70, 17);
  Matrix back({BF16}, 70, 100);
  Sparse<bf16, RowMajor> a{nullptr, 70, 100};
  const util::DeviceBuffer<u8> buffer(compressed_bytes(a));
  a.data = buffer.data();
  ASSERT_TRUE(succeeded(compress(dense.view(), a)));
  ASSERT_TRUE(succeeded(gemm<kConfig>(a, b.as<bf16, RowMajor>(), d.as<f32, RowMajor>())));
  ASSERT_TRUE(succeeded(decompress(a, back.as<bf16, RowMajor>())));
  EXPECT_TRUE(d.holds(product(dense, b)));
  EXPECT_TRUE(back.holds(pattern_2_of_4));
}

}  // namespace
}  // namespace kukri::test::structured_header_test
