/// @file
/// The warp MMA that uses no tensor cores.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/mma.h>
#include <kukri/core/convert.h>
#include <kukri/warp/warp_mma.h>

namespace kukri {
namespace detail {

/// Loads one thread's rows of the first operand, or its columns of the second, `kRun` steps of K at a time.
template <class Traits, Operand kOperand, int kRun>
class ThreadLoader {
  static constexpr OperandTile kTile = Traits::kBlueprint.tile(kOperand);
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.accumulators;
  static constexpr bool kIsFirst = kOperand == first_operand(Traits::kBlueprint.config.swap);
  static constexpr bool kConjugate = Traits::kBlueprint.type(kOperand).conjugate;
  static constexpr int kPerAtom = kIsFirst ? kFragment.values.m : kFragment.values.n;
  static constexpr int kVector = kTile.k_major ? kRun : kPerAtom;
  using Element = ElementOf<Traits::kBlueprint.type(kOperand).element>;

 public:
  static constexpr int kCount = kPerAtom * (kIsFirst ? kFragment.atoms.m : kFragment.atoms.n);
  using Values = Array<Array<Widened<Element>, kCount>, kRun>;

  KUKRI_DEVICE explicit ThreadLoader(const TeamMember& member) {
    constexpr OperandTile tile = kTile;
    offset_ = tile.stage_offset + tile.offset(index_of(member.warp, member.lane, 0), 0);
  }

  /// The address of the thread's first value at `k`.
  KUKRI_DEVICE SharedAddress seek(SharedAddress stage, int k) const {
    constexpr OperandTile tile = kTile;
    return tile.layout.displace(stage + offset_, tile.offset(0, k));
  }

  /// `k` is a constant, and counts from where `start` points.
  KUKRI_DEVICE Values load(SharedAddress start, int k) const {
    constexpr OperandTile tile = kTile;
    Values values;
    KUKRI_UNROLL
    for (int step = 0; step < kRun; step += tile.k_major ? kVector : 1) {
      KUKRI_UNROLL
      for (int i = 0; i < kCount; i += tile.k_major ? 1 : kVector) {
        const auto vector = arch::load_shared<Vector<Element, kVector>>(
            tile.layout.displace(start, tile.offset(index_of(0, 0, i), k + step)));
        KUKRI_UNROLL
        for (int x = 0; x < kVector; ++x) (tile.k_major ? values[x][i] : values[step][i + x]) = value_of(vector[x]);
      }
    }
    return values;
  }

 private:
  /// Where a thread's row or column number `i` is in the tile.
  KUKRI_DEVICE static int index_of(int warp, int lane, int i) {
    constexpr FragmentLayout fragment = kFragment;
    if (!kIsFirst)
      return fragment.strip_origin(warp, 0).n +
             fragment.within_strip(lane, i / kPerAtom * fragment.atom_values() + i % kPerAtom).n;
    return fragment.strip_origin(warp, i / kPerAtom).m +
           fragment.within_strip(lane, i % kPerAtom * fragment.values.n).m;
  }

  KUKRI_DEVICE static Widened<Element> value_of(Element element) {
    if constexpr (kConjugate) element.y = -element.y;
    return widen(element);
  }

  u32 offset_;
};

}  // namespace detail

/// A `WarpMma` in which each thread holds `thread_tile` sums and adds an outer product to them at each step of K. Every
/// sum is a chain of fused multiply-adds in ascending order.
template <class Traits>
class Fma {
  using Factors = detail::Factors<Traits>;
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.accumulators;
  static constexpr int kSize = kFragment.size();
  static constexpr int kRows = kFragment.values.m * kFragment.atoms.m;
  static constexpr int kColumns = kSize / kRows;
  static constexpr int kDepth = Factors::kFirstTile.depth();
  static constexpr int kUnroll = Traits::kBlueprint.config.unroll;
  static constexpr int kBytes = Factors::kFirstTile.layout.element_bytes;
  static constexpr bool kSaturating = Traits::kBlueprint.arithmetic.saturating;
  using Group = detail::Select<kBytes == 1, s32, s64>;  ///< Holds the exact sum of 32 bytes of K.

