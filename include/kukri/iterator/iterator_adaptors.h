/// @file
/// Tile iterators for a B that is more than a matrix, made from those that read one. Each is a `BulkTileIterator` or a
/// `BlockTileIterator`, as the ones inside are.
#pragma once

#include <kukri/core/fit.h>
#include <kukri/iterator/tile_iterator.h>

namespace kukri {

/// Fills one tile from the two matrices of a `Gated` B.
template <class Gate, class Up>
class GatedIterator {
 public:
  using Params = typename Gate::Params;
  using KernelTraits = typename detail::TraitsOf<Gate>::Type;

  /// @private
  static constexpr bool suits(const Blueprint& blueprint, Operand operand) {
    return operand == Operand::B && blueprint.signature.gated();
  }

  KUKRI_DEVICE GatedIterator(const IteratorContext& context, const Params& params)
      : gate_(context, params), up_({*context.up, context.problem, context.rank, context.up_edge}, params) {}

  KUKRI_DEVICE void seek(const Work& work) {
    gate_.seek(work);
    up_.seek(work);
  }

  KUKRI_DEVICE void load(SharedAddress stage, SharedAddress barrier) {
    gate_.load(stage, barrier);
    up_.load(stage, barrier);
  }

  KUKRI_DEVICE void start(SharedAddress stage, int part, int parts) {
    gate_.start(stage, part, parts);
    up_.start(stage, part, parts);
  }

  KUKRI_DEVICE void finish(SharedAddress stage) {
    gate_.finish(stage);
    up_.finish(stage);
  }

 private:
  Gate gate_;
  Up up_;
};

/// Reads `Quantized` weights as a matrix of words, with a column for each line of records.
template <class Traits, class Inner>
class WeightIterator : public Inner {
  using Record = detail::WeightRecord;
  static constexpr int kDepth = Record(Traits::kBlueprint.signature.b_form.weights).depth;
  static constexpr int kWords = Record(Traits::kBlueprint.signature.b_form.weights).words();

 public:
  using KernelTraits = Traits;

  /// @private
  static constexpr bool suits(const Blueprint& blueprint, Operand operand) {
    return operand == Operand::B && blueprint.signature.quantized() && !blueprint.signature.gated();
  }

  KUKRI_DEVICE WeightIterator(const IteratorContext& context, const typename Inner::Params& params)
      : Inner({context.slot, in_records(context.problem), context.rank, context.edge}, params) {}

  KUKRI_DEVICE void seek(Work work) {
    work.column = static_cast<u32>(work.column) / Record::kColumns;
    work.k_begin = in_words(work.k_begin);
    work.k_end = in_words(work.k_end);
    Inner::seek(work);
  }

 private:
  KUKRI_DEVICE static int in_words(int k) { return detail::ceil_div<u32>(k, kDepth) * kWords; }

  KUKRI_DEVICE static ProblemShape in_records(const ProblemShape& problem) {
    return {problem.m, detail::ceil_div(problem.n, Record::kColumns), in_words(problem.k), problem.batch_count};
  }
};

}  // namespace kukri
