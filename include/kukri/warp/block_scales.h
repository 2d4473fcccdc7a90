/// @file
/// The block scales of `Scaled` operands, on their way from a stage to the sums that they multiply.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/core/blueprint.h>

namespace kukri::detail {

/// The scales of one matrix that one thread needs for one step.
template <class Traits, Operand kOperand>
class ThreadScales {
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.epilogue.fragment;
  static constexpr bool kIsA = kOperand == Operand::A;
  static constexpr bool kIsFirst = kIsA != kFragment.transposed;
  static constexpr int kRun = Traits::kBlueprint.scales[static_cast<int>(kOperand)].run;
  static constexpr int kOffset = Traits::kBlueprint.scales[static_cast<int>(kOperand)].stage_offset;
  static constexpr int kCount = scale_count(kOperand, kFragment, Traits::kBlueprint.signature);

 public:
  KUKRI_DEVICE explicit ThreadScales(const TeamMember& member)
      : offset_(kOffset + offset_of(32 * member.warp + (kRun > 1 ? 0 : member.lane), 0)) {}

  KUKRI_DEVICE void load(SharedAddress stage) {
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) values_[i] = arch::load_shared<f32>(stage + offset_ + offset_of(0, first_user(i)));
  }

  /// The scale of a thread's output number `value`.
  KUKRI_DEVICE f32 of(int value) const {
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

/// The scales of all operands. Without scales, all are 1.
template <class Traits, bool kScaled = Traits::kBlueprint.signature.scaled()>
class BlockScales {
  static constexpr bool kGated = Traits::kBlueprint.signature.gated();
  static constexpr int kUpDistance = Traits::kBlueprint.epilogue.up_distance;

 public:
  KUKRI_DEVICE explicit BlockScales(const TeamMember& member) : a_(member), b_(member), up_(member) {}

  /// Precedes each step.
  KUKRI_DEVICE void load(SharedAddress stage) {
    a_.load(stage);
    b_.load(stage);
    if constexpr (kGated) up_.load(stage);
  }

  /// What this step's part of a thread's sum number `index` is multiplied by.
  KUKRI_DEVICE f32 of(int index) const {
    if constexpr (!kGated) return a_.of(index) * b_.of(index);
    const int value = index / (2 * kUpDistance) * kUpDistance + index % kUpDistance;
    return a_.of(value) * (index / kUpDistance % 2 == 0 ? b_.of(value) : up_.of(value));
  }

 private:
  ThreadScales<Traits, Operand::A> a_;
  ThreadScales<Traits, Operand::B> b_;
  ThreadScales<Traits, Operand::Up> up_;
};

template <class Traits>
class BlockScales<Traits, false> {
 public:
  KUKRI_DEVICE explicit BlockScales(const TeamMember& /*member*/) {}
  KUKRI_DEVICE void load(SharedAddress /*stage*/) const {}
  KUKRI_DEVICE f32 of(int /*index*/) const { return 1; }
};

}  // namespace kukri::detail
