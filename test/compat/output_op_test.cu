#include "compat/support.h"
// That header sets the kernels' Config, so it comes first.
#include <cutlass/epilogue/thread/linear_combination_relu.h>

namespace compat_test::output_op {

using namespace cutlass::epilogue::thread;
using Shape = cutlass::gemm::GemmShape<8, 8, 8>;

template <class Op>
using GemmWith = cutlass::gemm::device::Gemm<float, Rows, float, Columns, float, Rows, float,
                                             cutlass::arch::OpClassSimt, cutlass::arch::Sm50, Shape, Shape, Shape, Op>;

/// What an operator makes of a sum of -3 and a source of 2.
template <class Op>
float result_of(const typename Op::Params& params) {
  return Op(params)({{-3}}, {{2}})[0];
}

TEST(CutlassOutputOp, EachOfTheFamily) {
  EXPECT_EQ((result_of<LinearCombination<float, 1>>({2, 1})), -4);
  EXPECT_EQ((result_of<LinearCombination<float, 1, float, float, ScaleType::NoBetaScaling>>({2, 0})), -4);
  EXPECT_EQ((result_of<LinearCombination<float, 1, float, float, ScaleType::OnlyAlphaScaling>>({2, 1})), -6);
  EXPECT_EQ((result_of<LinearCombination<float, 1, float, float, ScaleType::Nothing>>({2, 1})), -3);
  EXPECT_EQ((result_of<LinearCombinationClamp<std::int8_t, 1, int, float>>({100, 1})), -128);
  EXPECT_EQ((result_of<LinearCombinationRelu<float, 1>>({1, 0, -2})), -2);
  EXPECT_EQ((result_of<LinearCombinationLeakyRelu<float, 1>>({2, 1, 0.25})), -1);
  EXPECT_NEAR((result_of<LinearCombinationGELU<float, 1>>({1, 1})), -0.1586553, 1e-6);
  EXPECT_NEAR((result_of<LinearCombinationSilu<float, 1>>({1, 1})), -0.2689414, 1e-6);
  EXPECT_NEAR((result_of<LinearCombinationSigmoid<float, 1>>({1, 1})), 0.2689414, 1e-6);
  EXPECT_NEAR((result_of<LinearCombinationHardSwish<float, 1>>({1, 1})), -1.0 / 3, 1e-6);
}

TEST(CutlassOutputOp, KeepsAllBitsOfAnIntegerSum) {
  EXPECT_EQ((LinearCombinationClamp<int, 1, int, float>({1, 0})({{16841475}})[0]), 16841475);
}

template <class Fragment>
struct Cube {
  CUTLASS_HOST_DEVICE Fragment operator()(const Fragment& x) const { return x * x * x; }
};

TEST(CutlassOutputOp, AUsersActivation) {
  using Gemm = GemmWith<LinearCombinationGeneric<Cube, float, 4>>;
  Operands<Gemm> operands;
  ASSERT_EQ(Gemm{}(operands.arguments({1, 1})), Status::kSuccess);
  EXPECT_TRUE(operands.gave([](double sum, double c) { return std::pow(sum + c, 3); }));
}

/// It has the interface of release 2.0, and cannot be made on the host.
class GateBySource {
 public:
  using ElementOutput = float;
  using ElementAccumulator = float;
  using ElementCompute = float;
  static const int kCount = 4;
  using FragmentOutput = cutlass::Array<float, kCount>;
  using FragmentAccumulator = FragmentOutput;

  struct Params {
    bool gates = false;
  };

  CUTLASS_DEVICE explicit GateBySource(const Params& params) : gates_(params.gates) {}
  CUTLASS_DEVICE bool is_source_needed() const { return gates_; }
  CUTLASS_DEVICE void set_k_partition(int /*index*/) {}

  CUTLASS_DEVICE FragmentOutput operator()(const FragmentAccumulator& sums) const {
    return cutlass::NumericArrayConverter<float, float, kCount>()(cutlass::plus<FragmentOutput>()(sums, 1.0F));
  }

  CUTLASS_DEVICE FragmentOutput operator()(const FragmentAccumulator& sums, const FragmentOutput& source) const {
    return cutlass::multiply_add<FragmentOutput>()(sums, source, 1.0F);
  }

 private:
  bool gates_;
};

TEST(CutlassOutputOp, AUsersOperatorWithAndWithoutItsSource) {
  using Gemm = GemmWith<GateBySource>;
  Operands<Gemm> operands;
  ASSERT_EQ(Gemm{}(operands.arguments({true})), Status::kSuccess);
  EXPECT_TRUE(operands.gave([](double sum, double c) { return sum * c + 1; }));
  Gemm::Arguments arguments = operands.arguments({false});
  arguments.ref_C.reset();
  ASSERT_EQ(Gemm{}(arguments), Status::kSuccess);
  EXPECT_TRUE(operands.gave([](double sum, double) { return sum + 1; }));
}

struct Negated : LinearCombination<float, 2> {
  CUTLASS_HOST_DEVICE explicit Negated(const Params& params) : LinearCombination(params) {}

  CUTLASS_HOST_DEVICE FragmentOutput operator()(const FragmentAccumulator& sums,
                                                const FragmentSource& source = {}) const {
    return cutlass::negate<FragmentOutput>()(LinearCombination::operator()(sums, source));
  }
};

TEST(CutlassOutputOp, ADerivedOperatorKeepsItsOwnCalls) {
  Operands<GemmWith<Negated>> operands;
  ASSERT_EQ(GemmWith<Negated>{}(operands.arguments({-2, 1})), Status::kSuccess);
  EXPECT_TRUE(operands.gave(two_less_one));
}

}  // namespace compat_test::output_op
