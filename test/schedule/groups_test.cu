#include <algorithm>
#include <climits>
#include <cmath>

#include "support/subjects.h"

namespace kukri::test::groups_test {
namespace {

struct GroupedSubject {
  std::string name;
  Signature signature;
  std::function<Status(const AnyView& a, const Groups& groups, const AnyView& b, const AnyView& d)> run;
};

template <template <class> class Grouped, class A, class B, class D, Config kConfig>
GroupedSubject subject(const char* name) {
  return {name, kSignatureOf<Grouped<A>, B, D>,
          [](const AnyView& a, const Groups& groups, const AnyView& b, const AnyView& d) {
            return Gemm<Grouped<A>, B, D, kConfig>{}({Matrix::typed<A>(a), groups}, Matrix::typed<B>(b),
                                                     Matrix::typed<D>(d), {.max_sms = 6});
          }};
}

class AnyGroups : public testing::TestWithParam<GroupedSubject> {
 protected:
  /// `ends` is what `values` must be taken to mean, for groups in `total` rows or columns.
  static testing::AssertionResult computes(const std::vector<int>& values, bool are_sizes, const std::vector<int>& ends,
                                           s64 total = 300) {
    const Signature& signature = GetParam().signature;
    const bool along_m = signature.divided() == detail::Axis::M;
    const auto count = std::ssize(ends);
    const s64 m = along_m ? total : 72;
    const s64 k = along_m ? 72 : total;
    const Matrix a(signature.a, m, k, pattern_a, kAligned);
    const Matrix b(signature.b, k, 80, pattern_b, kAligned, along_m ? count : 1);
    Matrix d(signature.d(), m, 80, constant(7), kAligned, along_m ? 1 : count);
    const util::DeviceBuffer<int> on_device(values);
    const Status status =
        GetParam().run(a.view(), {on_device.data(), static_cast<int>(count), are_sizes}, b.view(), d.view());
    if (!status.ok()) return succeeded(status);
    return d.holds([&](s64 i, s64 j, s64 batch) {
      const s64 group = along_m ? std::ranges::upper_bound(ends, i) - ends.begin() : batch;
      if (group == count) return cf64{7, 0};
      cf64 sum{};
      for (s64 x = along_m || group == 0 ? 0 : ends[group - 1]; x < (along_m ? k : ends[group]); ++x) {
        sum.x += a.at(i, x).x * b.at(x, j, group).x;
      }
      return sum;
    });
  }
};

TEST_P(AnyGroups, RaggedAndEmptyGroupsWithATail) {
  EXPECT_TRUE(computes({0, 1, 150, 150, 163, 291}, false, {0, 1, 150, 150, 163, 291}));
}

TEST_P(AnyGroups, ShortGroupsAtEitherEnd) {
  EXPECT_TRUE(computes({3, 5, 63, 64, 65, 298, 299}, false, {3, 5, 63, 64, 65, 298, 299}));
  EXPECT_TRUE(computes({3, 5}, false, {3, 5}, 10));
}

/// Neither the groups on either side nor what follows the last may reach a group's sums, even times zero.
void expect_isolated(const GroupedSubject& subject) {
  const Signature& signature = subject.signature;
  const auto of = [](s64 k) { return cf64{k >= 5 && k < 75 ? 1 : NAN, 0}; };
  const Matrix a(signature.a, 72, 100, [&](s64, s64 k, s64) { return of(k); }, kAligned);
  const Matrix b(signature.b, 100, 80, [&](s64 k, s64, s64) { return of(k); }, kAligned);
  Matrix d(signature.d(), 72, 80, {}, kAligned, 4);
  const util::DeviceBuffer<int> ends(std::vector{5, 8, 75, 75});
  ASSERT_TRUE(succeeded(subject.run(a.view(), group_ends(ends.data(), 4), b.view(), d.view())));
  d.download();
  for (s64 i = 0; i < s64{72} * 80; ++i) {
    const auto at = [&](s64 group) { return d.at(i / 80, i % 80, group).x; };
    ASSERT_EQ((std::array{at(1), at(2), at(3)}), (std::array{3.0, 67.0, 0.0}));
  }
}

TEST_P(AnyGroups, Sizes) { EXPECT_TRUE(computes({128, 0, 128, 44}, true, {128, 128, 256, 300})); }

TEST_P(AnyGroups, WildValuesAreClamped) {
  EXPECT_TRUE(computes({INT_MIN, 100, 40, -1, INT_MAX, 7}, false, {0, 100, 100, 100, 300, 300}));
  EXPECT_TRUE(computes({-5, 100, INT_MIN, INT_MAX, INT_MAX}, true, {0, 100, 100, 300, 300}));
}

TEST_P(AnyGroups, NoGroups) { EXPECT_TRUE(computes({}, false, {})); }

TEST_P(AnyGroups, NothingToDivide) { EXPECT_TRUE(computes({0, 0, 9, 0}, true, {0, 0, 0, 0}, 0)); }

const GroupedSubject kSubjects[] = {
    subject<GroupedAlongM, Rows<bf16>, Columns<bf16>, Rows<bf16>,
            Config{.tile = {64, 64}, .cluster = {2, 1}, .teams = 2}>("rows"),
    subject<GroupedAlongM, Rows<f16>, Rows<f16>, Rows<f16>, Config{.tile = {128, 64}, .slices = 2}>("rows_shared"),
    subject<GroupedAlongM, Columns<e4m3>, Rows<e4m3>, Columns<f32>, Config{.tile = {64, 64}, .slices = 2}>(
        "rows_transposed"),
    subject<GroupedAlongM, Columns<f16>, Rows<f16>, Columns<f16>,
            Config{.copy = Copy::Registers, .tile = {64, 64}, .partition = Partition::StreamK, .slices = 2}>(
        "rows_in_place"),
    subject<GroupedAlongK, Columns<bf16>, Rows<bf16>, Rows<f32>,
            Config{.tile = {64, 64}, .cluster = {1, 2}, .partition = Partition::StreamK, .slices = 3}>("depths"),
    subject<GroupedAlongK, Columns<f16>, Rows<f16>, Columns<f16>, Config{.tile = {64, 48}, .teams = 2}>(
        "depths_ping_pong"),
    subject<GroupedAlongK, Rows<e4m3>, Columns<e4m3>, Rows<f32>, Config{.tile = {64, 64}}>("depths_multistage"),
};

TEST(GroupsAlongK, SeeNothingOfEachOther) {
  for (const GroupedSubject& each : kSubjects) {
    if (each.signature.divided() == detail::Axis::K) expect_isolated(each);
  }
}

INSTANTIATE_TEST_SUITE_P(Groups, AnyGroups, testing::ValuesIn(kSubjects),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace kukri::test::groups_test
