/// @file
/// The warp MMA for the tensor cores of every GPU since sm_80.
#pragma once

#include <kukri/arch/mma.h>
#include <kukri/operand/parts.h>
#include <kukri/warp/accumulators.h>
#include <kukri/warp/warp_mma.h>

namespace kukri {

/// A `WarpMma` that loads fragments into registers and gives each pair to `mma.sync`. A complex product is four real
/// ones.
template <class Traits>
class MmaSync {
  using Factors = detail::Factors<Traits>;
  using FirstLoader = typename detail::PartsOf<Traits, Factors::kFirst>::Loader;
  using SecondLoader = detail::FragmentLoader<Traits, Factors::kSecond>;
  using Word = typename FirstLoader::Word;
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.accumulators;
  static constexpr detail::Arithmetic kArithmetic = Traits::kBlueprint.arithmetic;
  static constexpr bool kComplex = is_complex(kArithmetic.sum);
  static constexpr MmaOperation kOperation{.a = kComplex ? DataType::F64 : Factors::kFirstType.element,
                                           .b = kComplex ? DataType::F64 : Factors::kSecondType.element,
                                           .accumulator = kComplex ? DataType::F64 : kArithmetic.accumulator,
                                           .saturating = kArithmetic.saturating,
                                           .sparse = Traits::kBlueprint.sparse()};
  using Accumulator = ElementOf<kOperation.accumulator>;

  static constexpr int kStrips = kFragment.atoms.m;
  static constexpr int kAtoms = kFragment.atoms.n;
  static constexpr int kSize = kFragment.size();
  static constexpr int kStripRows = kFragment.strip_origin(0, 1).m;
  static constexpr int kK = kOperation.k();
  static constexpr int kSlices = Traits::kBlueprint.config.tile.k / kK;

  static constexpr int kAtomWords = kOperation.sparse ? 4 : 2;  ///< Of the second operand.

  /// One instruction's depth of the warp's operands.
  struct Fragments {
    Array<typename FirstLoader::Fragment, kStrips> a;
    Array<Array<Word, 2 * kAtomWords>, kAtoms / 2> b;
  };

  /// Where the registers hold two sets of fragments, each is multiplied only once the next has been asked for. The last
  /// of a stage then fills the wait for the next stage, unless it needs its own stage's factors.
  static constexpr bool kLags =
      Traits::kBlueprint.needs.stage_bytes == 0 &&
      Traits::kBlueprint.sum_registers + 2 * sizeof(Fragments) / 4 + 40 <= Traits::kBlueprint.consumer_registers;

 public:
  /// @cond
  using KernelTraits = Traits;
  static constexpr bool suits() { return Traits::kBlueprint.config.instruction == Instruction::MmaSync; }
  /// @endcond

  static constexpr int kStagesInFlight = 0;

  KUKRI_DEVICE explicit MmaSync(const TeamMember& member)
      : factors_(member), first_(origin(member).m, member.lane), second_(origin(member).n, member.lane) {}

  KUKRI_DEVICE void seed(const Sums<Traits>& sums) {
    if constexpr (kComplex) {
      KUKRI_UNROLL
      for (int i = 0; i < kSize; ++i) {
        *sums_.at(real_part(i)) = sums[i].x;
        *sums_.at(real_part(i) + 2) = sums[i].y;
      }
    } else {
      sums_.pack(sums);
    }
  }

  template <class Meanwhile>
  KUKRI_DEVICE void step(SharedAddress stage, bool first, Meanwhile meanwhile) {
    factors_.load(stage);
    KUKRI_UNROLL
    for (int index = 0; index < kSlices; ++index) {
      const Fragments loaded = load(stage, stage, index * kK);
      if constexpr (kLags) {
        if (index > 0 || !first) multiply(waiting_);
        waiting_ = loaded;
      } else {
        multiply(loaded);
      }
      // A copy into shared memory waits for the loads from it that come before, which by now have landed.
      meanwhile(index, kSlices);
    }
  }

  KUKRI_DEVICE Sums<Traits> finish() {
    if constexpr (kLags) multiply(waiting_);
    return collect<0>();
  }

  /// Multiplies tiles that have addresses of their own. `first` may instead give the fragment at (strip, k).
  /// @private
  template <class First>
  KUKRI_DEVICE void add(const First& first, SharedAddress second, bool /*accumulate*/) {
    KUKRI_UNROLL
    for (int index = 0; index < kSlices; ++index) multiply(load(first, second, index * kK));
  }

  /// @private
  template <int kLater>
  KUKRI_DEVICE Sums<Traits> collect() const {
    if constexpr (kComplex) {
      Sums<Traits> sums;
      KUKRI_UNROLL
      for (int i = 0; i < kSize; ++i) sums[i] = {sums_.get(real_part(i)), sums_.get(real_part(i) + 2)};
      return sums;
    } else {
      return sums_.unpack();
    }
  }

