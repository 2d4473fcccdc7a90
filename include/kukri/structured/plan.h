/// @file
/// The host side of structured products.
#pragma once

#include <kukri/device/overlap.h>
#include <kukri/operand/matrix_plan.h>
#include <kukri/structured/complete_job.h>
#include <kukri/structured/operands.h>

namespace kukri::detail {

/// The wrappers of a call share one problem set, and each adds what it knows to its parameters.
class StructurePlanner {
  using Params = TriangleSet::Params;

 public:
  /// The operand's view has been described.
  KUKRI_HIDDEN static void describe(Structure structure, const StoredHalf& half, Place place, Call& call) {
    static constexpr TensorPlanner kTriangular{.check = check_square, .bind = bind_matrix};
    static constexpr TensorPlanner kSymmetric{.check = check_square, .bind = bind_matrix, .packs_itself = true};
    static constexpr TensorPlanner kCrossed{.bind = bind_other};
    Params params = params_of(call);
    if (structure == Structure::Crossed) {
      call.tensors[kMaxMatrices + place.index] = {.planner = &kCrossed, .name = place.name};
      params.crossed = true;
    } else {
      call.tensors[place.index].planner = structure == Structure::Triangular ? &kTriangular : &kSymmetric;
      call.tensors[place.index].keep(half);
    }
    if (structure == Structure::Triangular) (place.index == 0 ? params.a : params.b) = {true, half.uplo};
    call.set_problems(planner(), params);
  }

  KUKRI_HIDDEN static void describe(const Triangle& triangle, Call& call) {
    Params params = params_of(call);
    params.d = {true, triangle.uplo};
    params.mirrored = triangle.mirrored;
    params.hermitian = triangle.hermitian;
    call.set_problems(planner(), params);
  }

 private:
  KUKRI_HIDDEN static const ProblemPlanner& planner() {
    static constexpr ProblemPlanner kPlanner{.count_units = TriangleSet::count_units,
                                             .expect = TriangleSet::expect,
                                             .check = check,
                                             .arrange = arrange,
                                             .fit = fit,
                                             .needs_whole_matrices = true};
    return kPlanner;
  }

  KUKRI_HIDDEN static Params params_of(const Call& call) {
    return call.problems == &planner() ? call.problem_params.as<Params>() : Params{};
  }

  static Status check_square(const Call& /*call*/, const Tensor& tensor, const char* name) {
    if (tensor.view.rows == tensor.view.columns) return {};
    return {StatusCode::InvalidArgument, "%s is %lld x %lld, but a triangular or symmetric matrix is square", name,
            tensor.view.rows, tensor.view.columns};
  }

  static Status check(const Call& call) {
    const Params& params = call.problem_params.as<Params>();
    if (!(params.d.given || params.crossed) || call.extent(Axis::M) == call.extent(Axis::N)) return {};
    return {StatusCode::InvalidArgument, "A has %lld rows and B has %lld columns, but %s is square",
            call.extent(Axis::M), call.extent(Axis::N),
            params.crossed ? "a crossed product" : "a product on a triangle"};
  }

  static void arrange(Call& call) {
    Params params = call.problem_params.as<Params>();
    Tensor& dense = call.tensors[params.a.given ? 1 : 0];
    const bool may_overwrite = params.a.given != params.b.given &&
                               call.signature->needs(params.a.given ? Operand::B : Operand::A) == OperandNeeds();
    for (int port = 0; port < call.signature->port_count; ++port) {
      const PortType& type = call.signature->ports[port];
      Tensor& tensor = call.tensors[Call::kFirstPort + port];
      if (params.d.given && type.is_staged()) tensor.keep(Triangle{params.d.uplo, params.mirrored, params.hermitian});
      if (may_overwrite && type.kind == PortKind::Store && coincide(tensor.view, dense.view))
        params.in_place = dense.overwritten = true;
    }
    call.problem_params = ProblemParams::of(params);
  }

  static Status fit(const Call& call, const Blueprint& blueprint, const OperandPlan* /*matrices*/,
                    ProblemShape& problem, ProblemParams& erased) {
    Params params = erased.as<Params>();
    const Config config = blueprint.output_config();
    params.stretch = blueprint.arithmetic.split ? 2 : 1;
    if (params.d.given)
      params.order = Staircase::of(Staircase::unit_of(Schedule::in_tiles(problem, erased, config), params.d.uplo));
    erased = ProblemParams::of(params);
    const s64 depth = problem.k + (params.crossed ? round_up<s64>(problem.k, config.tile.k) : 0);
    if (depth > kMaxExtent)
      return {StatusCode::NotSupported, "K is %lld, but twice that must be at most %lld", call.extent(Axis::K),
              kMaxExtent};
    problem.k = static_cast<int>(depth);
    return {};
  }

  /// Gives an operand's second slot the other's matrix, transposed.
  KUKRI_HIDDEN static Status bind_other(Binding& binding, int index, Slot& slot) {
    const int matrix = index - kMaxMatrices;
    const AnyView& other = binding.plan.matrices[1 - matrix].view;
    return bind_tiles(binding, matrix, other.transposed(), slot, binding.operands.slots[4 + matrix]);
  }
};

template <>
struct PassPlan<CompleteJob> {
  static constexpr Phase kPhase = Phase::BeforePiece;

  static Status enqueue(const Binding& binding, const Pass& pass) {
    const OperandPlan& planned = binding.plan.matrices[pass.port];
    if (planned.packed_bytes == 0) return {};
    const Tensor& tensor = binding.call.tensors[pass.port];
    const AnyView& source = tensor.view;
    const auto half = leading_bits<StoredHalf>(tensor.value);
    const s64 per_line = ceil_div<s64>(source.rows, CompleteJob::side(size_of(source.type.element)));
    const CompleteJob job{
        .source = make_slot(source),
        .target = make_slot(planned.view),
        .extent = static_cast<int>(source.rows),
        .tiles_per_line = static_cast<int>(per_line),
        .tiles = per_line * per_line * planned.view.batch_count,
        .uplo = (half.uplo == Uplo::Lower) == (source.type.layout == RowMajor) ? Uplo::Lower : Uplo::Upper,
        .hermitian = half.hermitian,
        .transposes = planned.view.type.layout != source.type.layout};
    return binding.launch(*pass.kernel, job.tiles, 1, &job);
  }
};

template <class View>
void describe(const Triangular<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  StructurePlanner::describe(Structure::Triangular, {operand.uplo, operand.diag}, place, call);
}

template <class View>
void describe(const Symmetric<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  StructurePlanner::describe(Structure::Symmetric, {operand.uplo}, place, call);
}

template <class View>
void describe(const Hermitian<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  StructurePlanner::describe(Structure::Symmetric, {.uplo = operand.uplo, .hermitian = true}, place, call);
}

template <class View>
void describe(const Crossed<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  StructurePlanner::describe(Structure::Crossed, {}, place, call);
}

template <class View>
void describe(const OnTriangle<View>& operand, Place place, Call& call) {
  describe(operand.view, place, call);
  StructurePlanner::describe(operand.triangle, call);
}

}  // namespace kukri::detail
