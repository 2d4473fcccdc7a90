/// @file
/// The device side of a `Scaled` operand: its scales go through the stages as extras, and multiply each step's sums.
#pragma once

#include <kukri/operand/parts.h>
#include <kukri/operand/scaled.h>

namespace kukri::detail {

template <class View, int kSetting, class Traits, Operand kOperand, int kMatrix>
struct OperandParts<Scaled<View, kSetting>, Traits, kOperand, kMatrix> : OperandParts<View, Traits, kOperand, kMatrix> {
  static constexpr bool kIsA = kOperand == Operand::A;
  static constexpr ScaleTile kTile = BlockScaling::tile(kSetting, Traits::kBlueprint, kOperand);
  static constexpr int kRun = kTile.run;
  using Inner = OperandParts<View, Traits, kOperand, kMatrix>;
  static constexpr int kOffset =
      Traits::kBlueprint.extras_offsets[kIsA ? 0 : 1] + Inner::kExtrasBytes + kMatrix * 4 * kTile.count;

  /// One thread's part in copying the scales. They are few, so they go one by one, which suits any layout and
  /// alignment. Past the edge of the matrix, the last scale stands in; past the range of K, zeros do.
  class Extras {
    static constexpr int kThreads = Traits::kBlueprint.copy_threads;
    static constexpr int kCount = kTile.count;
    static constexpr int kPasses = ceil_div(kCount, kThreads);
    static constexpr u32 kBlock = BlockScaling::block(kSetting, kOperand);
    static constexpr u32 kBlockDepth = BlockScaling::kDepth;
    static constexpr bool kPicked = Traits::kBlueprint.signature.needs(kOperand).picked == Picked::Extent;

    struct InPlace {
      KUKRI_DEVICE int operator()(int index) const { return index; }
    };

   public:
    /// `locate(index)` gives the row or column of the scales that one of the operand has, or -1.
    template <class Locate = InPlace>
    KUKRI_DEVICE explicit Extras(const ExtrasContext<Traits>& context, Locate locate = {})
        : inner_(context),
          slot_(context.operands.slot(kOperand, kMatrix, 1)),
          thread_(context.thread),
          k_(context.work.k_begin),
          k_end_(context.work.k_end) {
      const Work& work = context.work;
      if (work.k_begin == work.k_end) return;
      const char* const line = slot_.matrix(work.batch) + k_ / kBlockDepth * slot_.value[1];
      const int first = kIsA ? work.row : work.column;
      const int last = (kIsA ? work.row_end : context.columns) - 1;
      KUKRI_UNROLL
      for (int i = 0; i < kPasses; ++i) {
        const int index = locate(smaller(first + (thread_ + i * kThreads) * kRun, last));
        sources_[i] = kPicked && index < 0 ? nullptr : line + index / kBlock * slot_.value[0];
      }
    }

    KUKRI_DEVICE void start(SharedAddress stage) {
      constexpr int kDepth = Traits::kBlueprint.config.tile.k;
      inner_.start(stage);
      const bool inside = k_ < k_end_;
      k_ += kDepth;
      const bool ends_block = kDepth == kBlockDepth || k_ % kBlockDepth == 0;
      KUKRI_UNROLL
      for (int i = 0; i < kPasses; ++i) {
        const int index = thread_ + i * kThreads;
        const bool exists = inside && (!kPicked || sources_[i] != nullptr);
        if (index < kCount) arch::copy_async_word(stage + kOffset + 4 * index, sources_[i], exists);
        if (exists && ends_block) sources_[i] += slot_.value[1];
      }
    }

   private:
    typename Inner::Extras inner_;
    const Slot& slot_;
    int thread_;
    u32 k_;
    u32 k_end_;
    Array<const char*, kPasses> sources_{};
  };

  /// The scales that one thread needs for one step.
  class Factors {
    static constexpr FragmentLayout kFragment = Traits::kBlueprint.epilogue.fragment;
    static constexpr bool kIsFirst = kIsA != kFragment.transposed;
    static constexpr int kCount = kTile.per_thread;

   public:
    KUKRI_DEVICE explicit Factors(const TeamMember& member)
        : offset_(kOffset + offset_of(32 * member.warp + (kRun > 1 ? 0 : member.lane), 0)) {}

    KUKRI_DEVICE void load(SharedAddress stage) {
      KUKRI_UNROLL
      for (int i = 0; i < kCount; ++i)
        values_[i] = arch::load_shared<f32>(stage + offset_ + offset_of(0, first_user(i)));
    }

    /// The scale of a thread's output number `value`.
    KUKRI_DEVICE f32 of(int value, int /*matrix*/) const {
      constexpr FragmentLayout fragment = kFragment;
      const int strip = value / fragment.strip_values();
      const int atom = value % fragment.strip_values() / 4;
      if constexpr (kIsFirst) return values_[kRun > 1 ? strip : 2 * strip + value % 4 / 2];
      return values_[kRun > 1 ? 8 * atom / kRun : 2 * atom + value % 2];
    }

   private:
    /// The first of a thread's outputs that takes scale number `i`.
    KUKRI_DEVICE static constexpr int first_user(int i) {
      constexpr FragmentLayout fragment = kFragment;
      return kIsFirst ? fragment.value_index(kRun > 1 ? 2 * i : i, 0)
                      : fragment.value_index(0, kRun > 1 ? i * kRun / 4 : i);
    }

    KUKRI_DEVICE static constexpr u32 offset_of(int thread, int value) {
      constexpr FragmentLayout fragment = kFragment;
      const Coord at = fragment.coord(thread, value);
      return static_cast<u32>(kIsA ? at.m : at.n) / kRun * sizeof(f32);
    }

    u32 offset_;
    Array<f32, kCount> values_;
  };
};

}  // namespace kukri::detail
