/// @file
/// One call of a GEMM with its types erased, as the planner sees it.
#pragma once

#include <kukri/core/slot.h>
#include <kukri/device/options.h>
#include <kukri/epilogue/linear_combination.h>

namespace kukri::detail {

/// The records of packed weights as a matrix of words, with a column for each line.
inline AnyView packed_words(const AnyView& weights, const WeightFormat& format) {
  const WeightRecord record(format);
  const s64 words = ceil_div<s64>(weights.rows, record.depth) * record.words();
  const s64 lines = ceil_div<s64>(weights.columns, WeightRecord::kColumns);
  const char* const start = static_cast<const char*>(weights.data);
  return {{DataType::F64, ColumnMajor},
          start != nullptr ? start + kWeightHeaderBytes : nullptr,
          words,
          lines,
          words,
          weights.batch_count,
          words * lines};
}

struct Call {
  Signature signature{};
  AnyView a{};
  AnyView b{};
  AnyView up{};
  AnyView scales[3]{};  ///< In the order of `Operand`.
  Groups groups{};
  AnyPort ports[kMaxPorts]{};
  bool reads_operands = true;  ///< If false, the product counts as zero.
  bool reads_inputs = true;    ///< If false, per-element inputs count as zero.
  int functor_cost = 0;        ///< In instructions per element.

  /// Past this, the product is computed in pieces. Repacking so much takes long enough to hide one more launch.
  int most_repacked_bytes = 512 << 20;
  /// Whether the product may be computed in pieces. A user's own parts would not know where a piece lies.
  bool can_be_cut = true;
  const Call* whole = nullptr;  ///< Of a piece.
  ElementIndex origin{};        ///< Of a piece, in the whole.

  // Kernel parameters that the planner passes on without knowing their types.
  const void* functor = nullptr;
  const void* iterators = nullptr;  ///< Null for the library's iterators, which have none.
  const void* swizzle = nullptr;    ///< Null for the library's swizzles, which the planner sets up.

  Call() = default;

  /// A call with no ports yet.
  Call(const AnyOperand& a, const AnyOperand& b)
      : signature{a.view.type, b.view.type, a.form, b.form},
        a(a.view),
        b(b.view),
        up(b.up),
        scales{a.scales, b.scales, b.up_scales},
        groups(a.groups) {}

  /// Inputs come before outputs.
  void add_port(const PortType& type, const AnyPort& port) {
    ports[signature.port_count] = port;
    signature.ports[signature.port_count++] = type;
  }

  /// The first this many values of `Operand` exist.
  int operand_count() const { return 1 + signature.parts(); }
  const AnyView& operand(Operand which) const { return which == Operand::A ? a : which == Operand::B ? b : up; }

  /// An operand as it lies in memory.
  AnyView stored(Operand which) const {
    return which != Operand::A && signature.quantized() ? packed_words(operand(which), signature.b_form.weights)
                                                        : operand(which);
  }

  bool grouped() const { return signature.grouping() != Grouping::None; }

  s64 batch_count() const {
    if (grouped()) return groups.count;
    const int d = signature.find(PortKind::Store);
    return d >= 0 ? ports[d].view.batch_count : a.batch_count != 1 ? a.batch_count : b.batch_count;
  }

  /// Whether the product has no elements.
  bool empty() const { return a.rows == 0 || b.columns == 0 || batch_count() == 0; }

  bool reduces() const {
    for (int port = 0; port < signature.port_count; ++port) {
      if (signature.ports[port].reduces()) return true;
    }
    return false;
  }

  bool zeroes_rest() const { return groups.zeroes_rest && signature.grouping() == Grouping::AlongM; }

  /// Whether anything is written though the product has no elements.
  bool writes_if_empty() const { return reduces() || zeroes_rest(); }

  /// Valid once `check_call()` has passed.
  ProblemShape shape() const {
    return {static_cast<int>(a.rows), static_cast<int>(b.columns), reads_operands ? static_cast<int>(a.columns) : 0,
            static_cast<int>(batch_count())};
  }

  /// A port's tensor with its extents filled in: a vector or a scalar is one row, for each matrix of the batch.
  AnyView port_view(int port) const {
    AnyView view = ports[port].view;
    const PortType& type = signature.ports[port];
    if (type.is_matrix()) return view;
    view.rows = type.kind == PortKind::Coordinates || ports[port].by_value ? 0 : 1;
    view.columns = type.kind == PortKind::PerRow ? a.rows : type.kind == PortKind::PerColumn ? b.columns : 1;
    const bool divided = type.kind == PortKind::PerRow && signature.grouping() == Grouping::AlongM;
    view.batch_count = type.reduces() && (view.batch_stride == 0 || divided) ? 1 : batch_count();
    return view;
  }

  bool is_unread(int port) const { return signature.ports[port].kind == PortKind::PerElement && !reads_inputs; }
};

/// Applies the BLAS rules. With K = 0 alpha is cleared too, so that an infinite one does not turn beta C into NaN.
template <class Scalar, class Least>
void skip_unused_operands(LinearCombination<Scalar, Least>& functor, Call& call) {
  if (call.a.columns == 0) functor.alpha = {};
  call.reads_operands = !is_zero(functor.alpha);
  call.reads_inputs = !is_zero(functor.beta);
}

template <class Functor>
void skip_unused_operands(Functor& /*functor*/, Call& /*call*/) {}

/// The call refers to `epilogue`'s functor, which it may adjust.
template <class Fused>
Call make_call(const AnyOperand& a, const AnyOperand& b, Fused& epilogue) {
  Call call(a, b);
  call.signature = SignatureOf<Fused>::with(a.view.type, b.view.type, a.form, b.form);
  for (int i = 0; i < Fused::kInputs; ++i) call.ports[i] = epilogue.inputs.ports[i];
  for (int i = 0; i < Fused::kOutputs; ++i) call.ports[Fused::kInputs + i] = epilogue.outputs.ports[i];
  call.functor = &epilogue.functor;
  call.functor_cost = kCostOf<typename Fused::Functor>;
  skip_unused_operands(epilogue.functor, call);
  return call;
}

}  // namespace kukri::detail
