#include "run/prologue.h"

#include "platform.h"

namespace kukri::profiler {

Prologue::Prologue(const Problem& problem, Operand operand, const Tensor& dense, const MakeTensor& make,
                   const Distribution& distribution, bool has_memory) {
  const OperandSteps& steps = problem.prologue[static_cast<int>(operand)];
  if (steps == OperandSteps{}) return;
  const AnyView view = dense.view();
  const bool is_a = operand == Operand::A;
  const bool picks_rows = is_a == (steps.gather == Gather::Lines);
  AnyView source = view;
  gather_ = steps.gather;
  if (gather_ != Gather::None) {
    s64& extent = picks_rows ? source.rows : source.columns;
    const s64 among = problem.range_for(extent);
    indices_ = make({DataType::S32}, 1, extent, 1, Distribution::indices_below(among));
    extent = among;
  }
  if (steps.from_f32) source.type.element = DataType::F32;
  source_ = make(source.type, source.rows, source.columns, source.batch_count, distribution);
  if (steps.scales_k) scales_ = make({DataType::F32}, 1, problem.k, 1, Distribution::uniform(0.5, 1.5));
  if (!has_memory) return;
  for_each_index(view.rows * view.columns * view.batch_count,
                 MakeOperand{view, source_.view(), indices_.view(), scales_.view(), picks_rows, is_a});
}

void Prologue::apply(AnyOperand& operand, int set) const {
  if (source_.view().data == nullptr && gather_ == Gather::None) return;
  const DataType type = operand.view.type.element;
  operand.view = source_.view(set);
  operand.form.gather = gather_;
  operand.indices = indices_.as_indices(set);
  if (operand.view.type.element != type) operand.convert_to(type);
  if (scales_.view().data != nullptr) operand.scale_along_k(DataType::F32, scales_.view(set).data);
}

}  // namespace kukri::profiler
