/// @file
/// Lays out the partial results of an epilogue's reductions, and finishes them.
#pragma once

#include <kukri/core/reduce_job.h>
#include <kukri/device/check_call.h>
#include <kukri/device/kernel_handle.h>

namespace kukri::detail {

/// The partial results of one port, as `ReductionPort` writes them and `reduce_kernel` reads them.
class ReductionPlan {
 public:
  ReductionPlan(const Call& call, int port, const EpilogueLayout& epilogue)
      : call_(call),
        port_(port),
        kind_(call.signature.ports[port].kind),
        cell_(reduction_cell(epilogue, kind_)),
        ragged_(call.signature.grouping() == Grouping::AlongM),
        cut_by_groups_(ragged_ && kind_ != PortKind::PerRow),
        rows_(ceil_div<s64>(call.a.rows, cell_.m) + (cut_by_groups_ ? call.groups.count : 0)),
        columns_(ceil_div<s64>(call.b.columns, cell_.n)),
        matrices_(ragged_ ? 1 : call.batch_count()),
        value_bytes_(size_of(reduction_type(call.signature, port))) {}

  s64 bytes() const {
    return static_cast<s64>(smaller<__int128>(__int128{rows_} * columns_ * matrices_ * value_bytes_, kMaxSpanBytes));
  }

  /// For the piece of the call that starts at `origin`.
  Slot slot(char* partials, const ElementIndex& origin) const {
    const bool per_row = kind_ == PortKind::PerRow;
    Slot slot{.line_stride = (per_row ? rows_ : columns_) * value_bytes_,
              .batch_stride = ragged_ ? 0 : rows_ * columns_ * value_bytes_};
    const s64 row = origin.row / cell_.m;
    const s64 column = origin.column / cell_.n;
    slot.data = partials + origin.batch * slot.batch_stride + (per_row ? column : row) * slot.line_stride +
                (per_row ? row : column) * value_bytes_;
    return slot;
  }

  ReduceJob job(const char* partials) const {
    const AnyView target = call_.port_view(port_);
    ReduceJob job{.reduce = call_.signature.ports[port_].reduce,
                  .partials = partials,
                  .target = static_cast<char*>(const_cast<void*>(target.data)),
                  .target_stride = target.batch_stride * size_of(target.type.element),
                  .length = static_cast<int>(target.columns),
                  .vectors = static_cast<int>(target.batch_count),
                  .groups = ragged_ ? call_.groups : Groups{},
                  .rows = static_cast<int>(call_.a.rows),
                  .cell_rows = cut_by_groups_ ? cell_.m : 0};
    // With no groups there are no rows to write.
    if (target.empty() || (ragged_ && !cut_by_groups_ && call_.groups.count == 0)) return {};
    const s64 terms = rows_ * columns_ / job.length * matrices_ / job.vectors;
    job.terms = cut_by_groups_ ? columns_ / job.length : terms;
    // A warp reads neighbouring results, if there are that many.
    while (8 * job.helpers < terms && 2 * job.helpers * smaller(job.length, 32) <= ReduceJob::kThreads)
      job.helpers *= 2;
    return job;
  }

 private:
  const Call& call_;
  int port_;
  PortKind kind_;
  GridShape cell_;
  bool ragged_;
  bool cut_by_groups_;
  s64 rows_;
  s64 columns_;
  s64 matrices_;
  int value_bytes_;
};

/// Readies the kernels that finish a call's reductions.
inline Status load_reductions(const Call& call, const KernelSet& kernels, const DeviceInfo& device) {
  for (int port = 0; port < call.signature.port_count; ++port) {
    if (call.signature.ports[port].reduces()) KUKRI_TRY(load_portable(*kernels.reduce[port], device));
  }
  return {};
}

/// `partials` are null if the product is empty, and every result is the reduction of nothing.
inline Status finish_reductions(const Call& call, const Blueprint& blueprint, char* const (&partials)[kMaxPorts],
                                const KernelSet& kernels, const Launcher& launch) {
  for (int port = 0; port < call.signature.port_count; ++port) {
    if (!call.signature.ports[port].reduces()) continue;
    const ReduceJob job = ReductionPlan(call, port, blueprint.epilogue).job(partials[port]);
    if (job.blocks() > 0) KUKRI_TRY(launch(*kernels.reduce[port], job.blocks(), 1, &job));
  }
  return {};
}

}  // namespace kukri::detail