  /// Lines that run along K are read several steps at a time, as far as 48 registers hold them.
  static constexpr int kRegistersPerStep =
      detail::larger(1, kBytes / 4) *
      ((Factors::kFirstTile.k_major ? kRows : 0) + (Factors::kSecondTile.k_major ? kColumns : 0));
  static constexpr int kRun =
      kRegistersPerStep == 0
          ? 1
          : detail::smaller(detail::smaller(detail::lowest_bit(kUnroll), detail::smaller(4, 16 / kBytes)),
                            detail::floor_power_of_two(48 / detail::larger(1, kRegistersPerStep)));

 public:
  /// @cond
  using KernelTraits = Traits;
  static constexpr bool suits() { return Traits::kBlueprint.config.instruction == Instruction::Fma; }
  /// @endcond

  static constexpr int kStagesInFlight = 0;

  KUKRI_DEVICE explicit Fma(const TeamMember& member) : first_(member), second_(member) {}

  KUKRI_DEVICE void seed(const Sums<Traits>& sums) { sums_ = sums; }

  template <class Meanwhile>
  KUKRI_DEVICE void step(SharedAddress stage, bool /*first*/, Meanwhile meanwhile) {
    meanwhile(0, 1);
    KUKRI_UNROLL_BY(1)
    for (int pass = 0; pass < kDepth; pass += kUnroll) {
      const SharedAddress first = first_.seek(stage, pass);
      const SharedAddress second = second_.seek(stage, pass);
      KUKRI_UNROLL
      for (int k = 0; k < kUnroll; k += kRun) {
        const auto a = first_.load(first, k);
        const auto b = second_.load(second, k);
        KUKRI_UNROLL
        for (int x = 0; x < kRun; ++x) add_outer_product(a[x], b[x]);
        if ((pass + k + kRun) * kBytes % 32 == 0) close_group();
      }
    }
  }

  KUKRI_DEVICE Sums<Traits> finish() const { return sums_; }

 private:
  template <class Value>
  KUKRI_DEVICE void add_outer_product(const Array<Value, kRows>& a, const Array<Value, kColumns>& b) {
    constexpr FragmentLayout fragment = kFragment;
    KUKRI_UNROLL
    for (int i = 0; i < kRows; ++i) {
      KUKRI_UNROLL
      for (int turn = 0; turn < kColumns; ++turn) {
        // Going to and fro, each instruction shares an operand with the one before.
        const int j = i % 2 == 0 ? turn : kColumns - 1 - turn;
        const int index = fragment.value_index(i, j);
        if constexpr (kSaturating) {
          group_[index] += Group{a[i]} * b[j];
        } else {
          sums_[index] = multiply_add(a[i], b[j], sums_[index]);
        }
      }
    }
  }

  /// The same as two real outer products, with the real and then the imaginary parts of `a`.
  template <detail::Complex Value>
  KUKRI_DEVICE void add_outer_product(const Array<Value, kRows>& a, const Array<Value, kColumns>& b) {
    constexpr FragmentLayout fragment = kFragment;
    KUKRI_UNROLL
    for (int i = 0; i < 2 * kRows; ++i) {
      KUKRI_UNROLL
      for (int turn = 0; turn < 2 * kColumns; ++turn) {
        const int j = i % 2 == 0 ? turn : 2 * kColumns - 1 - turn;
        const bool real_a = i < kRows;
        const bool real_b = j % 2 == 0;
        const auto [x, y] = a[i % kRows];
        Value& sum = sums_[fragment.value_index(i % kRows, j / 2)];
        auto& part = real_a == real_b ? sum.x : sum.y;
        part = multiply_add(real_a ? x : real_b ? y : -y, real_b ? b[j / 2].x : b[j / 2].y, part);
      }
    }
  }

  /// Saturating sums are exact within each 32 bytes of K, as on the tensor cores.
  KUKRI_DEVICE void close_group() {
    if constexpr (kSaturating) {
      KUKRI_UNROLL
      for (int i = 0; i < kSize; ++i) {
        if constexpr (kBytes == 1) {
          sums_[i] = arch::add_saturating(sums_[i], group_[i]);
        } else {
          sums_[i] = detail::clamp_to_s32(sums_[i] + group_[i]);
        }
      }
      group_ = {};
    }
  }

  Sums<Traits> sums_{};
  Array<Group, kSaturating ? kSize : 1> group_{};
  detail::ThreadLoader<Traits, Factors::kFirst, kRun> first_;
  detail::ThreadLoader<Traits, Factors::kSecond, kRun> second_;
};

}  // namespace kukri
