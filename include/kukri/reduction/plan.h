/// @file
/// Lays out the partial results of an epilogue's reductions, and finishes them.
#pragma once

#include <kukri/device/binding.h>
#include <kukri/device/check_call.h>
#include <kukri/reduction/job.h>

namespace kukri::detail {

/// The partial results of one port of a whole call, as `ReductionPort` writes them and `ReduceKernel` reads them.
class ReductionPlan {
 public:
  ReductionPlan(const Call& call, int port, const Blueprint& blueprint)
      : call_(call.whole != nullptr ? *call.whole : call),
        port_(port),
        kind_(blueprint.signature.ports[port].kind),
        cell_(reduction_cell(blueprint.epilogue, blueprint.signature.ports[port])),
        ragged_(blueprint.signature.divided() == Axis::M),
        cuts_cells_(ragged_ && kind_ != PortKind::PerRow),
        rows_(ceil_div<s64>(call_.extent(Axis::M), cell_.m) + (cuts_cells_ ? call_.batch_count : 0)),
        columns_(ceil_div<s64>(call_.extent(Axis::N), cell_.n)),
        matrices_(ragged_ ? 1 : call_.batch_count),
        value_bytes_(partial_bytes(blueprint.signature.ports[port], blueprint.signature.a.element)) {}

  static s64 bytes(const Call& call, int index, const Blueprint& blueprint) {
    const ReductionPlan plan(call, index - Call::kFirstPort, blueprint);
    return static_cast<s64>(
        smaller<__int128>(__int128{plan.rows_} * plan.columns_ * plan.matrices_ * plan.value_bytes_, kMaxSpanBytes));
  }

  static Status bind(Binding& binding, int index, Slot& slot) {
    const int port = index - Call::kFirstPort;
    slot = ReductionPlan(binding.call, port, binding.blueprint).slot(binding.scratch[port], binding.call.origin);
    return {};
  }

  /// For each result, a join within the lane, and a share of the three that the lanes make if it lies across them.
  static int instructions(const Blueprint& blueprint, int port) {
    const PortType& type = blueprint.signature.ports[port];
    const int words = partial_bytes(type, blueprint.signature.a.element) / 4;
    const PortKind across = blueprint.accumulators.transposed ? PortKind::PerRow : PortKind::PerColumn;
    return words * (first_reduced(type) == across || type.ordered ? 16 : 3);
  }

  /// `partials` is null if the product is empty, and every result is the reduction of nothing.
  ReduceJob job(const char* partials) const {
    const AnyView& target = call_.port(port_).view;
    if (target.empty()) return {};
    const PortType& type = call_.signature->ports[port_];
    ReduceJob job{.partials = partials,
                  .target = static_cast<char*>(const_cast<void*>(target.data)),
                  .target_stride = target.batch_stride * size_of(target.type.element),
                  .length = static_cast<int>(target.columns / type.result_words),
                  .vectors = static_cast<int>(target.batch_count),
                  .problems = {call_.shape(), call_.problem_params, {kMaxExtent, 1, 1}, {1, 1}, {1, 1}},
                  .cell_rows = cuts_cells_ ? cell_.m : 0};
    const s64 terms = rows_ * columns_ / job.length * matrices_ / job.vectors;
    job.terms = cuts_cells_ ? columns_ / job.length : terms;
    // Helpers would each have a part of every problem.
    if (type.ordered && cuts_cells_ && job.vectors == 1) return job;
    // A warp reads neighbouring results, if there are that many.
    while (8 * job.helpers < terms && 2 * job.helpers * smaller(job.length, 32) <= ReduceJob::kThreads)
      job.helpers *= 2;
    return job;
  }

 private:
  /// For the piece of the call that starts at `origin`.
  Slot slot(char* partials, const ElementIndex& origin) const {
    const bool per_row = kind_ == PortKind::PerRow;
    Slot slot{.line_stride = (per_row ? rows_ : columns_) * value_bytes_,
              .batch_stride = ragged_ ? 0 : rows_ * columns_ * value_bytes_,
              .value = call_.port(port_).value};
    slot.keep_spare(CellParams{cell_, origin});
    const s64 row = origin.row / cell_.m;
    const s64 column = origin.column / cell_.n;
    slot.data = partials + origin.batch * slot.batch_stride + (per_row ? column : row) * slot.line_stride +
                (per_row ? row : column) * value_bytes_;
    return slot;
  }

  const Call& call_;
  int port_;
  PortKind kind_;
  GridShape cell_;
  bool ragged_;
  bool cuts_cells_;  ///< Whether a problem may end inside one.
  s64 rows_;
  s64 columns_;
  s64 matrices_;
  int value_bytes_;
};

inline Status check_reduction(const Call& call, const Tensor& tensor, const char* name) {
  const auto port = static_cast<int>(&tensor - &call.port(0));
  if (call.signature->ports[port].reduce != Reduce::Pick) return {};
  const auto columns = reinterpret_bits<IndexList>(tensor.value);
  KUKRI_TRY(check_indices(call, columns, name));
  return check_extent(name, columns.count, "indices", Axis::M, call);
}

/// The tensor is one row of results for each problem, or for all together.
KUKRI_HIDDEN inline void describe_reduction(const PortType& type, const Call& call, Tensor& tensor) {
  static constexpr TensorPlanner kPlanner{check_reduction, ReductionPlan::bytes, ReductionPlan::bind,
                                          ReductionPlan::instructions};
  if (!type.own) tensor.planner = &kPlanner;
  tensor.view.columns *= type.result_words;
  if (tensor.view.batch_stride == 0 || tensor.spans(call.signature->divided())) tensor.view.batch_count = 1;
}

template <>
struct PassPlan<ReduceJob> {
  static constexpr Phase kPhase = Phase::Last;

  static Status enqueue(const Binding& binding, const Pass& pass) {
    const ReduceJob job = ReductionPlan(binding.call, pass.port, binding.blueprint).job(binding.scratch[pass.port]);
    return job.blocks() > 0 ? binding.launch(*pass.kernel, job.blocks(), 1, &job) : Status{};
  }
};

}  // namespace kukri::detail
