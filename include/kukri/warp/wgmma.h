/// @file
/// The warp MMA for Hopper's tensor cores.
#pragma once

#include <kukri/arch/wgmma_burst.h>
#include <kukri/operand/parts.h>
#include <kukri/warp/accumulators.h>
#include <kukri/warp/warp_mma.h>

namespace kukri {

struct Identity;

/// A `WarpMma` in which each strip of the accumulators is one `wgmma` wide, or two if its sums are promoted and
/// a second set for all of them would not fit.
///
/// With both operands in shared memory and nothing to promote, a step returns while its instructions still run.
/// Within a step, an encoded operand is loaded while the part before is multiplied. Otherwise it waits for each strip.
/// The SM's other warpgroups keep the tensor cores busy meanwhile.
///
/// In an elastic kernel the instructions are as wide as each tile needs, and use the first accumulators of each strip.
template <class Traits>
class Wgmma {
  using Factors = detail::Factors<Traits>;
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.accumulators;
  static constexpr detail::Arithmetic kArithmetic = Traits::kBlueprint.arithmetic;
  static constexpr int kSections = Traits::kBlueprint.sections;
  static constexpr MmaOperation kOperation{.a = Factors::kFirstType.element,
                                           .b = Factors::kSecondType.element,
                                           .accumulator = kArithmetic.accumulator,
                                           .saturating = kArithmetic.saturating,
                                           .n = kFragment.strip_columns() / kSections,
                                           .a_k_major = Factors::kFirstTile.k_major,
                                           .b_k_major = Factors::kSecondTile.k_major,
                                           .sparse = Traits::kBlueprint.sparse()};
  using Accumulator = ElementOf<kArithmetic.accumulator>;

  static constexpr int kStrips = kFragment.atoms.m;
  static constexpr int kStripValues = kFragment.strip_values();
  using Part = detail::Accumulators<Accumulator, kStripValues / kSections>;  ///< Sums that wait to be promoted.
  static constexpr int kStripRows = kFragment.strip_origin(0, 1).m;
  static constexpr int kDepth = Traits::kBlueprint.config.tile.k;
  static constexpr int kK = kOperation.k();
  static constexpr int kSectionColumns = kOperation.n;
  /// The depth that is issued between two waits, and so between promotions.
  static constexpr int kBurst = 128 / size_of(kOperation.a);
  static constexpr bool kSeeded = Traits::kBlueprint.signature.find(PortKind::Seed) >= 0;
  static constexpr int kWidthStep = Traits::kBlueprint.config.width_step;
  static constexpr bool kDecodes = Traits::kBlueprint.decodes;
  static constexpr bool kFromRegisters = Traits::kBlueprint.feeds_registers;

  /// Unless it is cleared, an accumulator that a narrow tile might leave out counts as live from tile to tile. Only a
  /// plain store that has registers to spare for all its outputs can do without them.
  static constexpr bool kStaysLive =
      Traits::kBlueprint.config.partition == Partition::Whole && Traits::kBlueprint.signature.is_lean() &&
      detail::kSame<typename Traits::Fused::Functor, Identity> && Traits::kBlueprint.epilogue.held > 0 &&
      Traits::kBlueprint.epilogue.held + 1 == Traits::kBlueprint.epilogue.chunks;

 public:
  /// @cond
  using KernelTraits = Traits;
  static constexpr bool suits() { return Traits::kBlueprint.config.instruction == Instruction::Wgmma; }
  /// @endcond

  static constexpr int kStagesInFlight = Traits::kBlueprint.multiplies_ahead ? 1 : 0;

  KUKRI_DEVICE explicit Wgmma(const TeamMember& member)
      : factors_(member), loader_(origin(member.warp).m, member.lane) {
    constexpr OperandTile first = Factors::kFirstTile;
    constexpr OperandTile second = Factors::kSecondTile;
    const Coord corner = origin(member.warp & -detail::kWarpgroupWarps);
    first_origin_ = origin_in(first, corner.m);
    second_origin_ = origin_in(second, corner.n);
    // Otherwise the first instruction overwrites all that count, which costs nothing.
    if constexpr (kStagesInFlight == 0 || (kWidthStep > 0 && !kStaysLive)) sums_ = {};
    if constexpr (kWidthStep > 0 && kStaysLive) arch::forget_registers(sums_.registers);
  }

  /// @private
  KUKRI_DEVICE void narrow(int width, const detail::Fit& fit) {
    width_index_ = (detail::larger(1, width) - 1U) / kWidthStep;
    second_lines_ = detail::fitted_tile<Traits, Factors::kSecond>(fit).layout.lines;
    arch::keep_in_register(width_index_);
    arch::keep_in_register(first_origin_);
    arch::keep_in_register(second_origin_);
    if constexpr (kArithmetic.promoted) part_ = {};
  }

  KUKRI_DEVICE void seed(const Sums<Traits>& sums) {
    sums_.pack(sums);
    arch::pin_registers(sums_.registers);
  }

