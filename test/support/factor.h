/// @file
/// One matrix of a product, in any of the forms that an operand can have.
#pragma once

#include <optional>

#include "support/weights.h"

namespace kukri::test {

/// A and B with no memory behind them.
struct Forms {
  AnyOperand a;
  AnyOperand b;
};

/// Its values keep every sum exact.
class Factor {
 public:
  /// `seed` is 0 for A.
  Factor(int seed, const Forms& forms, s64 rows, s64 columns, s64 batch_count, Placement placement) {
    const bool is_a = seed == 0;
    const OperandForm& form = (is_a ? forms.a : forms.b).form;
    const MatrixType& type = (is_a ? forms.a : forms.b).view.type;
    if (form.weights.type != WeightType::None) {
      weights_.emplace(type.element, form.weights, rows, columns, batch_count, seed);
      EXPECT_TRUE(succeeded(weights_->pack()));
      operand_ = weights_->packed();
    } else {
      const Values values = [=](s64 i, s64 j, s64 batch) { return (is_a ? pattern_a : pattern_b)(i, j, batch + seed); };
      matrix_.emplace(type, rows, columns, values, placement, batch_count);
      operand_ = matrix_->view();
    }
    if (form.scaled) {
      const int block = detail::BlockScaling::block(form.scale_block, is_a ? Operand::A : Operand::B);
      block_ = is_a ? GridShape{block, 128} : GridShape{128, block};
      const Values values = [=](s64 i, s64 j, s64 batch) {
        return cf64{static_cast<double>(1 + (i + 2 * j + batch + seed) % 5), 0};
      };
      scales_.emplace(MatrixType{DataType::F32, placement.offset == 0 ? RowMajor : ColumnMajor},
                      detail::ceil_div<s64>(rows, block_.m), detail::ceil_div<s64>(columns, block_.n), values,
                      placement, batch_count);
      operand_.scales = scales_->view();
    }
    operand_.form = form;
  }

  const AnyOperand& operand() const { return operand_; }

  /// The value that an element stands for.
  double at(s64 i, s64 j, s64 batch) const {
    if (weights_) return weights_->at(i, j, batch);
    return matrix_ ? matrix_->at(i, j, batch).x * (scales_ ? scales_->at(i / block_.m, j / block_.n, batch).x : 1) : 0;
  }

 private:
  AnyOperand operand_;
  GridShape block_;
  std::optional<Matrix> matrix_;
  std::optional<Matrix> scales_;
  std::optional<Weights> weights_;
};

}  // namespace kukri::test
