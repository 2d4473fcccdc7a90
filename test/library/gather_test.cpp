// Gathered and transformed operands, in each mainloop and with groups.
#include <algorithm>

#include "support/factor.h"
#include "support/gemm_check.h"
#include "support/indices.h"

namespace kukri::test::gather_test {
namespace {

struct Scenario {
  const char* name;
  Forms operands;
  Config config;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for it.
void PrintTo(const Scenario& scenario, std::ostream* out) { *out << scenario.name; }

struct Case {
  s64 m;
  s64 n;
  s64 k;
  s64 among;  ///< The rows or columns that a list picks among.
  int count = 1;
  Placement placement = kAligned;
  bool wide = false;
};

/// A or B, as lines of `extent` by `depth`.
class Side {
 public:
  /// Terms that `is_skipped` are NaN, unless this is the operand that skips them.
  Side(bool is_a, const AnyOperand& type, const Case& shape, s64 count, const std::function<bool(s64)>& is_skipped)
      : is_a_(is_a),
        form_(type.form),
        among_(shape.among),
        indices_(Indices::mixed(along_k() ? shape.k
                                : is_a    ? shape.m
                                          : shape.n,
                                shape.among, shape.wide)),
        extent_(form_.gather == Gather::None || along_k() ? (is_a ? shape.m : shape.n) : among_),
        depth_(along_k() ? among_ : shape.k),
        matrix_(
            {is_transformed() ? form_.transform.source : type.view.type.element, type.view.type.layout},
            is_a ? extent_ : depth_, is_a ? depth_ : extent_,
            [&](s64 i, s64 j, s64 batch) {
              return !along_k() && is_skipped(is_a ? j : i) ? cf64{NAN, 0}
                                                            : (is_a ? pattern_a : pattern_b)(i, j, batch);
            },
            shape.placement, count),
        depth_scales_({DataType::BF16}, 1, shape.k, [](s64, s64 k, s64) { return cf64{k % 3 - 1.0, 0}; }),
        block_scales_(
            {DataType::F32}, is_a ? extent_ : detail::ceil_div<s64>(shape.k, 128),
            is_a ? detail::ceil_div<s64>(shape.k, 128) : extent_,
            [](s64 i, s64 j, s64) { return cf64{1.0 + (i + 2 * j) % 3, 0}; }, {}, count),
        operand_(type) {
    operand_.view = matrix_.view();
    operand_.view.type = type.view.type;
    operand_.indices = indices_.list();
    operand_.scales = block_scales_.view();
    if (scales_depth()) operand_.scale_along_k(DataType::BF16, depth_scales_.view().data);
  }

  const AnyOperand& operand() const { return operand_; }

  double at(s64 index, s64 k, s64 batch) const {
    const s64 line = form_.gather == Gather::None || along_k() ? index : indices_.at(index, among_);
    const s64 place = along_k() ? indices_.at(k, among_) : k;
    if (line < 0) return 0;
    if (matrix_.view().batch_count == 1) batch = 0;
    const auto read = [&](const Matrix& x, s64 along) {
      return (is_a_ ? x.at(line, along, batch) : x.at(along, line, batch)).x;
    };
    return read(matrix_, place) * (scales_depth() ? depth_scales_.at(0, k).x : 1) *
           (form_.scaled ? read(block_scales_, k / 128) : 1);
  }

 private:
  bool along_k() const { return form_.gather == Gather::AlongK; }
  bool is_transformed() const { return form_.transform.kind != TransformForm::Kind::None; }
  bool scales_depth() const { return form_.transform.kind == TransformForm::Kind::ScaleAlongK; }