  template <class Meanwhile>
  KUKRI_DEVICE void step(SharedAddress stage, bool first, Meanwhile meanwhile) {
    if constexpr (kDecodes && !kArithmetic.promoted) {
      // Two sets of registers take turns, so a step has at least two bursts. Picking the width twice takes longer than
      // loading what needs no decoding.
      constexpr int kEach = kStrips * kDepth > kBurst || (kOperation.sparse && kWidthStep > 0) ? kBurst : kBurst / 2;
      KUKRI_UNROLL
      for (int i = 0; i < kDepth / kEach * kStrips; ++i) {
        burst<Terms::Usual, kEach>(sums_.at(i % kStrips * kStripValues), stage, i % kStrips, i / kStrips * kEach, true);
        arch::wgmma_wait<1>();
      }
      // If a burst stays in flight from step to step, ptxas 13.0 may read the sums before the last wait.
      meanwhile(0, 1);
      arch::wgmma_wait<0>();
    } else if constexpr (kStagesInFlight > 0 && kWidthStep > 0) {
      constexpr int kBursts = detail::ceil_div(kDepth, kBurst) * kStrips;
      KUKRI_UNROLL
      for (int i = 0; i < kBursts; ++i) {
        burst<Terms::Usual>(sums_.at(i % kStrips * kStripValues), stage, i % kStrips, i / kStrips * kBurst,
                            i >= kStrips || !first || kSeeded);
      }
      meanwhile(0, 1);
      arch::wgmma_wait<kBursts>();
    } else if constexpr (kStagesInFlight > 0) {
      arch::wgmma_fence();
      KUKRI_UNROLL
      for (int k = 0; k < kDepth; k += kK) {
        KUKRI_UNROLL
        for (int strip = 0; strip < kStrips; ++strip) {
          arch::wgmma<kOperation>(sums_.at(strip * kStripValues), first_at(stage, strip, k), second_at(stage, k),
                                  k > 0 || !first || kSeeded);
        }
      }
      arch::wgmma_commit();
      meanwhile(0, 1);
      arch::wgmma_wait<1>();
    } else {
      step_by_strips(stage, first, meanwhile);
    }
  }

  KUKRI_DEVICE Sums<Traits> finish() { return collect<0>(); }

