// The three entry points of kukri/conv.h. library/conv_test.cpp has the geometries.
#include <kukri/conv.h>

#include "support/convolution.h"
#include "support/graph.h"

namespace kukri::test::conv_header_test {
namespace {

constexpr Config kConfig{.tile = {64, 64}};

struct Views {
  ImageView<f16, 2> x;
  ImageView<f16, 2> f;
  ImageView<f16, 2> y;
  ConvGeometry geometry;

  explicit Views(const Convolution& c)
      : x(ConvTensors::typed<f16, 2>(c.x)),
        f(ConvTensors::typed<f16, 2>(c.f)),
        y(ConvTensors::typed<f16, 2>(c.y)),
        geometry(c.geometry) {}
};

ImageView<f32, 2> like(const ImageView<f16, 2>& x, const Matrix& memory) {
  return {memory.as<f32, RowMajor>().data, x.count, x.extent, x.channels};
}

const ConvCase kCase{2, {9, 8}, 64, 24, {3, 2}, {.padding = {1, 0}, .stride = 2}};

TEST(Conv, AllThreePassesInOneGraph) {
  const ConvTensors tensors(kCase);
  const Views v(tensors.of(ConvPass::Forward));
  Matrix y({DataType::F32}, v.y.by_pixel().rows, 24);
  Matrix dx({DataType::F32}, v.x.by_pixel().rows, 64);
  Matrix df({DataType::F32}, 24, v.f.by_filter().columns);
  const Graph graph([&](cudaStream_t stream) {
    EXPECT_TRUE(succeeded(conv<kConfig>(v.x, v.f, v.geometry, like(v.y, y), {.stream = stream})));
    EXPECT_TRUE(succeeded(conv_data_gradient<kConfig>(v.y, v.f, v.geometry, like(v.x, dx), {.stream = stream})));
    EXPECT_TRUE(succeeded(conv_weight_gradient<kConfig>(v.x, v.y, v.geometry, like(v.f, df), {.stream = stream})));
  });
  graph.launch();
  EXPECT_TRUE(y.holds(tensors.expected(ConvPass::Forward)));
  EXPECT_TRUE(dx.holds(tensors.expected(ConvPass::DataGradient)));
  EXPECT_TRUE(df.holds(tensors.expected(ConvPass::WeightGradient)));
}

TEST(Conv, APlanChecksEachLaunchAgain) {
  const ConvTensors tensors(kCase);
  Views v(tensors.of(ConvPass::Forward));
  Matrix y({DataType::F32}, v.y.by_pixel().rows, 24);
  const auto d = y.as<f32, RowMajor>();
  const auto [a, b] = forward_operands(v.x, v.f, v.geometry);
  Plan plan;
  ASSERT_TRUE(succeeded(plan_gemm<kConfig>(a, b, d, {}, plan)));
  ASSERT_TRUE(succeeded(launch_gemm<kConfig>(plan, a, b, d)));
  ++v.x.data;
  const auto moved = forward_operands(v.x, v.f, v.geometry);
  EXPECT_TRUE(refused(launch_gemm<kConfig>(plan, moved.a, moved.b, d, {.max_workspace_bytes = 0}),
                      StatusCode::InvalidArgument, "this alignment"));
  EXPECT_TRUE(y.holds(tensors.expected(ConvPass::Forward)));
}

}  // namespace
}  // namespace kukri::test::conv_header_test
