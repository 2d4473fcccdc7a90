/// @file
/// The warp MMA for the tensor cores of every GPU since sm_80.
#pragma once

#include <kukri/arch/mma.h>
#include <kukri/warp/accumulators.h>
#include <kukri/warp/fragment_loader.h>
#include <kukri/warp/warp_mma.h>

namespace kukri {

/// A `WarpMma` that loads fragments into registers and gives each pair to `mma.sync`. A complex product is four real
/// ones.
template <class Traits>
class MmaSync {
  using Factors = detail::Factors<Traits>;
  using FirstLoader = detail::FragmentLoader<Traits, Factors::kFirst>;
  using SecondLoader = detail::FragmentLoader<Traits, Factors::kSecond>;
  using Word = typename FirstLoader::Word;
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.accumulators;
  static constexpr Arithmetic kArithmetic = Traits::kBlueprint.arithmetic;
  static constexpr bool kComplex = is_complex(kArithmetic.sum);
  static constexpr MmaOperation kOperation{.a = kComplex ? DataType::F64 : Factors::kFirstType.element,
                                           .b = kComplex ? DataType::F64 : Factors::kSecondType.element,
                                           .accumulator = kComplex ? DataType::F64 : kArithmetic.accumulator,
                                           .saturating = kArithmetic.saturating};
  using Accumulator = ElementOf<kOperation.accumulator>;

  static constexpr int kStrips = kFragment.atoms.m;
  static constexpr int kAtoms = kFragment.atoms.n;
  static constexpr int kSize = kFragment.size();
  static constexpr int kStripRows = kFragment.strip_origin(0, 1).m;
  static constexpr int kK = kOperation.k();
  static constexpr int kSlices = Factors::kFirstTile.depth() / kK;

 public:
  static constexpr int kStagesInFlight = 0;

  KUKRI_DEVICE explicit MmaSync(const TeamMember& member)
      : first_(origin(member).m, member.lane), second_(origin(member).n, member.lane) {}

  KUKRI_DEVICE void seed(const Sums<Traits>& sums) {
    if constexpr (kComplex) {
      KUKRI_UNROLL
      for (int i = 0; i < kSize; ++i) {
        *sums_[0].at(i) = sums[i].x;
        *sums_[1].at(i) = sums[i].y;
      }
    } else {
      sums_[0].pack(sums);
    }
  }

  template <class Meanwhile>
  KUKRI_DEVICE void step(SharedAddress stage, bool /*first*/, Meanwhile meanwhile) {
    KUKRI_UNROLL
    for (int slice = 0; slice < kSlices; ++slice) {
      Array<Array<Word, 4>, kAtoms / 2> b;
      Array<Array<Word, 4>, kStrips> a;
      KUKRI_UNROLL
      for (int j = 0; j < kAtoms / 2; ++j) b[j] = prepared(second_.load(stage, 16 * j, slice * kK));
      KUKRI_UNROLL
      for (int i = 0; i < kStrips; ++i) a[i] = prepared(first_.load(stage, i * kStripRows, slice * kK));
      meanwhile(slice, kSlices);
      KUKRI_UNROLL
      for (int i = 0; i < kStrips; ++i) {
        KUKRI_UNROLL
        for (int turn = 0; turn < kAtoms; ++turn) {
          // Going to and fro, each instruction shares an operand with the one before.
          const int j = i % 2 == 0 ? turn : kAtoms - 1 - turn;
          multiply(4 * (i * kAtoms + j), &a[i][0], &b[j / 2][j % 2 * 2]);
        }
      }
    }
  }

  KUKRI_DEVICE Sums<Traits> finish() const {
    if constexpr (kComplex) {
      Sums<Traits> sums;
      KUKRI_UNROLL
      for (int i = 0; i < kSize; ++i) sums[i] = {sums_[0].get(i), sums_[1].get(i)};
      return sums;
    } else {
      return sums_[0].unpack();
    }
  }

 private:
  KUKRI_DEVICE static Coord origin(const TeamMember& member) {
    constexpr FragmentLayout fragment = kFragment;
    return fragment.strip_origin(member.warp, 0);
  }

  /// The instruction would truncate f32 operands, where TMA has not rounded them already.
  KUKRI_DEVICE static Array<Word, 4> prepared(Array<Word, 4> fragment) {
    using namespace detail;
    if constexpr (kArithmetic.rounds_to_tf32 && Traits::kBlueprint.config.copy != Copy::Tma) {
      KUKRI_UNROLL
      for (int j = 0; j < 4; ++j) fragment[j] = reinterpret_bits<u32>(round_to_tf32(reinterpret_bits<f32>(fragment[j])));
    }
    return fragment;
  }

  /// Adds to the atom whose first accumulator is `index`.
  KUKRI_DEVICE void multiply(int index, const Word* a, const Word* b) {
    if constexpr (kComplex) {
      constexpr f64 kSignA = Factors::kFirstType.conjugate ? -1 : 1;
      constexpr f64 kSignB = Factors::kSecondType.conjugate ? -1 : 1;
      const f64 real_a[] = {a[0].x, a[1].x, a[2].x, a[3].x};
      const f64 imaginary_a[] = {a[0].y, a[1].y, a[2].y, a[3].y};
      const auto add = [&](int part, const f64* first, f64 sign, f64 second_0, f64 second_1) {
        const f64 second[] = {sign < 0 ? -second_0 : second_0, sign < 0 ? -second_1 : second_1};
        arch::mma<kOperation>(sums_[part].at(index), first, second);
      };
      add(0, real_a, 1, b[0].x, b[1].x);
      add(1, real_a, kSignB, b[0].y, b[1].y);
      add(0, imaginary_a, -kSignA * kSignB, b[0].y, b[1].y);
      add(1, imaginary_a, kSignA, b[0].x, b[1].x);
    } else if constexpr (kArithmetic.promoted) {
      detail::Accumulators<Accumulator, 4> part{};
      arch::mma<kOperation>(part.at(0), a, b);
      sums_[0].promote(index, part);
    } else {
      arch::mma<kOperation>(sums_[0].at(index), a, b);
    }
  }

  Array<detail::Accumulators<Accumulator, kSize>, kComplex ? 2 : 1> sums_{};  ///< Real and imaginary parts.
  FirstLoader first_;
  SecondLoader second_;
};

}  // namespace kukri
