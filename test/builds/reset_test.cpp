#include <gtest/gtest.h>
#include <kukri/library/gemm.h>

#include "support/matrix.h"

namespace kukri::test::reset_test {
namespace {

/// It takes a workspace from the pool, tensor maps and much shared memory.
bool multiplies() {
  const Matrix a({DataType::F16, RowMajor}, 130, 515, pattern_a);
  const Matrix b({DataType::F16, ColumnMajor}, 515, 70, pattern_b);
  Matrix d({DataType::F32, RowMajor}, 130, 70);
  const Config config{.tile = {128, 128}, .partition = Partition::SplitK, .slices = 2};
  const Status status = library::gemm(library::make_operation(a.view(), b.view(), d.view()), {}, config);
  if (!status.ok()) std::fputs(status.message(), stderr);
  return status.ok() && d.holds(product(a, b));
}

TEST(DeviceReset, TheLibraryRecovers) {
  // In a process of its own, since the other tests keep device memory.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(multiplies() && cudaDeviceReset() == cudaSuccess && multiplies() ? 0 : 1),
              testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace kukri::test::reset_test
