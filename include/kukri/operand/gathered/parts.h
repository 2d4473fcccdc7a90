/// @file
/// The device side of gathered operands.
#pragma once

#include <kukri/iterator/element_iterator.h>
#include <kukri/operand/gathered/gathered.h>
#include <kukri/operand/gathered/iterator.h>
#include <kukri/operand/parts.h>

namespace kukri::detail {

template <class View, class Traits, Operand kOperand>
struct GatheredParts : OperandParts<View, Traits, kOperand> {
  /// `cp.async` neither reads at any alignment nor rounds to tf32.
  static constexpr bool kByElements =
      Traits::kBlueprint.config.copy == Copy::Registers ||
      (Traits::kBlueprint.specialized() && Traits::kBlueprint.arithmetic.rounds_to_tf32);
  using Iterator = Select<kByElements, ElementIterator<Traits, kOperand, ElementOf<View::kType.element>, void>,
                          GatherIterator<Traits, kOperand>>;
};

template <class View, class Traits, Operand kOperand>
struct OperandParts<Gathered<View>, Traits, kOperand, 0> : GatheredParts<View, Traits, kOperand> {
  using Inner = typename OperandParts<View, Traits, kOperand>::Extras;

  /// Those of the view are picked as it is.
  struct Extras : Inner {
    KUKRI_DEVICE explicit Extras(const ExtrasContext<Traits>& context)
        : Inner(context, [&slot = context.operands.slot(kOperand)](int index) {
            return reinterpret_bits<IndexList>(slot.value).at(index, slot.template spare<ThreadCopy>().picked_among);
          }) {}
  };
};

template <class View, class Traits, Operand kOperand>
struct OperandParts<GatheredAlongK<View>, Traits, kOperand, 0> : GatheredParts<View, Traits, kOperand> {
  static constexpr int kDepth = Traits::kBlueprint.config.tile.k;
  static constexpr int kWords = ceil_div(kDepth, 32);
  static constexpr int kOffset = Traits::kBlueprint.extras_offsets[static_cast<int>(kOperand)];
  static constexpr int kExtrasBytes = 4 * kWords;

  /// The first of the copying warps tells which terms are skipped.
  class Extras {
   public:
    KUKRI_DEVICE explicit Extras(const ExtrasContext<Traits>& context)
        : slot_(context.operands.slot(kOperand)),
          thread_(context.thread),
          k_(context.work.k_begin),
          k_end_(context.work.k_end) {
      if (thread_ < 32) fetch();
    }

    KUKRI_DEVICE void start(SharedAddress stage) {
      if (thread_ >= 32) return;
      KUKRI_UNROLL
      for (int i = 0; i < kWords; ++i) {
        const u32 word = arch::ballot(is_term(i) && entries_[i].below(slot_.spare<ThreadCopy>().picked_among) < 0);
        if (thread_ == 0) arch::store_shared(stage + kOffset + 4 * i, word);
      }
      k_ += kDepth;
      fetch();
    }

   private:
    KUKRI_DEVICE bool is_term(int word) const {
      return 32 * word + thread_ < kDepth && k_ + 32 * word + thread_ < k_end_;
    }

    KUKRI_DEVICE void fetch() {
      KUKRI_UNROLL
      for (int i = 0; i < kWords; ++i) {
        if (is_term(i)) entries_[i] = reinterpret_bits<IndexList>(slot_.value).fetch(k_ + 32 * i + thread_);
      }
    }

    const Slot& slot_;
    int thread_;
    u32 k_;
    u32 k_end_;
    Array<IndexList::Entry, kWords> entries_;
  };

  static constexpr bool kSkipsTerms = true;
  KUKRI_DEVICE static u32 skips(SharedAddress stage, int word) {
    return arch::load_shared<u32>(stage + kOffset + 4 * word);
  }
};

}  // namespace kukri::detail
