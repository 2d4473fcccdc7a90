#include <kukri/arch/mma.h>
#include <kukri/arch/thread.h>

#include <climits>

#include "support/launch.h"
#include "support/model.h"

namespace kukri::test::mma_test {
namespace {

template <DataType kOperand, DataType kAccumulator, bool kSaturating = false>
struct Form {
  static constexpr MmaOperation kOperation{kOperand, kOperand, kAccumulator, kSaturating};
  using Register = detail::Select<kOperand == DataType::F64, f64, u32>;
};

/// A is row-major, B column-major and D row-major, all packed.
template <class Form>
__global__ void multiply(const void* a, const void* b, void* d) {
  using Register = typename Form::Register;
  constexpr int kPerRow = 4 * size_of(Form::kOperation.accumulator) * 2 / sizeof(Register);
  constexpr int kEach = kPerRow / 4;
  const int g = arch::thread_index() / 4;
  const int t = arch::thread_index() % 4;
  const auto held = [&](int i) -> Register& {
    return static_cast<Register*>(d)[(g + i / kEach * 8) * kPerRow + t * kEach + i % kEach];
  };
  Register rows[4];
  Register column[2];
  Register sums[4]{};
  for (int j = 0; j < 4; ++j) rows[j] = static_cast<const Register*>(a)[(g + j % 2 * 8) * 8 + t + j / 2 * 4];
  for (int j = 0; j < 2; ++j) column[j] = static_cast<const Register*>(b)[g * 8 + t + j * 4];
  for (int i = 0; i < 2 * kEach; ++i) sums[i] = held(i);
  arch::mma<Form::kOperation>(sums, rows, column);
  for (int i = 0; i < 2 * kEach; ++i) held(i) = sums[i];
}

/// Small integers must come out exactly. On a GPU, random values then hold the emulator's rounding to the hardware's.
template <class Form>
void expect_product(bool modelled = true) {
  constexpr MmaOperation kOp = Form::kOperation;
  for (const bool exact : {true, false}) {
    if (!exact && !modelled) return;
    const Matrix a({kOp.a, RowMajor}, 16, kOp.k(), exact ? pattern_a : normal(1, 9));
    const Matrix b({kOp.b, ColumnMajor}, kOp.k(), 8, exact ? pattern_b : normal(2, 9));
    Matrix d({kOp.accumulator, RowMajor}, 16, 8, exact ? pattern_c : normal(3, kOp.saturating ? 4e9 : 99));
    const Values expected =
        exact ? [sums = product(a, b)](s64 i, s64 j, s64) { return cf64{sums(i, j, 0).x + pattern_c(i, j, 0).x, 0}; }
              : modelled_sums(kOp, a, b, d);
    launch<multiply<Form>>({}, a.view().data, b.view().data, const_cast<void*>(d.view().data));
    EXPECT_TRUE(d.holds(expected)) << name_of(kOp.a) << " into " << name_of(kOp.accumulator);
  }
}

TEST(Mma, MultipliesEveryType) {
  using enum DataType;
  expect_product<Form<F16, F32>>();
  expect_product<Form<BF16, F32>>();
  expect_product<Form<F32, F32>>();
  expect_product<Form<F64, F64>>();
  expect_product<Form<S8, S32>>();
  expect_product<Form<U8, S32, true>>();
  expect_product<Form<F16, F16>>(false);
  expect_product<Form<E4M3, F32>>(false);
}

__global__ void add_to_each(s32* values, s32 term) {
  if (const int i = arch::thread_index(); i < 3) values[i] = arch::add_saturating(values[i], term);
}

TEST(Mma, SaturatingAdditionStopsAtBothLimits) {
  const util::DeviceBuffer<s32> values(std::vector<s32>{INT_MAX - 1, INT_MIN, 0});
  launch<add_to_each>({}, values.data(), 5);
  launch<add_to_each>({}, values.data(), -7);
  EXPECT_EQ(values.to_host(), (std::vector<s32>{INT_MAX - 7, INT_MIN, -2}));
}

}  // namespace
}  // namespace kukri::test::mma_test
