/// @file
/// The library's operands as run-time values.
#pragma once

#include <kukri/operand/gated.h>
#include <kukri/operand/grouped.h>
#include <kukri/operand/quantized/quantized.h>
#include <kukri/operand/scaled.h>

namespace kukri {

/// The dimension that groups divide.
enum class Grouping { None, AlongM, AlongK };

/// The wrappers around an `AnyOperand`.
struct OperandForm {
  Grouping grouping = Grouping::None;
  bool gated = false;
  bool scaled = false;
  int scale_block = 0;  ///< The rows of A or columns of B that share a scale. 0 stands for 1 in A and for 128 in B.
  WeightFormat weights{};

  bool operator==(const OperandForm&) const = default;
};

/// A or B with its types erased. Views and the library's wrappers of them convert to it.
struct AnyOperand {
  AnyView view{};
  OperandForm form{};
  Groups groups{};
  AnyView scales{};
  AnyView up{};
  AnyView up_scales{};

  AnyOperand() = default;
  constexpr AnyOperand(const AnyView& view, const OperandForm& form = {}) : view(view), form(form) {}

  template <class T, Layout kLayout>
  constexpr AnyOperand(const MatrixView<T, kLayout>& view) : view(view) {}

  template <class T, WeightFormat kFormat>
  constexpr AnyOperand(const Quantized<T, kFormat>& x)
      : view{x.kType, x.data, x.rows, x.columns, 0, x.batch_count}, form{.weights = kFormat} {}

  template <class View>
  constexpr AnyOperand(const Conjugate<View>& x) : AnyOperand(x.view) {
    view.type.conjugate = true;
  }

  template <class View>
  constexpr AnyOperand(const GroupedAlongM<View>& x) : AnyOperand(x.view) {
    form.grouping = Grouping::AlongM;
    groups = x.groups;
  }

  template <class View>
  constexpr AnyOperand(const GroupedAlongK<View>& x) : AnyOperand(x.view) {
    form.grouping = Grouping::AlongK;
    groups = x.groups;
  }

  template <class View, int kBlock>
  constexpr AnyOperand(const Scaled<View, kBlock>& x) : AnyOperand(x.view) {
    form.scaled = true;
    form.scale_block = kBlock;
    scales = x.scales;
  }

  template <class View>
  constexpr AnyOperand(const Gated<View>& x) : AnyOperand(x.gate) {
    form.gated = true;
    up = AnyOperand(x.up).view;
    up_scales = AnyOperand(x.up).scales;
  }
};

}  // namespace kukri
