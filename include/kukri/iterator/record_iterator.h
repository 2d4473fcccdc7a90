/// @file
/// The tile iterator for an operand that is stored as records.
#pragma once

#include <kukri/iterator/tile_iterator.h>

namespace kukri::detail {

/// Has `Inner` read an encoded operand as a matrix of words, with a line for each line of records.
template <class Traits, Operand kOperand, class Inner>
class RecordIterator : public Inner {
  static constexpr int kExtent = Traits::kBlueprint.signature.needs(kOperand).encoding.extent;
  static constexpr int kDepth = Traits::kBlueprint.signature.needs(kOperand).encoding.depth;
  static constexpr int kWords = Traits::kBlueprint.signature.needs(kOperand).encoding.bytes / Encoding::kWordBytes;

 public:
  static constexpr bool suits(Operand operand) {
    return operand == kOperand && Traits::kBlueprint.tile(kOperand).matrices == 1;
  }

  KUKRI_DEVICE explicit RecordIterator(const IteratorContext& context)
      : Inner({context.slot, in_records(context.problem), context.rank, context.edge, context.thread, context.fit}) {}

  KUKRI_DEVICE void seek(Work work) {
    int& index = kOperand == Operand::A ? work.row : work.column;
    index = static_cast<u32>(index) / kExtent;
    if constexpr (kOperand == Operand::A) work.row_end = ceil_div(work.row_end, kExtent);
    work.k_begin = in_words(work.k_begin);
    work.k_end = in_words(work.k_end);
    Inner::seek(work);
  }

 private:
  KUKRI_DEVICE static int in_words(int k) { return ceil_div<u32>(k, kDepth) * kWords; }

  KUKRI_DEVICE static ProblemShape in_records(ProblemShape problem) {
    int& extent = kOperand == Operand::A ? problem.m : problem.n;
    extent = ceil_div(extent, kExtent);
    problem.k = in_words(problem.k);
    return problem;
  }
};

}  // namespace kukri::detail