  bool is_a_;
  OperandForm form_;
  s64 among_;
  Indices indices_;
  s64 extent_;
  s64 depth_;
  Matrix matrix_;
  Matrix depth_scales_;
  Matrix block_scales_;
  AnyOperand operand_;
};

testing::AssertionResult computes(const Scenario& scenario, const Case& shape) {
  const auto& [a_type, b_type] = scenario.operands;
  const Grouping grouping = a_type.form.grouping;
  const bool skips = a_type.form.gather == Gather::AlongK || b_type.form.gather == Gather::AlongK;
  const Indices terms = Indices::mixed(shape.k, shape.among);
  const auto is_skipped = [&](s64 k) { return skips && terms.at(k, shape.among) < 0; };
  const Side a(true, a_type, shape, grouping == Grouping::None ? shape.count : 1, is_skipped);
  const Side b(false, b_type, shape, grouping == Grouping::AlongK ? 1 : shape.count, is_skipped);
  Matrix d({DataType::F32}, shape.m, shape.n, {}, shape.placement, grouping == Grouping::AlongM ? 1 : shape.count);

  // The second group is empty.
  const auto total = static_cast<int>(grouping == Grouping::AlongK ? shape.k : shape.m);
  std::vector<int> ends(shape.count, total);
  for (int g = 0; g + 1 < shape.count; ++g) ends[g] = std::min(total, total * std::max(1, g) / shape.count | 1);
  const util::DeviceBuffer<int> device_ends(ends);
  AnyOperand left = a.operand();
  left.groups = group_ends(device_ends.data(), shape.count);
  const Status status =
      library::gemm(library::make_operation(left, b.operand(), d.view()), {.max_sms = 8}, scenario.config);
  if (!status.ok()) return succeeded(status);
  return d.holds([&](s64 i, s64 j, s64 batch) {
    if (grouping == Grouping::AlongM) batch = std::ranges::upper_bound(ends, i) - ends.begin();
    const bool along_k = grouping == Grouping::AlongK;
    double sum = 0;
    for (s64 k = along_k && batch > 0 ? ends[batch - 1] : 0; k < (along_k ? ends[batch] : shape.k); ++k)
      sum += is_skipped(k) ? 0 : a.at(i, k, batch) * b.at(j, k, batch);
    return cf64{sum, 0};
  });
}

class OnTheWayIn : public testing::TestWithParam<Scenario> {};

TEST_P(OnTheWayIn, GivesTheExactProduct) {
  const Case cases[] = {{141, 150, 331, 50},
                        {70, 40, 256, 300, 4, kAligned, true},
                        {37, 21, 70, 9, 3, {.offset = 1, .padding = 1}},
                        {20, 9, 24, 0, 2},
                        {20, 9, 0, 5, 2}};
  for (const Case& shape : cases)
    EXPECT_TRUE(computes(GetParam(), shape)) << shape.m << " x " << shape.n << " x " << shape.k;
}

template <class A, class B>
Forms forms() {
  return {A{}, B{}};
}

template <class View>
using ScaledAlongK = Transformed<bf16, View, op::ScaleAlongK<bf16>>;
using A16 = Rows<bf16>;
using B16 = Columns<bf16>;

const Scenario kScenarios[] = {
    {"rows_of_groups", forms<GroupedAlongM<Gathered<A16>>, B16>(), {.tile = {128, 64}, .cluster = {2, 1}}},
    {"elastic_rows",
     forms<GroupedAlongM<Gathered<A16>>, B16>(),
     {.tile = {160, 64, 128}, .cluster = {1, 1, 2}, .swap = Toggle::On, .width_step = 8, .width = 104}},
    {"both_transposed", forms<Gathered<Columns<s8>>, Gathered<Rows<s8>>>(), {.tile = {64, 48}, .teams = 2}},
    {"multistage",
     forms<A16, Gathered<B16>>(),
     {.mainloop = Loop::Multistage, .tile = {32, 48, 16}, .warps = {2, 1}, .slices = 2}},
    {"in_place",
     forms<Gathered<Columns<f32>>, GatheredAlongK<Rows<f32>>>(),
     {.copy = Copy::Registers, .tile = {32, 32}}},
    {"tf32", forms<Gathered<Rows<f32>>, Columns<f32>>(), {.math = Math::Tf32, .tile = {64, 32}}},
    {"with_scales", forms<GroupedAlongM<Gathered<Scaled<Rows<e4m3>>>>, Scaled<Columns<e4m3>, 1>>(), {.tile = {64, 32}}},
    {"weight_gradient",
     forms<GroupedAlongK<Columns<bf16>>, GatheredAlongK<Rows<bf16>>>(),
     {.tile = {128, 192}, .cluster = {1, 2}, .width_step = 64, .width = 128}},
    {"depth_of_a",
     forms<GatheredAlongK<Columns<f16>>, Columns<f16>>(),
     {.tile = {64, 40}, .partition = Partition::StreamK}},
    {"weighted_gradient",
     forms<GroupedAlongK<ScaledAlongK<GatheredAlongK<Columns<f32>>>>, Rows<bf16>>(),
     {.tile = {128, 64}}},
    {"converted",
     forms<Transformed<e4m3, Rows<f16>, Identity>, Transformed<e4m3, Rows<s8>, Identity>>(),
     {.mainloop = Loop::Multistage, .tile = {32, 64}}},
    {"widened", forms<ScaledAlongK<Rows<s8>>, B16>(), {.tile = {128, 32}}},
};

INSTANTIATE_TEST_SUITE_P(Library, OnTheWayIn, testing::ValuesIn(kScenarios), testing::PrintToStringParamName());

struct Shift {
  float by;
};

TEST(Transformed, AFunctorAsTextSeesEachElementsPlace) {
  const Matrix a(A16::kType, 40, 72, pattern_a, kAligned, 2);
  const Matrix b(B16::kType, 72, 24, pattern_b, kAligned, 2);
  Matrix d({DataType::F32}, 40, 24, {}, kAligned, 2);
  const char* const code = R"(struct Shift {
    float by;
    float operator()(float x, OperandIndex at) const { return x + by * (at.index % 3 - at.k % 2 + at.batch); }
  };)";
  library::Operation operation;
  ASSERT_TRUE(succeeded(make_operation(a.view(), {transformed(b.as<bf16, ColumnMajor>(), Shift{2}), "Shift"},
                                       library::Recipe{.definitions = code, .d = d.view()}, operation)));
  ASSERT_TRUE(succeeded(library::gemm(operation, {}, {.tile = {64, 16}})));
  const Matrix shifted(
      B16::kType, 72, 24,
      [&](s64 k, s64 j, s64 batch) { return cf64{b.at(k, j, batch).x + 2.0 * (j % 3 - k % 2 + batch), 0}; }, {}, 2);
  EXPECT_TRUE(d.holds(product(a, shifted)));
}

TEST(Gathered, BadListsAreRefusedByName) {
  const Matrix a(A16::kType, 8, 8, pattern_a);
  const Matrix b(B16::kType, 8, 8, pattern_b);
  Matrix d({DataType::F32}, 5, 8, constant(7));
  const Indices five = Indices::mixed(5, 8);
  const auto rows = a.as<bf16, RowMajor>();
  const auto refuses = [&](const AnyOperand& left, const char* words) {
    return refused(library::gemm(library::make_operation(left, b.view(), d.view())), StatusCode::InvalidArgument,
                   words);
  };
  const auto* const ints = static_cast<const int*>(five.list().data);
  EXPECT_TRUE(refuses(Gathered{rows, {ints, 4}}, "D has 5 rows but A has 4 rows"));
  EXPECT_TRUE(refuses(Gathered{rows, {ints, -1}}, "A has a row count of -1"));
  EXPECT_TRUE(refuses(Gathered{rows, {static_cast<const s64*>(nullptr), 5}}, "the indices of A are at"));
  EXPECT_TRUE(
      refuses(Gathered{rows, {static_cast<const int*>(d.view().data), 5}}, "D shares elements with the indices of A"));
  EXPECT_TRUE(refuses(Gathered{A16{nullptr, 8, 8}, five.list()}, "A is null"));
  EXPECT_TRUE(refuses(scaled_along_k(rows.block(0, 0, 5, 8), static_cast<const f32*>(nullptr)),
                      "the scale vector of A is null"));
  const Scaled<Rows<e4m3>> short_scales{{static_cast<e4m3*>(const_cast<void*>(a.view().data)), 8, 8},
                                        {{DataType::F32}, ints, 3, 1, 1}};
  EXPECT_TRUE(refuses(Gathered{short_scales, five.list()}, "A is gathered from 8 lines, but its scales from 3"));
  EXPECT_TRUE(d.holds(constant(7)));
}

}  // namespace
}  // namespace kukri::test::gather_test
