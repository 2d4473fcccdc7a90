// Products with sizes of their own, through the run-time library and the C API.
#include <kukri.h>
#include <kukri/library/gemm.h>

#include <random>

#include "support/gemm_check.h"

namespace kukri::test::list_test {
namespace {

using enum DataType;
using util::DeviceBuffer;

/// One matrix of each problem.
struct Matrices {
  MatrixType type;
  std::vector<Matrix> each{};
  DeviceBuffer<const void*> addresses{0};
  DeviceBuffer<s64> lds{0};

  AnyView upload() {
    std::vector<const void*> places;
    std::vector<s64> strides;
    for (const Matrix& matrix : each) {
      places.push_back(matrix.view().empty() ? nullptr : matrix.view().data);
      strides.push_back(matrix.view().ld);
    }
    addresses = DeviceBuffer<const void*>(places);
    lds = DeviceBuffer<s64>(strides);
    return {type, static_cast<const void*>(addresses.data()), 40, 40, 40, std::ssize(each), 0, true};
  }
};

/// D = 2 A B - C.
class Products {
 public:
  Products(MatrixType a, MatrixType b, MatrixType d, const std::vector<int>& sizes)
      : a_{a}, b_{b}, c_{d}, d_{d}, sizes_(sizes) {
    const std::array<Placement, 3> placements{kAligned, {}, {1, 1}};
    for (std::size_t i = 0; i < sizes.size(); i += 3) {
      const auto [m, n, k] = std::array{std::max(0, sizes[i]), sizes[i + 1], sizes[i + 2]};
      a_.each.emplace_back(a, m, k, pattern_a, placements.at(i / 3 % 3));
      b_.each.emplace_back(b, k, n, pattern_b, placements.at(i / 6 % 3));
      c_.each.emplace_back(d, m, n, pattern_c, placements.at(i / 9 % 3));
      d_.each.emplace_back(d, m, n, Values{}, placements.at(i / 3 % 2));
    }
    views = {a_.upload(), b_.upload(), c_.upload(), d_.upload()};
    list = {sizes_.data(), a_.lds.data(), b_.lds.data(), c_.lds.data(), d_.lds.data()};
  }

  library::Operation operation() const {
    AnyOperand a(views[0], {.listed = true});
    a.list = list;
    return library::make_operation(a, {views[1], {.listed = true}}, views[3], {2, 0}, {-1, 0}, views[2]);
  }

  testing::AssertionResult are_right() {
    for (std::size_t p = 0; p < d_.each.size(); ++p) {
      testing::AssertionResult result =
          d_.each[p].holds([&, sums = product(a_.each[p], b_.each[p])](s64 i, s64 j, s64) {
            return cf64{2 * sums(i, j, 0).x - c_.each[p].at(i, j).x, 2 * sums(i, j, 0).y - c_.each[p].at(i, j).y};
          });
      if (!result) return result << " in problem " << p;
    }
    return testing::AssertionSuccess();
  }

  std::array<AnyView, 4> views;
  ProblemList list;

 private:
  Matrices a_;
  Matrices b_;
  Matrices c_;
  Matrices d_;
  DeviceBuffer<int> sizes_;
};

std::vector<int> random_sizes(int count) {
  std::mt19937 engine;
  std::vector<int> sizes{0, 5, 5, 70, 9, 0, -1, 4, 4, 1, 1, 1, 128, 64, 32};
  while (std::ssize(sizes) < 3 * count) sizes.push_back(1 + static_cast<int>(engine() % 150));
  return sizes;
}

TEST(Listed, AnyExtentsAndAlignments) {
  const auto computes = [](MatrixType a, MatrixType b, MatrixType d, const Options& options, const Config& config) {
    Products products(a, b, d, random_sizes(20));
    const testing::AssertionResult result = succeeded(library::gemm(products.operation(), options, config));
    return result ? products.are_right() : result;
  };
  EXPECT_TRUE(computes({BF16}, {BF16, ColumnMajor}, {F32}, {}, {}));
  EXPECT_TRUE(
      computes({F16, ColumnMajor}, {F16}, {F32, ColumnMajor}, {.max_sms = 3}, {.tile = {128, 128}, .stages = 3}));
  EXPECT_TRUE(computes({S8}, {S8}, {S32}, {}, {.tile = {32, 64}, .cluster = {1, 1, 2}}));
  EXPECT_TRUE(computes({CF32}, {CF32, ColumnMajor}, {CF32}, {.max_sms = 1}, {.tile = {32, 32}, .stages = 1}));
}

TEST(Listed, APlanOfTheCApiTakesNewLists) {
  Products first({BF16}, {BF16, ColumnMajor}, {F32}, {5, 6, 7, 8, 9, 10});
  Products second({BF16}, {BF16, ColumnMajor}, {F32}, {100, 3, 50, 2, 90, 33});
  const auto list_of = [](const Products& x) {
    const auto in_c = [](const s64* array) { return reinterpret_cast<const int64_t*>(array); };
    return kukri_problem_list{x.list.sizes, in_c(x.list.lda), in_c(x.list.ldb), in_c(x.list.ldc), in_c(x.list.ldd)};
  };
  kukri_gemm_args args = kukri_gemm_defaults();
  args.m = args.n = args.k = 40;
  args.batch_count = 2;
  args.a = {first.views[0].data, KUKRI_BF16, KUKRI_ROW_MAJOR, 0, 0, KUKRI_POINTER_ARRAY};
  args.b = {first.views[1].data, KUKRI_BF16, KUKRI_COLUMN_MAJOR, 0, 0, KUKRI_POINTER_ARRAY};
  args.c = {first.views[2].data, KUKRI_F32, KUKRI_ROW_MAJOR, 0, 0, KUKRI_POINTER_ARRAY};
  args.d = {first.views[3].data, KUKRI_F32, KUKRI_ROW_MAJOR, 0, 0, KUKRI_POINTER_ARRAY};
  args.alpha[0] = 2;
  args.beta[0] = -1;
  args.problems = list_of(first);
  kukri_plan* plan = nullptr;
  ASSERT_EQ(kukri_plan_create(&args, &plan, nullptr), KUKRI_SUCCESS) << kukri_last_error();
  for (Products* x : {&first, &second}) {
    const auto [a, b, c, d] = x->views;
    const kukri_launch_args at{.size = sizeof at,
                               .a = a.data,
                               .b = b.data,
                               .d = const_cast<void*>(d.data),
                               .c = c.data,
                               .problems = list_of(*x)};
    EXPECT_EQ(kukri_plan_launch(plan, &at), KUKRI_SUCCESS) << kukri_last_error();
    EXPECT_TRUE(x->are_right());
  }
  kukri_plan_destroy(plan);
}

TEST(Listed, RefusesWhatTheHostCanSeeIsWrong) {
  Products products({F32}, {F32}, {F32}, {5, 6, 7});
  EXPECT_TRUE(refused(library::gemm(products.operation(), {}, {.tile = {64, 64}, .slices = 2}),
                      StatusCode::IllegalConfig, "no K partition"));
  products.list.ldc = nullptr;
  EXPECT_TRUE(refused(library::gemm(products.operation()), StatusCode::InvalidArgument, "the list's ldc is at"));
  products.views[0].columns = products.views[1].rows = 0;
  EXPECT_TRUE(refused(library::gemm(products.operation()), StatusCode::InvalidArgument, "typical extents"));
}

}  // namespace
}  // namespace kukri::test::list_test
