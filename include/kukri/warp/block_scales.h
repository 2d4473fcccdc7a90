/// @file
/// The block scales of `Scaled` operands, on their way to the sums that they multiply.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/core/blueprint.h>
#include <kukri/core/slot.h>

namespace kukri::detail {

/// The scales of one matrix that one thread needs. They are few, so it reads them straight from global memory, at any
/// alignment, and a step before their use.
template <class Traits, Operand kOperand>
class ScaleStream {
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.epilogue.fragment;
  static constexpr bool kIsA = kOperand == Operand::A;
  static constexpr bool kIsFirst = kIsA != kFragment.transposed;
  static constexpr int kBlock = Traits::kBlueprint.signature.scale_block(kOperand);
  static constexpr int kRun = scale_run(kOperand, kFragment, Traits::kBlueprint.signature);
  static constexpr int kCount = scale_count(kOperand, kFragment, Traits::kBlueprint.signature);

 public:
  KUKRI_DEVICE void seek(const Slot& slot, const Work& work, int columns, const TeamMember& member) {
    constexpr FragmentLayout fragment = kFragment;
    stride_ = slot.scale_stride;
    const char* const matrix = work.k_begin < work.k_end ? slot.matrix(work.batch) : nullptr;
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) {
      const Coord at = fragment.coord(32 * member.warp + (kRun > 1 ? 0 : member.lane), first_user(i));
      const u32 index = kIsA ? smaller(work.row + at.m, work.row_end - 1) : smaller(work.column + at.n, columns - 1);
      lines_[i] = matrix + index / kBlock * slot.line_stride;
    }
    // A step is too short to hide the latency of DRAM.
    KUKRI_UNROLL_BY(1)
    for (int k = work.k_begin + (member.lane & 3) * kScaleDepth; k < work.k_end; k += 4 * kScaleDepth) {
      KUKRI_UNROLL
      for (int i = 0; i < kCount; ++i) arch::prefetch_global(address(i, k));
    }
  }

  /// Makes the scales that were last fetched the current ones, and fetches those at `k` if `exists`.
  KUKRI_DEVICE void advance(int k, bool exists) {
    current_ = next_;
    KUKRI_UNROLL
    for (int i = 0; i < kCount && exists; ++i) next_[i] = arch::load_global<f32>(address(i, k));
  }

  /// The scale of a thread's output number `value`.
  KUKRI_DEVICE f32 of(int value) const {
    constexpr FragmentLayout fragment = kFragment;
    const int strip = value / fragment.strip_values();
    const int atom = value % fragment.strip_values() / 4;
    if constexpr (kIsFirst) return current_[kRun > 1 ? strip : 2 * strip + value % 4 / 2];
    return current_[kRun > 1 ? 8 * atom / kRun : 2 * atom + value % 2];
  }

 private:
  /// The first of a thread's outputs that takes scale number `i`.
  KUKRI_DEVICE static constexpr int first_user(int i) {
    constexpr FragmentLayout fragment = kFragment;
    return kIsFirst ? fragment.value_index(kRun > 1 ? 2 * i : i, 0)
                    : fragment.value_index(0, kRun > 1 ? i * kRun / 4 : i);
  }

  KUKRI_DEVICE const char* address(int i, u32 k) const { return lines_[i] + k / kScaleDepth * stride_; }

  Array<const char*, kCount> lines_;
  s64 stride_;
  Array<f32, kCount> current_{};
  Array<f32, kCount> next_{};
};

/// The scales of all operands. Every thread of a team makes one for each tile. Without scales, all are 1.
template <class Traits, bool kScaled = Traits::kBlueprint.signature.scaled()>
class BlockScales {
  static constexpr bool kGated = Traits::kBlueprint.signature.gated();
  static constexpr int kDepth = Traits::kBlueprint.config.tile.k;
  static constexpr int kUpDistance = Traits::kBlueprint.epilogue.up_distance;

 public:
  template <class Operands>
  KUKRI_DEVICE void seek(const Operands& operands, const Work& work, int columns, const TeamMember& member) {
    a_.seek(operands.scales(Operand::A), work, columns, member);
    b_.seek(operands.scales(Operand::B), work, columns, member);
    if constexpr (kGated) up_.seek(operands.scales(Operand::Up), work, columns, member);
    k_ = work.k_begin;
    k_end_ = work.k_end;
    advance();
  }

  /// Precedes each step.
  KUKRI_DEVICE void advance() {
    a_.advance(k_, k_ < k_end_);
    b_.advance(k_, k_ < k_end_);
    if constexpr (kGated) up_.advance(k_, k_ < k_end_);
    k_ += kDepth;
  }

  /// What this step's part of a thread's sum number `index` is multiplied by.
  KUKRI_DEVICE f32 of(int index) const {
    if constexpr (!kGated) return a_.of(index) * b_.of(index);
    const int value = index / (2 * kUpDistance) * kUpDistance + index % kUpDistance;
    return a_.of(value) * (index / kUpDistance % 2 == 0 ? b_.of(value) : up_.of(value));
  }

 private:
  ScaleStream<Traits, Operand::A> a_;
  ScaleStream<Traits, Operand::B> b_;
  ScaleStream<Traits, Operand::Up> up_;
  int k_;
  int k_end_;
};

template <class Traits>
class BlockScales<Traits, false> {
 public:
  KUKRI_DEVICE void advance() const {}
  KUKRI_DEVICE f32 of(int /*index*/) const { return 1; }
};

}  // namespace kukri::detail
