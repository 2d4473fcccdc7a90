#include <gtest/gtest.h>
#include <kukri/choice/choice_memo.h>
#include <kukri/library/gemm.h>

#include "support/gemm_check.h"

namespace kukri::test::choice_memo_test {
namespace {

TEST(ChoiceMemo, KeepsAllTheShapesOfAModel) {
  constexpr int kShapes = 32;
  detail::ContextInfo context{};
  const detail::DeviceInfo device{.context = &context};
  int chosen = 0;
  for (int call = 0; call < 3 * kShapes; ++call) {
    const int m = 1 + call % kShapes;
    const library::Operation operation =
        library::make_operation(Rows<bf16>{nullptr, m, 64}, Columns<bf16>{nullptr, 64, 64}, Rows<bf16>{nullptr, m, 64});
    detail::Choice choice;
    ASSERT_TRUE(succeeded(detail::ChoiceMemo(nullptr, operation.call(), {}, device).recall(choice, [&] {
      ++chosen;
      choice.width = m;
      return Status{};
    })));
    EXPECT_EQ(choice.width, m);
  }
  EXPECT_EQ(chosen, kShapes);
}

}  // namespace
}  // namespace kukri::test::choice_memo_test
