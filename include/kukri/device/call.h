/// @file
/// One call of a GEMM with its types erased: a table of tensors, each of which brings its own planning.
#pragma once

#include <kukri/core/status.h>
#include <kukri/schedule/problem_set.h>
#include <kukri/threadblock/operands.h>

namespace kukri::detail {

struct Binding;
struct Call;
struct OperandPlan;
struct Tensor;

/// What a kind of tensor does for itself on the host. Any member may be null.
struct TensorPlanner {
  /// Precedes the checks that all tensors get.
  Status (*check)(const Call& call, const Tensor& tensor, const char* name) = nullptr;
  /// For a port, which then finds its memory in `Binding::scratch`.
  s64 (*workspace_bytes)(const Call& call, int index, const Blueprint& blueprint) = nullptr;
  /// Fills in the slot of `call.tensors[index]`, which otherwise holds just its view and its value.
  Status (*bind)(Binding& binding, int index, Slot& slot) = nullptr;
  /// What a port adds to the functor's cost.
  int (*instructions)(const Blueprint& blueprint, int port) = nullptr;
  bool only_checked = false;     ///< Whether it has no slot, since the kernel finds it in another way.
  bool has_own_extents = false;  ///< Whether they are not the product's, and have been checked in another way.
  /// Whether only `Copy::Registers` reads it as it is stored, and a pass of its own makes the copy for other kernels.
  bool packs_itself = false;
  /// For a derived operand: whether its tensor may be repacked, where TMA cannot reach it.
  bool (*may_repack)(const Call& call, int index) = nullptr;
  double line_effort = 1;  ///< How many times as long as a matrix's each of its lines takes to arrive.
};

/// The same for a problem set.
struct ProblemPlanner {
  double (*count_units)(const Schedule& schedule);
  ExpectedWork (*expect)(const Schedule& schedule) = nullptr;
  Status (*check)(const Call& call) = nullptr;
  const char* owner = "D";  ///< As in "D has 3 matrices".
  const char* noun = "matrices";
  /// Cuts the tensors into its problems, once the call has them all.
  void (*arrange)(Call& call) = nullptr;
  /// Tells a kernel's K and parameters, or why it cannot take the call. `matrices` are the operands as it reads them.
  Status (*fit)(const Call& call, const Blueprint& blueprint, const OperandPlan* matrices, ProblemShape& problem,
                ProblemParams& params) = nullptr;
  bool needs_whole_matrices = false;  ///< Whether the product may be cut into pieces only along the batch.
};

inline constexpr ProblemPlanner kBatchPlanner{BatchSet::count_units};

struct Tensor {
  const TensorPlanner* planner = nullptr;  ///< Null if the call has no such tensor.
  const char* prefix = "";                 ///< Of an operand's name.
  const char* name = "";
  AnyView view{};          ///< A vector or a scalar is one row, for each problem.
  Axis down = Axis::None;  ///< What its rows stand for.
  Axis across = Axis::None;
  GridShape block{1, 1};     ///< How many of them one element serves.
  bool touched = true;       ///< If false, it counts as zero.
  bool overwritten = false;  ///< Whether it is an operand that is also an output. The kernel then reads a copy.
  Array<u64, 2> value{};
  const void* owner = nullptr;  ///< An operand of the user's own, whose view has only extents.
  s64 picked_among = -1;        ///< Unless negative, its extent in memory along the dimension that is picked.

  bool spans(Axis axis) const { return axis != Axis::None && (down == axis || across == axis); }

  /// Sets what `Slot::own()` gives.
  template <class T>
  void keep(const T& own) {
    static_assert(sizeof own <= sizeof value);
    memcpy(&value, static_cast<const void*>(&own), sizeof own);
  }
};

/// One of the matrices of A and B.
struct Place {
  int index;
  const char* name;

