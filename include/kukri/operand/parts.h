/// @file
/// The device side of an operand.
#pragma once

#include <kukri/iterator/predicated_iterator.h>
#include <kukri/iterator/record_iterator.h>
#include <kukri/iterator/tma_iterator.h>
#include <kukri/operand/operand.h>
#include <kukri/threadblock/operands.h>
#include <kukri/warp/fragment_loader.h>

namespace kukri::detail {

template <class Traits>
struct ExtrasContext {
  const Operands<Traits>& operands;
  const Work& work;
  int columns;  ///< Of the product.
  int thread;   ///< Among the blueprint's `copy_threads`.
};

/// The parts of a plain matrix, which is number `kMatrix` of its operand. Other operands replace some.
template <class Traits, Operand kOperand, int kMatrix>
struct MatrixParts {
  /// Fills its tile.
  using Iterator =
      Select<Traits::kBlueprint.config.copy == Copy::Tma, TmaIterator<Traits, kOperand, kMatrix>,
             Select<Traits::kBlueprint.config.copy == Copy::Async, AsyncIterator<Traits, kOperand, kMatrix>,
                    RegisterIterator<Traits, kOperand, kMatrix>>>;

  /// Takes its tile into registers.
  using Loader = FragmentLoader<Traits, kOperand>;

  /// Each copying thread makes one for a work item. `start()` starts copying the next step's extras.
  struct Extras {
    template <class... Locate>
    KUKRI_DEVICE explicit Extras(const ExtrasContext<Traits>& /*context*/, Locate... /*locate*/) {}
    KUKRI_DEVICE void start(SharedAddress /*stage*/) const {}
  };

  /// Where those of a wrapper around it start.
  static constexpr int kExtrasBytes = 0;

  /// Whether a full stage may name terms that are left out. `skips(stage, word)` then has a bit for each of 32.
  static constexpr bool kSkipsTerms = false;
  KUKRI_DEVICE static u32 skips(SharedAddress /*stage*/, int /*word*/) { return 0; }

  /// What a step's products are multiplied by, for each of a thread's outputs. `load()` precedes the step.
  struct Factors {
    KUKRI_DEVICE explicit Factors(const TeamMember& /*member*/) {}
    KUKRI_DEVICE void load(SharedAddress /*stage*/) const {}
    KUKRI_DEVICE f32 of(int /*value*/, int /*matrix*/) const { return 1; }
  };

  /// Each thread of a team makes one for a work item, and shows it each full stage. It returns whether it wrote there.
  struct Mender {
    KUKRI_DEVICE Mender(const Operands<Traits>& /*operands*/, const Work& /*work*/) {}
    KUKRI_DEVICE static bool mend(SharedAddress /*stage*/, int /*thread*/) { return false; }
  };

  /// Checks what only the device can see. One warp of each block calls it.
  KUKRI_DEVICE static void verify(const Operands<Traits>& /*operands*/, const ProblemShape& /*problem*/) {}

  /// Whether the tile may hold something past the end of a work item's K. TMA runs on into the next problem.
  static constexpr bool kMendsTail = Traits::kBlueprint.specialized() &&
                                     Traits::kBlueprint.signature.divided() == Axis::K &&
                                     !Traits::kBlueprint.signature.steps_overlap() &&
                                     Traits::kBlueprint.signature.needs(kOperand).filler == Filler::Library;

  /// Makes all but the first `depth` of the whole tile count for nothing, or of the `width` that is used of one
  /// that narrows. Every thread of the team calls it.
  KUKRI_DEVICE static void mend_tail(SharedAddress stage, int depth, int width, int thread) {
    constexpr bool kNarrows = Traits::kBlueprint.narrows(kOperand);
    constexpr OperandTile tile = Traits::kBlueprint.tile(kOperand);
    constexpr int kThreads = 32 * Traits::kBlueprint.team_warps;
    KUKRI_UNROLL_BY(1)
    for (int byte = depth * tile.layout.panel_bytes + 16 * thread; byte < tile.layout.panel_stride();
         byte += 16 * kThreads) {
      KUKRI_UNROLL
      for (int panel = 0; panel < tile.layout.panels(); ++panel) {
        if (kNarrows && panel * tile.layout.panel_length() >= width) break;
        arch::store_shared(stage + tile.stage_offset + panel * tile.layout.panel_stride() + byte, Vector<u32, 4>{});
      }
    }
  }
};

/// A wrapper that has device code specialises this.
template <class Kind, class Traits, Operand kOperand, int kMatrix = 0>
struct OperandParts : OperandParts<typename Kind::Inner, Traits, kOperand, kMatrix> {};

template <class T, Layout kLayout, class Traits, Operand kOperand, int kMatrix>
struct OperandParts<MatrixView<T, kLayout>, Traits, kOperand, kMatrix> : MatrixParts<Traits, kOperand, kMatrix> {};

template <OwnOperand Kind, class Traits, Operand kOperand, int kMatrix>
struct OperandParts<Kind, Traits, kOperand, kMatrix> : MatrixParts<Traits, kOperand, kMatrix> {
  using Own = typename Kind::template Iterator<Traits, kOperand>;
  struct Iterator : Own {
    using Own::Own;
    using Params = Kind;
  };
};

template <class Traits, Operand kOperand>
using PartsOf =
    OperandParts<Select<kOperand == Operand::A, typename Traits::KindA, typename Traits::KindB>, Traits, kOperand>;

/// The factors of both operands, for each of a thread's sums.
template <class Traits>
class SumFactors {
 public:
  KUKRI_DEVICE explicit SumFactors(const TeamMember& member) : a_(member), b_(member) {}

  KUKRI_DEVICE void load(SharedAddress stage) {
    a_.load(stage);
    b_.load(stage);
  }

  KUKRI_DEVICE f32 of(int index) const {
    constexpr int kSums = Traits::kBlueprint.b.matrices;
    constexpr int kDistance = Traits::kBlueprint.epilogue.sum_distance;
    const int value = index / (kSums * kDistance) * kDistance + index % kDistance;
    return a_.of(value, 0) * b_.of(value, index / kDistance % kSums);
  }

 private:
  typename PartsOf<Traits, Operand::A>::Factors a_;
  typename PartsOf<Traits, Operand::B>::Factors b_;
};

}  // namespace kukri::detail
