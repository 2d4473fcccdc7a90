/// @file
/// The tile iterator for an operand that is stored as records.
#pragma once

#include <kukri/iterator/tile_iterator.h>

namespace kukri::detail {

/// Has `Inner` read an encoded B as a matrix of words, with a column for each line of records.
template <class Traits, class Inner>
class RecordIterator : public Inner {
  static constexpr int kExtent = Traits::kBlueprint.signature.b_needs.encoding.extent;
  static constexpr int kDepth = Traits::kBlueprint.signature.b_needs.encoding.depth;
  static constexpr int kWords = Traits::kBlueprint.signature.b_needs.encoding.bytes / Encoding::kWordBytes;

 public:
  static constexpr bool suits(Operand operand) { return operand == Operand::B && Traits::kBlueprint.b.matrices == 1; }

  KUKRI_DEVICE explicit RecordIterator(const IteratorContext& context)
      : Inner({context.slot, in_records(context.problem), context.rank, context.edge, context.thread, context.fit}) {}

  KUKRI_DEVICE void seek(Work work) {
    work.column = static_cast<u32>(work.column) / kExtent;
    work.k_begin = in_words(work.k_begin);
    work.k_end = in_words(work.k_end);
    Inner::seek(work);
  }

 private:
  KUKRI_DEVICE static int in_words(int k) { return ceil_div<u32>(k, kDepth) * kWords; }

  KUKRI_DEVICE static ProblemShape in_records(const ProblemShape& problem) {
    return {problem.m, ceil_div(problem.n, kExtent), in_words(problem.k), problem.batch_count};
  }
};

}  // namespace kukri::detail
