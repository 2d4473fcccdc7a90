/// @file
/// The device side of `Crossed` operands.
#pragma once

#include <kukri/operand/parts.h>
#include <kukri/structured/operands.h>

namespace kukri::detail {

template <class View, class Traits, Operand kOperand>
struct OperandParts<Crossed<View>, Traits, kOperand, 0> : OperandParts<View, Traits, kOperand, 0> {
  using Plain = typename OperandParts<View, Traits, kOperand, 0>::Iterator;

  /// The kernel's K is the operand's own in whole steps, and then the other operand's.
  class Iterator {
    static constexpr int kDepth = Traits::kBlueprint.config.tile.k;

   public:
    using KernelTraits = Traits;
    static constexpr bool suits(Operand operand) { return operand == kOperand; }

    KUKRI_DEVICE explicit Iterator(const IteratorContext& context)
        : own_(context), other_(of_other(context)), problem_(context.problem) {}

    KUKRI_DEVICE void seek(const Work& work) {
      const int turn = static_cast<int>(ceil_div<u32>(problem_.k, 2 * kDepth)) * kDepth;
      Work part = work;
      part.k_begin = smaller(work.k_begin, problem_.k - turn);
      part.k_end = smaller(work.k_end, problem_.k - turn);
      own_.seek(part);
      part.k_begin = larger(0, work.k_begin - turn);
      part.k_end = larger(0, work.k_end - turn);
      other_.seek(part);
      before_turn_ = turn - work.k_begin;
    }

    KUKRI_DEVICE void load(SharedAddress stage, SharedAddress barrier)
      requires BulkTileIterator<Plain>
    {
      before_turn_ > 0 ? own_.load(stage, barrier) : other_.load(stage, barrier);
      before_turn_ -= kDepth;
    }

    KUKRI_DEVICE void start(SharedAddress stage, int part, int parts) {
      before_turn_ > 0 ? own_.start(stage, part, parts) : other_.start(stage, part, parts);
    }

    KUKRI_DEVICE void finish(SharedAddress stage) {
      before_turn_ > 0 ? own_.finish(stage) : other_.finish(stage);
      before_turn_ -= kDepth;
    }

   private:
    KUKRI_DEVICE static IteratorContext of_other(const IteratorContext& x) {
      constexpr int kMatrices = Operands<Traits>::kOrder.matrices;
      return {(&x.slot)[kMatrices], x.problem, x.rank, &(&x.slot)[2 * kMatrices].map, x.thread, x.fit};
    }

    Plain own_;
    Plain other_;
    const ProblemShape& problem_;
    int before_turn_ = 0;
  };
};

}  // namespace kukri::detail
