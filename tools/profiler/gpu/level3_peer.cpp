// cuBLAS's symmetric and triangular products as contenders.
#include "gpu/peers.h"

namespace kukri::profiler {
namespace level3 {
namespace {

/// The routines for one type. A real type has no Hermitian ones of its own.
template <class T, class Real, auto kSyrk, auto kSyr2k, auto kSymm, auto kTrmm, auto kHerk = kSyrk,
          auto kHer2k = kSyr2k, auto kHemm = kSymm>
Status call(const Operands& operands, int set, cudaStream_t stream) {
  cublasHandle_t handle = nullptr;
  KUKRI_TRY(cublas_handle(stream, handle));
  const Problem& p = operands.problem();
  const Structuring& structure = p.structure;
  const PeerViews views = operands.peer_views(set);
  const auto in = [](const AnyView& view) { return static_cast<const T*>(view.data); };
  const auto ld = [](const AnyView& view) { return static_cast<int>(view.ld); };
  const auto alpha = util::narrow<T>({p.alpha, 0});
  const auto real_alpha = static_cast<Real>(p.alpha);
  const T zero{};
  const Real real_zero{};
  T* const d = const_cast<T*>(in(views.d));
  const int ldd = ld(views.d);

  // cuBLAS takes every matrix for column-major, so a row-major one is its transpose.
  const auto half = [&](const AnyView& view) {
    return (structure.uplo == Uplo::Lower) == (view.type.layout == ColumnMajor) ? CUBLAS_FILL_MODE_LOWER
                                                                                : CUBLAS_FILL_MODE_UPPER;
  };
  const auto m = static_cast<int>(views.d.line_length());
  const auto n = static_cast<int>(views.d.lines());
  const auto k = static_cast<int>(p.k);
  if (is_rank_update(p.operation)) {
    const AnyView& a = views.a;
    const AnyView& b = views.b;
    const cublasOperation_t op = a.type.layout == ColumnMajor ? CUBLAS_OP_N
                                 : structure.hermitian        ? CUBLAS_OP_C
                                                              : CUBLAS_OP_T;
    const cublasFillMode_t fill = half(views.d);
    if (p.operation == OperationKind::RankK) {
      return status_of(structure.hermitian
                           ? kHerk(handle, fill, op, n, k, &real_alpha, in(a), ld(a), &real_zero, d, ldd)
                           : kSyrk(handle, fill, op, n, k, &alpha, in(a), ld(a), &zero, d, ldd));
    }
    return status_of(structure.hermitian
                         ? kHer2k(handle, fill, op, n, k, &alpha, in(a), ld(a), in(b), ld(b), &real_zero, d, ldd)
                         : kSyr2k(handle, fill, op, n, k, &alpha, in(a), ld(a), in(b), ld(b), &zero, d, ldd));
  }
  const AnyView a = operands.structured().source(set);
  const AnyView& b = structure.side == Operand::A ? views.b : views.a;
  const auto side =
      (structure.side == Operand::A) == (p.d.layout == ColumnMajor) ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  if (p.operation == OperationKind::Symm) {
    return status_of((structure.hermitian ? kHemm : kSymm)(handle, side, half(a), m, n, &alpha, in(a), ld(a), in(b),
                                                           ld(b), &zero, d, ldd));
  }
  return status_of(kTrmm(handle, side, half(a), a.type.layout == p.d.layout ? CUBLAS_OP_N : CUBLAS_OP_T,
                         structure.diag == Diag::Unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, m, n, &alpha, in(a),
                         ld(a), in(b), ld(b), d, ldd));
}

using Routine = Status (*)(const Operands&, int, cudaStream_t);

Routine routine_for(DataType type) {
  switch (type) {
    case DataType::F32:
      return call<f32, f32, cublasSsyrk, cublasSsyr2k, cublasSsymm, cublasStrmm>;
    case DataType::F64:
      return call<f64, f64, cublasDsyrk, cublasDsyr2k, cublasDsymm, cublasDtrmm>;
    case DataType::CF32:
      return call<cf32, f32, cublasCsyrk, cublasCsyr2k, cublasCsymm, cublasCtrmm, cublasCherk, cublasCher2k,
                  cublasChemm>;
    case DataType::CF64:
      return call<cf64, f64, cublasZsyrk, cublasZsyr2k, cublasZsymm, cublasZtrmm, cublasZherk, cublasZher2k,
                  cublasZhemm>;
    default:
      return nullptr;
  }
}

/// The routines have no separate C, no batch and no mirror, and only some layouts.
bool suits_routines(const Problem& p) {
  const bool is_left = p.structure.side == Operand::A;
  const MatrixType& first = is_left ? p.a : p.b;
  const MatrixType& second = is_left ? p.b : p.a;
  const bool has_layouts = (is_rank_update(p.operation) || second == p.d) && !first.conjugate &&
                           (!p.structure.hermitian || first.layout == p.d.layout);
  return p.beta == 0 && p.batch_count == 1 && !p.structure.mirrored && p.math != Math::Tf32 && p.k > 0 &&
         first.element == p.d.element && has_layouts;
}

}  // namespace
}  // namespace level3

std::vector<Contender> level3_contenders(const Operands& operands) {
  const Problem& problem = operands.problem();
  const level3::Routine routine = level3::routine_for(problem.a.element);
  if (routine != nullptr && level3::suits_routines(problem)) return {std::bind_front(routine, std::cref(operands))};
  // One plain product is not a rank-2k update, and its C would have to be symmetric to give a mirrored one.
  const bool differs =
      problem.operation == OperationKind::Rank2K || (is_rank_update(problem.operation) && problem.beta != 0);
  return differs ? std::vector<Contender>{} : cublas_contenders(operands);
}

}  // namespace kukri::profiler
