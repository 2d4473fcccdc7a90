/// @file
/// The device side of a `Gated` B: each of its parts is a pair, one for either matrix.
#pragma once

#include <kukri/operand/gated.h>
#include <kukri/operand/parts.h>

namespace kukri::detail {

template <class View, class Traits, Operand kOperand>
struct OperandParts<Gated<View>, Traits, kOperand, 0> : OperandParts<View, Traits, kOperand, 0> {
  using Gate = OperandParts<View, Traits, kOperand, 0>;
  using Up = OperandParts<View, Traits, kOperand, 1>;

  /// Fills one tile from both matrices.
  class Iterator {
   public:
    using KernelTraits = Traits;
    static constexpr bool suits(Operand operand) { return operand == kOperand; }

    KUKRI_DEVICE explicit Iterator(const IteratorContext& context) : gate_(context), up_(context.of_matrix(1)) {}

    KUKRI_DEVICE void seek(const Work& work) {
      gate_.seek(work);
      up_.seek(work);
    }

    KUKRI_DEVICE void load(SharedAddress stage, SharedAddress barrier)
      requires BulkTileIterator<typename Gate::Iterator>
    {
      gate_.load(stage, barrier);
      up_.load(stage, barrier);
    }

    KUKRI_DEVICE void take_head_start(int steps, int thread) const
      requires BulkTileIterator<typename Gate::Iterator>
    {
      gate_.take_head_start(steps, thread);
      up_.take_head_start(steps, thread);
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
    typename Gate::Iterator gate_;
    typename Up::Iterator up_;
  };

  struct Extras {
    typename Gate::Extras gate;
    typename Up::Extras up;

    KUKRI_DEVICE explicit Extras(const ExtrasContext<Traits>& context) : gate(context), up(context) {}

    KUKRI_DEVICE void start(SharedAddress stage) {
      gate.start(stage);
      up.start(stage);
    }
  };

  struct Factors {
    typename Gate::Factors gate;
    typename Up::Factors up;

    KUKRI_DEVICE explicit Factors(const TeamMember& member) : gate(member), up(member) {}

    KUKRI_DEVICE void load(SharedAddress stage) {
      gate.load(stage);
      up.load(stage);
    }

    KUKRI_DEVICE f32 of(int value, int matrix) const { return matrix == 0 ? gate.of(value, 0) : up.of(value, 0); }
  };

  KUKRI_DEVICE static void verify(const Operands<Traits>& operands, const ProblemShape& problem) {
    Gate::verify(operands, problem);
    Up::verify(operands, problem);
  }
};

}  // namespace kukri::detail