  /// Starts multiplying tiles that have addresses of their own. `first` may instead give the fragment at (strip, k).
  /// @private
  template <class First>
  KUKRI_DEVICE void add(const First& first, SharedAddress second, bool accumulate) {
    const auto at = [&](int i) {
      if constexpr (requires { first(0, 0); }) {
        return first(i % kStrips, i / kStrips * kK);
      } else {
        return first_at(first, i % kStrips, i / kStrips * kK);
      }
    };
    constexpr int kCount = kStrips * kDepth / kK;
    Array<decltype(at(0)), kCount> firsts;
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) {
      firsts[i] = at(i);
      if constexpr (sizeof(firsts[i]) > 8) arch::pin_registers(firsts[i]);
    }
    arch::wgmma_fence();
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) {
      arch::wgmma<kOperation>(sums_.at(i % kStrips * kStripValues), firsts[i], second_at(second, i / kStrips * kK),
                              accumulate || i >= kStrips);
    }
    arch::wgmma_commit();
  }

  /// The sums, while `kLater` groups of instructions that came after theirs may still run.
  /// @private
  template <int kLater>
  KUKRI_DEVICE Sums<Traits> collect() {
    arch::wgmma_wait<kLater>();
    arch::pin_registers(sums_.registers);
    return sums_.unpack();
  }

 private:
  /// Which products of split operands a burst adds. A very short f32 sum has so little rounding error that truncation,
  /// and the product of the low parts, would show beside it. So the first burst is done in two, and in full.
  enum class Terms { Usual, Small, Large };

  KUKRI_DEVICE static Coord origin(int warp) {
    constexpr FragmentLayout fragment = kFragment;
    return fragment.strip_origin(warp, 0);
  }

  /// What the address of a stage, in units of 16 bytes, lacks to be the low half of the descriptor for a tile's `line`.
  KUKRI_DEVICE static u32 origin_in(const OperandTile& tile, int line) {
    const SharedAddress base = arch::shared_base();
    return static_cast<u32>(wgmma_descriptor(tile, base + tile.stage_offset + tile.plain_offset(line, 0))) - base / 16;
  }

  /// The high half never changes, so no sum needs a carry.
  KUKRI_DEVICE static u64 descriptor(const OperandTile& tile, u32 low) {
    return wgmma_descriptor(tile, 0) >> 32 << 32 | low;
  }

  KUKRI_DEVICE auto first_at(SharedAddress stage, int strip, int k) const {
    constexpr OperandTile tile = Factors::kFirstTile;
    if constexpr (kFromRegisters) {
      return loader_.load(stage, strip * kStripRows, k);
    } else {
      return descriptor(tile, stage / 16 + first_origin_ + tile.plain_offset(strip * kStripRows, k) / 16);
    }
  }

  KUKRI_DEVICE u64 second_at(SharedAddress stage, int k, int section = 0) const {
    constexpr OperandTile tile = Factors::kSecondTile;
    OperandTile fitted = tile;
    if constexpr (kWidthStep > 0) fitted.layout.lines = second_lines_;
    const u32 offset = fitted.plain_offset(section * kSectionColumns, k) / 16;
    // Decoding is bound by issuing, and this form takes fewer instructions between its bursts.
    if constexpr (kDecodes && kWidthStep == 0) return descriptor(tile, stage / 16 + second_origin_) + offset;
    return descriptor(tile, stage / 16 + second_origin_ + offset);
  }

  /// Between one strip's wait and the next one's issue, the warpgroup has nothing in the tensor cores. So all else that
  /// it must do comes while a burst runs.
  template <class Meanwhile>
  KUKRI_DEVICE void step_by_strips(SharedAddress stage, bool first, Meanwhile meanwhile) {
    KUKRI_UNROLL
    for (int k = 0; k < kDepth; k += kBurst) {
      KUKRI_UNROLL
      for (int section = 0; section < kStrips * kSections; ++section) {
        const auto issued = [&] {
          if (k == 0 && section == 0) factors_.load(stage);
          if (k + kBurst >= kDepth && section == kStrips * kSections - 1) meanwhile(0, 1);
        };
        if (kArithmetic.split && k == 0 && first) {
          multiply_section<Terms::Small>(stage, section, k, [] {});
          multiply_section<Terms::Large>(stage, section, k, issued);
        } else {
          multiply_section<Terms::Usual>(stage, section, k, issued);
        }
      }
    }
  }

  /// The sections of all strips are numbered together.
  template <Terms kTerms, class Issued>
  KUKRI_DEVICE void multiply_section(SharedAddress stage, int section, int k, Issued issued) {
    const int strip = section / kSections;
    if constexpr (kArithmetic.promoted) {
      Part fresh;
      Part& part = kWidthStep > 0 ? part_ : fresh;
      burst<kTerms>(part.at(0), stage, strip, k, false, section % kSections);
      issued();
      arch::wgmma_wait<0>();
      arch::pin_registers(part.registers);
      sums_.promote(section * kStripValues / kSections, part, factors_);
    } else {
      burst<kTerms>(sums_.at(strip * kStripValues), stage, strip, k, true);
      issued();
      arch::wgmma_wait<0>();
    }
  }

  /// Issues up to four instructions' depth of one strip.
  template <Terms kTerms, int kMost = kBurst>
  KUKRI_DEVICE void burst(u32* d, SharedAddress stage, int strip, int k, bool accumulate, int section = 0) const {
    // With `count` as their bound, the compiler would unroll these loops before it is known, and only in part.
    constexpr int kCount = detail::smaller(kMost, kDepth) / kK;
    const int count = (kDepth - k) / kK;
    Array<decltype(first_at(0, 0, 0)), kCount> first{};
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (i >= count) continue;
      first[i] = first_at(stage, strip, k + i * kK);
      if constexpr (kDecodes) arch::pin_registers(first[i]);
    }
    if constexpr (kWidthStep > 0) {
      Array<u64, kCount> second;
      KUKRI_UNROLL
      for (int i = 0; i < kCount; ++i) second[i] = second_at(stage, k + i * kK);
      arch::wgmma_burst<kOperation, kWidthStep>(width_index_, d, first, second, accumulate);
    } else {
      issue<kTerms>(d, first, stage, k, accumulate, section);
    }
  }

  template <Terms kTerms, class First, int kCount>
  KUKRI_DEVICE void issue(u32* d, const Array<First, kCount>& first, SharedAddress stage, int k, bool accumulate,
                          int section) const {
    const int count = (kDepth - k) / kK;
    const auto multiply = [&](int i, int j) {
      if (i >= count) return;
      arch::wgmma<kOperation>(d, first[i], second_at(stage, k + j * kK, section), accumulate);
      accumulate = true;
    };
    arch::wgmma_fence();
    if constexpr (kArithmetic.split && kTerms != Terms::Large) {
      // Small terms go first, since each instruction truncates the sum at its own size.
      KUKRI_UNROLL
      for (int i = 1; kTerms == Terms::Small && i < kCount; i += 2) multiply(i, i);
      KUKRI_UNROLL
      for (int i = 0; i < kCount; ++i) multiply(i, i ^ 1);
    }
    KUKRI_UNROLL
    for (int i = 0; kTerms != Terms::Small && i < kCount; i += kArithmetic.split ? 2 : 1) multiply(i, i);
    arch::wgmma_commit();
  }

  detail::Accumulators<Accumulator, kFragment.size()> sums_;
  detail::SumFactors<Traits> factors_;
  typename detail::PartsOf<Traits, Factors::kFirst>::Loader loader_;
  u32 first_origin_;
  u32 second_origin_;

  // For an elastic kernel.
  u32 width_index_ = 0;
  int second_lines_ = 0;
  Part part_;
};

}  // namespace kukri
