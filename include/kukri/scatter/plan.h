/// @file
/// The host side of a scatter. To the GEMM kernel it is a plain store, into the workspace.
#pragma once

#include <kukri/epilogue/port_plan.h>
#include <kukri/scatter/jobs.h>

namespace kukri::detail {

/// The type of the terms unless the caller names one. It holds the fractions that weights give to integers.
constexpr DataType default_term(DataType target) {
  return sum_type(target) == DataType::S32 ? DataType::F64 : sum_type(target);
}

constexpr PortType scatter_port(DataType term, DataType target) {
  return {.kind = PortKind::Store, .matrix = {term, RowMajor}, .deferred = true, .final_element = target};
}

/// The memory of one port of a whole call: its terms, and then its chains.
class ScatterPlan {
 public:
  ScatterPlan(const Call& piece, int port, char* memory = nullptr)
      : call_(piece.whole != nullptr ? *piece.whole : piece),
        target_(call_.port(port).view),
        indices_(reinterpret_bits<IndexList>(call_.port(port).value)),
        memory_(memory),
        terms_{call_.signature->ports[port].matrix, memory, call_.extent(Axis::M), call_.extent(Axis::N)} {
    terms_.ld = round_up<s64>(terms_.columns, ScatterJob::kLaneBytes / term_bytes());
    terms_.batch_count = target_.batch_count;
    terms_.batch_stride = terms_.rows * terms_.ld;
  }

  static Status check(const Call& call, const Tensor& tensor, const char* name) {
    const auto indices = reinterpret_bits<IndexList>(tensor.value);
    KUKRI_TRY(check_port(call, tensor, name));
    KUKRI_TRY(check_extents(name, tensor.view));
    KUKRI_TRY(check_indices(call, indices, name));
    KUKRI_TRY(check_extent(name, indices.count, "indices", Axis::M, call));
    Tensor results = tensor;
    results.down = Axis::M;
    results.across = Axis::N;
    results.view.rows = indices.count;
    return check_matrix(call, results, name, false);
  }

  static s64 bytes(const Call& call, int index, const Blueprint& /*blueprint*/) {
    const ScatterPlan plan(call, index - Call::kFirstPort);
    return plan.chains_offset() + s64{sizeof(int)} * (plan.target_.rows + plan.terms_.rows);
  }

  static Status bind(Binding& binding, int index, Slot& slot) {
    const int port = index - Call::kFirstPort;
    const Call& piece = binding.call;
    AnyView view = ScatterPlan(piece, port).terms_;
    view.data = binding.scratch[port] +
                view.offset(piece.origin.row, piece.origin.column, piece.origin.batch) * size_of(view.type.element);
    view.rows = piece.extent(Axis::M);
    view.columns = piece.extent(Axis::N);
    view.batch_count = smaller(view.batch_count, piece.batch_count);
    slot = make_slot(view);
    return map_store(binding, port, view, slot);
  }

  /// With few targets, the warps of a block share the indices.
  LinkJob link_job(int sm_count) const {
    const auto targets = static_cast<int>(target_.rows);
    const int per_block = smaller(LinkJob::kPlaces, ceil_div(targets, sm_count));
    return {indices_,  call_.problem_params,
            chains(),  targets,
            per_block, smaller(LinkJob::kThreads / 32, LinkJob::kPlaces / per_block)};
  }

  ScatterJob scatter_job() const {
    const s64 runs = ceil_div<s64>(target_.columns * term_bytes(), s64{32} * ScatterJob::kLaneBytes);
    return {.target = make_slot(target_),
            .terms = memory_,
            .term_line_bytes = terms_.ld * term_bytes(),
            .term_matrix_bytes = memory_ != nullptr ? terms_.batch_stride * term_bytes() : 0,
            .chains = memory_ != nullptr ? chains() : Chains{},
            .rows = static_cast<int>(target_.rows),
            .columns = static_cast<int>(target_.columns),
            .runs = static_cast<int>(runs),
            .all_runs = runs * target_.rows * target_.batch_count,
            .row_major = target_.type.layout == RowMajor};
  }

 private:
  int term_bytes() const { return size_of(terms_.type.element); }

  s64 chains_offset() const {
    return static_cast<s64>(
        smaller<__int128>(__int128{terms_.batch_stride} * terms_.batch_count * term_bytes(), kMaxSpanBytes));
  }

  Chains chains() const {
    int* const first = reinterpret_cast<int*>(memory_ + chains_offset());
    return {first, first + target_.rows};
  }

  const Call& call_;
  const AnyView& target_;
  IndexList indices_;
  char* memory_;  ///< Null if the product is empty.
  AnyView terms_;
};

KUKRI_HIDDEN inline void describe_scatter(Tensor& tensor, Call& call) {
  static constexpr TensorPlanner kPlanner{ScatterPlan::check, ScatterPlan::bytes, ScatterPlan::bind};
  tensor.planner = &kPlanner;
  call.fills_outputs = true;
}

inline AnyPort erased_scatter(const AnyView& target, const IndexList& rows) {
  return {.view = target, .value = reinterpret_bits<Array<u64, 2>>(rows), .describe = describe_scatter};
}

template <>
struct PassPlan<LinkJob> {
  static constexpr Phase kPhase = Phase::Last;

  static Status enqueue(const Binding& binding, const Pass& pass) {
    char* const memory = binding.scratch[pass.port];
    if (memory == nullptr || binding.call.port(pass.port).view.empty()) return {};
    const LinkJob job = ScatterPlan(binding.call, pass.port, memory).link_job(binding.launch.device.sm_count);
    return binding.launch(*pass.kernel, ceil_div(job.targets, job.targets_per_block), 1, &job);
  }
};

template <>
struct PassPlan<ScatterJob> {
  static constexpr Phase kPhase = Phase::Last;

  static Status enqueue(const Binding& binding, const Pass& pass) {
    if (binding.call.port(pass.port).view.empty()) return {};
    const ScatterJob job = ScatterPlan(binding.call, pass.port, binding.scratch[pass.port]).scatter_job();
    return binding.launch(*pass.kernel, ceil_div<s64>(job.all_runs, ScatterJob::kThreads / 32), 1, &job);
  }
};

}  // namespace kukri::detail
