/// @file
/// The warp MMA for Hopper's tensor cores.
#pragma once

#include <kukri/arch/wgmma.h>
#include <kukri/core/blueprint.h>
#include <kukri/warp/warp_mma.h>

namespace kukri {

/// A `WarpMma` that gives both operands to `wgmma` in shared memory. Each strip of the accumulators is one instruction
/// wide, and a step returns while its instructions still run.
template <class Traits>
class Wgmma {
  static constexpr FragmentLayout kFragment = Traits::kBlueprint.accumulators;
  static constexpr bool kSwap = kFragment.transposed;
  static constexpr OperandTile kFirst = kSwap ? Traits::kBlueprint.b : Traits::kBlueprint.a;
  static constexpr OperandTile kSecond = kSwap ? Traits::kBlueprint.a : Traits::kBlueprint.b;
  static constexpr WgmmaOperation kOperation{
      .a = kSwap ? Traits::kBlueprint.signature.b.element : Traits::kBlueprint.signature.a.element,
      .b = kSwap ? Traits::kBlueprint.signature.a.element : Traits::kBlueprint.signature.b.element,
      .n = kFragment.strip_columns(),
      .a_k_major = kFirst.k_major,
      .b_k_major = kSecond.k_major};

 public:
  using Accumulators = Array<f32, kFragment.size()>;
  static constexpr int kStagesInFlight = 1;

  KUKRI_DEVICE explicit Wgmma(const TeamMember& member) {
    constexpr FragmentLayout fragment = kFragment;
    constexpr OperandTile first = kFirst;
    constexpr OperandTile second = kSecond;
    const Coord origin = fragment.strip_origin(member.warp & -detail::kWarpgroupWarps, 0);
    first_offset_ = first.stage_offset + first.plain_offset(origin.m, 0);
    second_offset_ = second.stage_offset + second.plain_offset(origin.n, 0);
  }

  KUKRI_DEVICE void step(Accumulators& accumulators, SharedAddress stage, bool first_step) const {
    constexpr FragmentLayout fragment = kFragment;
    constexpr OperandTile first = kFirst;
    constexpr OperandTile second = kSecond;
    const u64 a = wgmma_descriptor(first, stage + first_offset_);
    const u64 b = wgmma_descriptor(second, stage + second_offset_);

    arch::wgmma_fence();
    KUKRI_UNROLL
    for (int k = 0; k < first.depth(); k += 32 / first.layout.element_bytes) {
      KUKRI_UNROLL
      for (int strip = 0; strip < fragment.atoms.m; ++strip) {
        arch::wgmma<kOperation>(&accumulators[strip * fragment.strip_values()],
                                a + first.plain_offset(fragment.strip_origin(0, strip).m, k) / 16,
                                b + second.plain_offset(0, k) / 16, k > 0 || !first_step);
      }
    }
    arch::wgmma_commit();
    arch::wgmma_wait<kStagesInFlight>();
  }

  KUKRI_DEVICE void finish(Accumulators& accumulators) const {
    arch::wgmma_wait<0>();
    arch::pin_registers(accumulators);
  }

 private:
  u32 first_offset_;
  u32 second_offset_;
};

}  // namespace kukri