  constexpr Operand operand() const { return index == 0 ? Operand::A : Operand::B; }
};

/// The records of an encoded operand as a matrix of words, with a line for each of theirs.
inline AnyView records_of(const AnyView& view, const Encoding& record) {
  const s64 words = ceil_div<s64>(view.line_length(), record.depth) * (record.bytes / Encoding::kWordBytes);
  const s64 lines = ceil_div<s64>(view.lines(), record.extent);
  const char* const start = static_cast<const char*>(view.data);
  const AnyView rows{{DataType::F64, RowMajor},
                     start != nullptr ? start + record.header_bytes : nullptr,
                     lines,
                     words,
                     words,
                     view.batch_count,
                     words * lines};
  return view.type.layout == RowMajor ? rows : rows.transposed();
}

struct Call {
  static constexpr int kFirstPort = 2 * kMaxMatrices;

  const Signature* signature = nullptr;
  /// The matrices of the operands, a further tensor for each of them, and the ports.
  Tensor tensors[kFirstPort + kMaxPorts]{};
  s64 batch_count = 1;  ///< Of problems.
  const ProblemPlanner* problems = &kBatchPlanner;
  ProblemParams problem_params{};
  bool fills_outputs = false;  ///< Whether a pass writes to each `Store`, even if the product has no elements.
  int functor_cost = 0;        ///< In instructions per element.

  /// Past this, the product is computed in pieces. Repacking so much takes long enough to hide one more launch.
  int most_repacked_bytes = 512 << 20;
  /// Whether no part is the user's own. Only then may the product be cut into pieces, since such a part would not know
  /// where one lies.
  bool has_known_parts = true;
  const Call* whole = nullptr;  ///< Of a piece.
  ElementIndex origin{};        ///< Of a piece, in the whole.

  // Kernel parameters that the planner passes on without knowing their types.
  const void* functor = nullptr;
  OperandState operand_states[2]{};  ///< By `Operand`.
  const void* mainloop = nullptr;    ///< Null if its parts have none.
  const void* swizzle = nullptr;     ///< Null for the library's swizzles, which the planner sets up.

  Tensor& add_operand(Place place, const AnyView& view, const TensorPlanner& planner, int level = 0) {
    const bool is_a = place.operand() == Operand::A;
    return tensors[level * kMaxMatrices + place.index] = {.planner = &planner,
                                                          .name = place.name,
                                                          .view = view,
                                                          .down = is_a ? Axis::M : Axis::K,
                                                          .across = is_a ? Axis::K : Axis::N};
  }

  template <class Params>
  void set_problems(const ProblemPlanner& planner, const Params& params) {
    problems = &planner;
    problem_params = ProblemParams::of(params);
  }

  int tensor_count() const { return kFirstPort + signature->port_count; }
  int matrix_count() const { return 1 + signature->sums(); }
  const Tensor& port(int number) const { return tensors[kFirstPort + number]; }

  /// A tensor as it lies in memory.
  AnyView stored(int index) const {
    AnyView view = tensors[index].view;
    if (index >= kFirstPort) return view;
    const Operand operand = Place{index % kMaxMatrices, ""}.operand();
    const OperandNeeds& needs = signature->needs(operand);
    if (needs.filler == Filler::Derived) return tensors[kMaxMatrices + index % kMaxMatrices].view;
    if (tensors[index].picked_among >= 0)
      ((operand == Operand::A) == (needs.picked == Picked::Extent) ? view.rows : view.columns) =
          tensors[index].picked_among;
    return index < kMaxMatrices && needs.encoded() ? records_of(view, needs.encoding) : view;
  }

  s64 extent(Axis axis) const {
    if (axis == Axis::None) return 1;
    return axis == Axis::M ? tensors[0].view.rows : tensors[axis == Axis::K ? 0 : 1].view.columns;
  }

  /// Whether the product has no elements.
  bool empty() const { return extent(Axis::M) == 0 || extent(Axis::N) == 0 || batch_count == 0; }

  /// Whether nothing at all is written.
  bool idle() const { return empty() && !signature->reduces() && !fills_outputs; }

  /// Valid once `check_call()` has passed.
  ProblemShape shape() const {
    return {static_cast<int>(extent(Axis::M)), static_cast<int>(extent(Axis::N)),
            tensors[0].touched ? static_cast<int>(extent(Axis::K)) : 0, static_cast<int>(batch_count)};
  }
};

}  // namespace kukri::detail
