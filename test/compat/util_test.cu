#include "compat/support.h"
// That header sets the kernels' Config, so it comes first.
#include <cutlass/util/command_line.h>
#include <cutlass/util/reference/device/gemm.h>
#include <cutlass/util/reference/device/tensor_compare.h>
#include <cutlass/util/reference/device/tensor_fill.h>
#include <cutlass/util/reference/host/gemm.h>
#include <cutlass/util/reference/host/tensor_compare.h>
#include <cutlass/util/reference/host/tensor_copy.h>
#include <cutlass/util/reference/host/tensor_elementwise.h>
#include <cutlass/util/reference/host/tensor_norm.h>
#include <cutlass/util/tensor_view_io.h>

namespace compat_test::util {

using cutlass::half_t;
namespace host = cutlass::reference::host;
namespace on_device = cutlass::reference::device;

TEST(CutlassTypes, RoundAndComputeAsTheirFormatsDo) {
  half_t x(2049.0F);
  EXPECT_EQ(x, 2048.0F);
  x = 0.5F;
  x += half_t(1);
  EXPECT_EQ((x * x).raw(), 0x4080);
  EXPECT_EQ(cutlass::bfloat16_t(x) * 2.0F, 3.0F);
  EXPECT_EQ(cutlass::tfloat32_t(2051), 2052.0F);
  EXPECT_EQ(cutlass::float_e4m3_t(1000.0), 448.0F);
  EXPECT_EQ(std::numeric_limits<half_t>::max(), 65504.0F);
  EXPECT_EQ(std::numeric_limits<cutlass::bfloat16_t>::epsilon(), 0x1p-7F);
  EXPECT_EQ((cutlass::NumericConverter<cutlass::int4b_t, float>()(-20)), -8);
}

TEST(CutlassUtil, NibblesShareBytes) {
  cutlass::HostTensor<cutlass::int4b_t, Rows> tensor({2, 2});
  host::BlockFillSequential(tensor.host_data(), 4, 1, -2);
  EXPECT_EQ(tensor.host_data()[0].storage, 0xFE);
  std::ostringstream text;
  text << tensor.host_view();
  EXPECT_EQ(text.str(), "-2, -1,\n0, 1");
}

TEST(CutlassUtil, FillsAgreeOnBothSidesAndKeepThePadding) {
  cutlass::HostTensor<half_t, Columns> x({5, 3}, Columns(8));
  cutlass::HostTensor<half_t, Columns> y({5, 3}, Columns(8));
  x.sync_device();
  on_device::TensorFillRandomUniform(x.device_view(), 7, half_t(9), half_t(5), 1);
  host::TensorFillRandomUniform(y.host_view(), 7, 9, 5, 1);
  x.sync_host();
  y.sync_device();
  EXPECT_TRUE(host::TensorEquals(x.host_view(), y.host_view()));
  EXPECT_TRUE(on_device::BlockCompareEqual(x.device_data(), y.device_data(), x.size()));
  EXPECT_EQ(x.host_data(5), 0.0F);
  EXPECT_TRUE(at(x, 4, 2) >= 5 && at(x, 4, 2) <= 9 && std::fmod(at(x, 4, 2), 0.5) == 0);

  y.at({4, 2}) += half_t(0.25F);
  y.sync_device();
  EXPECT_FALSE(host::TensorEquals(x.host_view(), y.host_view()));
  EXPECT_FALSE(on_device::BlockCompareEqual(x.device_data(), y.device_data(), x.size()));
  EXPECT_TRUE(host::TensorRelativelyEquals(x.host_view(), y.host_view(), 0.1, 0));
  EXPECT_FALSE(host::TensorRelativelyEquals(x.host_view(), y.host_view(), 0.001, 0));
  host::TensorCopy(x.host_view(), y.host_view());
  EXPECT_TRUE(host::TensorEquals(x.host_view(), y.host_view()));
}

TEST(CutlassUtil, ReferenceGemms) {
  using Host = host::Gemm<half_t, Rows, half_t, Columns, float, Columns, float, float>;
  Operands<Host> o;
  on_device::Gemm<half_t, Rows, half_t, Columns, float, Columns, float, float>()(
      {kM, kN, kK}, 2, o.a.device_ref(), o.b.device_ref(), -1, o.c.device_ref(), o.d.device_ref());
  EXPECT_TRUE(o.gave(two_less_one));
  Host()({kM, kN, kK}, 2, o.a.host_ref(), o.b.host_ref(), -1, o.c.host_ref());
  EXPECT_TRUE(host::TensorEquals(o.c.host_view(), o.d.host_view()));
}

TEST(CutlassUtil, NormsAndDifferences) {
  using namespace cutlass::reference::host;
  cutlass::HostTensor<float, Rows> x({1, 2});
  x.host_data(0) = 3;
  x.host_data(1) = 4;
  auto twice = x;
  TensorAdd(twice.host_view(), x.host_view());
  EXPECT_EQ(TensorNorm(twice.host_view()), 10);
  EXPECT_EQ(TensorRelativeErrorMetric(x.host_view(), twice.host_view()), 0.5);
  TensorSub(twice.host_view(), x.host_view(), twice.host_view());
  EXPECT_EQ(twice.host_data(1), -4);
}

TEST(CutlassUtil, Tokens) {
  std::vector<std::pair<std::string, std::string>> tokens;
  cutlass::CommandLine::tokenize(tokens, "a:1,b");
  EXPECT_EQ(tokens, (decltype(tokens){{"a", "1"}, {"b", ""}}));
}

TEST(CutlassUtil, CommandLine) {
  const char* words[] = {"program", "--m=3", "file", "--help", "--alpha=0.5", "--m=4", "--k=4x"};
  const cutlass::CommandLine flags(7, words);
  int m = 0;
  int n = 0;
  half_t alpha{};
  flags.get_cmd_line_argument("m", m);
  flags.get_cmd_line_argument("n", n, 9);
  flags.get_cmd_line_argument("alpha", alpha);
  EXPECT_EQ(std::tuple(m, n, alpha * 2.0F), std::tuple(4, 9, 1.0F));
  EXPECT_TRUE(flags.check_cmd_line_flag("help"));
  EXPECT_FALSE(flags.check_cmd_line_flag("file"));
  EXPECT_THROW(flags.get_cmd_line_argument("k", m), std::invalid_argument);
}

}  // namespace compat_test::util