 private:
  KUKRI_DEVICE static Coord origin(const TeamMember& member) {
    constexpr FragmentLayout fragment = kFragment;
    return fragment.strip_origin(member.warp, 0);
  }

  /// The instruction would truncate f32 operands, where TMA has not rounded them already.
  template <class Fragment>
  KUKRI_DEVICE static Fragment prepared(Fragment fragment) {
    using namespace detail;
    if constexpr (kArithmetic.rounds_to_tf32 && Traits::kBlueprint.config.copy != Copy::Tma) {
      KUKRI_UNROLL
      for (int j = 0; j < 4; ++j)
        fragment[j] = reinterpret_bits<u32>(round_to_tf32(reinterpret_bits<f32>(fragment[j])));
    }
    return fragment;
  }

  /// Two atoms, one after the other.
  KUKRI_DEVICE Array<Word, 2 * kAtomWords> load_second(SharedAddress stage, int column, int k) const {
    const auto near = prepared(second_.load(stage, column, k));
    if constexpr (kOperation.sparse) {
      const auto far = second_.load(stage, column, k + kK / 2);
      return {{near[0], near[1], far[0], far[1], near[2], near[3], far[2], far[3]}};
    } else {
      return near;
    }
  }

  template <class First>
  KUKRI_DEVICE Fragments load(const First& first, SharedAddress second, int k) const {
    Fragments fragments;
    KUKRI_UNROLL
    for (int j = 0; j < kAtoms / 2; ++j) fragments.b[j] = load_second(second, 16 * j, k);
    KUKRI_UNROLL
    for (int i = 0; i < kStrips; ++i) {
      if constexpr (requires { first(i, k); }) {
        fragments.a[i] = first(i, k);
      } else {
        fragments.a[i] = prepared(first_.load(first, i * kStripRows, k));
      }
    }
    return fragments;
  }

  KUKRI_DEVICE void multiply(const Fragments& fragments) {
    if constexpr (kComplex) {
      KUKRI_UNROLL
      for (int i = 0; i < 4 * kStrips; ++i) multiply_complex(fragments, i / 2 % kStrips, i % 2, i / 2 / kStrips);
    } else {
      KUKRI_UNROLL
      for (int i = 0; i < kStrips * kAtoms; ++i) {
        // Going to and fro, each instruction shares an operand with the one before.
        const int strip = i / kAtoms;
        const int j = strip % 2 == 0 ? i % kAtoms : kAtoms - 1 - i % kAtoms;
        multiply_atom(4 * (strip * kAtoms + j), &fragments.a[strip][0], &fragments.b[j / 2][j % 2 * kAtomWords]);
      }
    }
  }

  /// Adds to the atom whose first accumulator is `index`.
  KUKRI_DEVICE void multiply_atom(int index, const Word* a, const Word* b) {
    if constexpr (kArithmetic.promoted) {
      detail::Accumulators<Accumulator, 4> part{};
      arch::mma<kOperation>(part.at(0), a, b);
      sums_.promote(index, part, factors_);
    } else {
      arch::mma<kOperation>(sums_.at(index), a, b);
    }
  }

  /// Where the real part of a complex sum is. Its imaginary part is two further.
  KUKRI_DEVICE static constexpr int real_part(int index) { return 2 * index - index % 2; }

  /// Multiplies one half of a strip's rows, for one half of the fragments' depth. The instruction takes real and
  /// imaginary parts as the two halves of its rows and of its K, so all registers but the last two serve as loaded.
  KUKRI_DEVICE void multiply_complex(const Fragments& fragments, int strip, int lower, int deeper) {
    constexpr bool kConjugateA = Factors::kFirstType.conjugate;
    constexpr bool kConjugateB = Factors::kSecondType.conjugate;
    const auto [x, y] = fragments.a[strip][2 * deeper + lower];
    const f64 a[] = {x, kConjugateA ? arch::fresh_copy<1>(y, true) : y,
                     arch::fresh_copy<0>(y, kConjugateA == kConjugateB), arch::fresh_copy<0>(x, kConjugateB)};
    KUKRI_UNROLL
    for (int j = 0; j < kAtoms; ++j) {
      const Word element = fragments.b[j / 2][j % 2 * 2 + deeper];
      const f64 b[] = {element.x, element.y};
      arch::mma<kOperation>(sums_.at(real_part(4 * (strip * kAtoms + j) + 2 * lower)), a, b);
    }
  }

  detail::Accumulators<Accumulator, (kComplex ? 2 : 1) * kSize> sums_{};
  Fragments waiting_{};
  detail::SumFactors<Traits> factors_;
  FirstLoader first_;
  SecondLoader second_;
};

}  // namespace kukri
