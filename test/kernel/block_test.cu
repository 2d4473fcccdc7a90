// A kernel of the user's own, from a BlockMma and two TileStreams. The attention example chains two products.
#include <kukri/block.h>

#include "support/gemm_check.h"

namespace kukri::test::block_test {

template <class A, class B, class D, Config kConfig>
struct Plain {
  using Product = BlockMma<A, B, kConfig>;
  using OfA = TileStream<Product, Operand::A, 2>;
  using OfB = TileStream<Product, Operand::B, 1>;
  typename OfA::Source a;
  typename OfB::Source b;
  D d;
  int k;
  int across;
  int per_matrix;
};

template <class Job>
__global__ void __launch_bounds__(Job::Product::kThreads, 1) multiply(const __grid_constant__ Job job) {
  constexpr TileShape kTile = Job::Product::kTile;
  typename Job::OfA a(job.a, 0);
  typename Job::OfB b(job.b, Job::OfA::kBytes);
  typename Job::Product product;
  const int tile = arch::block_index() % job.per_matrix;
  const ElementIndex at{tile / job.across * kTile.m, tile % job.across * kTile.n, arch::block_index() / job.per_matrix};
  auto sums = product.zeros();
  a.fetch({at.row, 0, at.batch});
  for (int k = 0; k < job.k; k += kTile.k) {
    b.fetch({k, at.column, at.batch});
    if (k + kTile.k < job.k) a.fetch({at.row, k + kTile.k, at.batch});
    const SharedAddress first = a.wait();
    product.start(first, b.wait(), sums);
    sums = product.finish();
    a.release();
    b.release();
  }
  product.store(sums, job.d, at);
}

template <class A, class B, class D, Config kConfig>
void check() {
  using Job = Plain<A, B, D, kConfig>;
  constexpr TileShape kTile = Job::Product::kTile;
  const Matrix a(A::kType, 144, 176, pattern_a, kAligned, 2);
  const Matrix b(B::kType, 176, 80, pattern_b, kAligned, 2);
  Matrix d(D::kType, 144, 79, {}, {.offset = 1}, 2);
  const int across = detail::ceil_div(80, kTile.n);
  Job job{.d = Matrix::typed<D>(d.view()),
          .k = 176,
          .across = across,
          .per_matrix = across * detail::ceil_div(144, kTile.m)};
  const A whole = Matrix::typed<A>(a.view());
  EXPECT_TRUE(refused(job.a.bind(whole.block(1, 1, 16, 16)), StatusCode::InvalidArgument, "aligned to 16 bytes"));
  ASSERT_TRUE(succeeded(job.a.bind(whole)));
  ASSERT_TRUE(succeeded(job.b.bind(Matrix::typed<B>(b.view()))));
  constexpr int kBytes = Job::OfA::kBytes + Job::OfB::kBytes;
  ASSERT_TRUE(succeeded(launch_blocks<multiply<Job>, Job::Product::kThreads, kBytes>(2 * job.per_matrix, job)));
  EXPECT_TRUE(d.holds(product(a, b)));
}

TEST(BlockMma, ByWgmmaWithWarpsBothWays) {
  check<Columns<f16>, Rows<f16>, Rows<f32>, Config{.tile = {128, 64, 32}, .warps = {4, 2}}>();
}

TEST(BlockMma, ByWgmmaThroughRegisters) {
  check<Columns<f32>, Columns<f32>, Columns<f32>, Config{.math = Math::Tf32, .tile = {64, 24, 32}}>();
}

TEST(BlockMma, ByMmaSync) {
  check<Rows<s8>, Columns<s8>, Rows<s32>, Config{.instruction = Instruction::MmaSync, .tile = {64, 64, 64}}>();
}

}  // namespace kukri::test::block_test
