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

  /// Whether the repacked operands fit.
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
    const Range rows{row, smaller(size_.m, all.m - row)};
    const Range columns{column, smaller(size_.n, all.n - column)};
    const Range matrices{batch, smaller(size_.batch_count, all.batch_count - batch)};
    const auto narrow = [&](AnyView& view, Range down, Range across) {
      view = part_of(view, down, across, call_.grouped() ? Range{0, view.batch_count} : matrices);
    };
    narrow(piece.a, rows, {0, piece.a.columns});
    narrow(piece.b, {0, piece.b.rows}, columns);
    narrow(piece.up, {0, piece.up.rows}, columns);
    for (int i = 0; i < call_.operand_count() && call_.signature.scaled(); ++i) {
      const Range blocks = (i == 0 ? rows : columns).in_blocks(call_.signature.scale_block(static_cast<Operand>(i)));
      AnyView& scales = piece.scales[i];
      narrow(scales, i == 0 ? blocks : Range{0, scales.rows}, i == 0 ? Range{0, scales.columns} : blocks);
    }
    for (int port = 0; port < call_.signature.port_count; ++port) {
      const PortType& type = call_.signature.ports[port];
      const Range along = type.kind == PortKind::PerRow ? rows : type.kind == PortKind::PerMatrix ? Range{} : columns;
      AnyView& view = piece.ports[port].view = call_.port_view(port);
      narrow(view, type.is_matrix() ? rows : Range{}, along);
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
    bool any = call_.a.indirect || call_.b.indirect || call_.up.indirect;
    for (const AnyView& scales : call_.scales) any = any || scales.indirect;
    for (const AnyPort& port : call_.ports) any = any || port.view.indirect;
    return any;
  }

  /// Halves the larger repacked operand, if that is needed and can be done.
  bool halve(const Call& first, const Blueprint& blueprint) {
    const OperandPlan a = plan_operand(Operand::A, blueprint, first);
    const OperandPlan b = plan_operand(Operand::B, blueprint, first);
    const s64 b_bytes =
        b.packed_bytes + (call_.signature.gated() ? plan_operand(Operand::Up, blueprint, first).packed_bytes : 0);
    bounded_ = a.packed_bytes + b_bytes <= call_.most_repacked_bytes;
    if (bounded_ || !call_.can_be_cut) return false;

    const bool cuts_a = a.packed_bytes >= b_bytes;
    const bool has_header = call_.signature.quantized() && call_.b.batch_count > 1;
    if ((cuts_a ? a : b).view.batch_count > 1 && !call_.grouped() && !has_header) {
      size_.batch_count = ceil_div(size_.batch_count, 2);
      return true;
    }
    if (has_pointer_array() || (cuts_a && call_.signature.grouping() == Grouping::AlongM)) return false;
    // Whole tiles and whole blocks of scales, which also keeps every operand's alignment.
    const Config config = blueprint.output_config();
    const int unit = cuts_a ? config.tile.m * config.cluster.m : config.tile.n * config.cluster.n;
    const int step = unit * (kScaleDepth / lowest_bit(unit | kScaleDepth));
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
