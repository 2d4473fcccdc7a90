#include "run/structured.h"

#include "platform.h"

namespace kukri::profiler {

StructuredOperands::StructuredOperands(const Problem& problem, const Tensor& dense, const MakeTensor& make,
                                       const Distribution& distribution, int sets)
    : operation_(problem.operation), structure_(problem.structure) {
  if (!is_structured(operation_) || is_rank_update(operation_)) return;
  const AnyView first = dense.view();
  const s64 count = first.rows * first.columns * first.batch_count;
  const bool is_sparse = operation_ == OperationKind::Sparse;
  source_ = is_sparse ? Tensor({DataType::U8}, 1, static_cast<s64>(compressed_bytes(compressed(first, 0))), 1, sets)
                      : make(first.type, first.rows, first.columns, first.batch_count, distribution);
  for (int set = 0; set < sets; ++set) {
    const AnyView view = dense.view(set);
    if (is_sparse) {
      for_each_index(count, Thin{view, structure_.side == Operand::A});
      util::throw_if_failed(library::compress(view, compressed(view, set)));
    } else {
      for_each_index(count, CompleteHalf{view, source(set), structure_, operation_ == OperationKind::Trmm});
    }
  }
}

AnyOperand StructuredOperands::compressed(AnyView dense, int set) const {
  dense.type.layout = structure_.side == Operand::A ? RowMajor : ColumnMajor;
  dense.data = source(set).data;
  return {dense, {.sparse = true}};
}

void StructuredOperands::apply(AnyOperand& a, AnyOperand& b, int set) const {
  using enum OperationKind;
  AnyOperand& own = structure_.side == Operand::A ? a : b;
  if (operation_ == Sparse) own = compressed(own.view, set);
  if (operation_ == Trmm || operation_ == Symm) {
    own = {source(set), {.structure = operation_ == Trmm ? Structure::Triangular : Structure::Symmetric}};
    own.half = {structure_.uplo, structure_.diag, structure_.hermitian};
  }
  if (operation_ == Rank2K) a.form.structure = b.form.structure = Structure::Crossed;
  a.form.on_triangle = is_rank_update(operation_);
  a.triangle = {structure_.uplo, structure_.mirrored, structure_.hermitian};
}

}  // namespace kukri::profiler
