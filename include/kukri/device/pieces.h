/// @file
/// Bounds the memory for repacked operands, by computing a large product in pieces.
#pragma once

#include <kukri/device/launch_plan.h>

namespace kukri::detail {

/// Cuts a call along M, N and the batch, until a piece's repacked operands fit the call's limit or no cut is left.
class Pieces {
 public:
  Pieces(const Call& call, const Blueprint& blueprint) : call_(call), size_(call.shape()) {
    for (bool more = halve(call, blueprint); more;) more = halve(piece(0), blueprint);
  }

  /// Whether the repacked operands fit, or no kernel could cut them further.
  bool bounded() const { return bounded_; }

  s64 count() const { return s64{down()} * across() * ceil_div<s64>(call_.shape().batch_count, size_.batch_count); }

  /// The first is the largest. It refers to the whole call.
  Call piece(s64 number) const {
    const ProblemShape all = call_.shape();
    Call piece = call_;
    piece.whole = &call_;
    const auto [row, column, batch] = piece.origin = {static_cast<int>(number % down() * size_.m),
                                                      static_cast<int>(number / down() % across() * size_.n),
                                                      static_cast<int>(number / down() / across() * size_.batch_count)};
    const auto range = [&](Axis axis, s64 extent, s64 block) {
      if (axis == Axis::M) return Range{row, smaller(size_.m, all.m - row)}.in_blocks(block);
      return axis == Axis::N ? Range{column, smaller(size_.n, all.n - column)}.in_blocks(block) : Range{0, extent};
    };
    piece.batch_count = smaller(size_.batch_count, all.batch_count - batch);
    for (int i = 0; i < call_.tensor_count(); ++i) {
      Tensor& tensor = piece.tensors[i];
      if (tensor.planner == nullptr || !tensor.touched) continue;
      tensor.view = part_of(tensor.view, range(tensor.down, tensor.view.rows, tensor.block.m),
                            range(tensor.across, tensor.view.columns, tensor.block.n), {batch, piece.batch_count});
    }
    return piece;
  }

 private:
  struct Range {
    s64 first = 0;
    s64 count = 1;

    Range in_blocks(s64 block) const { return {first / block, ceil_div(count, block)}; }
  };

  static AnyView part_of(AnyView view, Range rows, Range columns, Range matrices) {
    if (view.batch_count == 1) matrices = {};
    const s64 bytes = view.indirect
                          ? matrices.first * s64{sizeof(void*)}
                          : view.offset(rows.first, columns.first, matrices.first) * size_of(view.type.element);
    if (view.data != nullptr) view.data = static_cast<const char*>(view.data) + bytes;
    view.rows = rows.count;
    view.columns = columns.count;
    view.batch_count = matrices.count;
    return view;
  }

  int down() const { return ceil_div<s64>(call_.shape().m, size_.m); }
  int across() const { return ceil_div<s64>(call_.shape().n, size_.n); }

  /// Where a pointer array's matrices start is known only on the device.
  bool has_pointer_array() const {
    bool any = false;
    for (const Tensor& tensor : call_.tensors) any = any || tensor.view.indirect;
    return any;
  }

  /// Halves the larger repacked operand, if that is needed and can be done.
  bool halve(const Call& first, const Blueprint& blueprint) {
    const OperandPlan a = plan_operand(0, blueprint, first);
    const OperandPlan b = plan_operand(1, blueprint, first);
    s64 b_bytes = b.packed_bytes;
    for (int i = 2; i < first.matrix_count(); ++i) b_bytes += plan_operand(i, blueprint, first).packed_bytes;
    bounded_ = a.packed_bytes + b_bytes <= call_.most_repacked_bytes;
    if (bounded_ || !call_.has_known_parts) return false;

    const bool cuts_a = a.packed_bytes >= b_bytes;
    const bool has_header = (blueprint.signature.a_needs.encoded() && a.view.batch_count > 1) ||
                            (blueprint.signature.b_needs.encoded() && b.view.batch_count > 1);
    const Axis divided = blueprint.signature.divided();
    if ((cuts_a ? a : b).view.batch_count > 1 && divided == Axis::None && !has_header) {
      size_.batch_count = ceil_div(size_.batch_count, 2);
      return true;
    }
    bounded_ = call_.problems->needs_whole_matrices;
    if (bounded_ || has_pointer_array() || (cuts_a && divided == Axis::M)) return false;
    // Whole tiles, in multiples that every tensor's blocks divide and that keep its alignment.
    constexpr int kGrain = 128;
    const Config config = blueprint.output_config();
    const int unit = cuts_a ? config.tile.m * config.cluster.m : config.tile.n * config.cluster.n;
    const int step = unit * (kGrain / lowest_bit(unit | kGrain));
    int& extent = cuts_a ? size_.m : size_.n;
    if (extent <= step) return false;
    extent = round_up(ceil_div(extent, 2), step);
    return true;
  }

  const Call& call_;
  ProblemShape size_;
  bool bounded_ = false;
};

}  // namespace kukri::detail
