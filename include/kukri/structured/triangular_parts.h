/// @file
/// The device side of a `Triangular` operand.
#pragma once

#include <kukri/core/convert.h>
#include <kukri/operand/parts.h>
#include <kukri/structured/operands.h>

namespace kukri::detail {

template <class View, class Traits, Operand kOperand>
struct OperandParts<Triangular<View>, Traits, kOperand, 0> : OperandParts<View, Traits, kOperand, 0> {
  /// Tiles are fetched as any matrix's are. The few that reach into the other half are put right in their stage.
  class Mender {
    static constexpr OperandTile kTile = Traits::kBlueprint.tile(kOperand);
    static constexpr bool kSplit = Traits::kBlueprint.arithmetic.split;
    static constexpr int kDepth = kTile.depth();
    using Element = ElementOf<Traits::kBlueprint.type(kOperand).element>;
    static constexpr int kPieceLength = 16 / sizeof(Element);

   public:
    KUKRI_DEVICE Mender(const Operands<Traits>& operands, const Work& work)
        : operands_(operands),
          index_(kOperand == Operand::A ? work.row : work.column),
          k_(work.k_begin),
          k_end_(work.k_end) {}

    KUKRI_DEVICE bool mend(SharedAddress stage, int thread) {
      const OperandTile tile = fitted_tile<Traits, kOperand>(operands_.fit());
      const bool crosses = k_ < k_end_ && smaller(depth(0, kDepth - 1), depth(tile.extent() - 1, 0)) <= 0;
      if (crosses) mend_pieces(stage, tile, thread);
      k_ += kDepth;
      return crosses;
    }

   private:
    KUKRI_DEVICE StoredHalf half() const { return operands_.slot(kOperand).template own<StoredHalf>(); }

    /// `depth_in()` the stored half, for a place in the tile.
    KUKRI_DEVICE int depth(int index, int k) const {
      const u32 place = k_ + k;
      const auto term = static_cast<int>(kSplit ? place / 16 * 8 + place % 8 : place);
      return kOperand == Operand::A ? depth_in(half().uplo, index_ + index, term)
                                    : depth_in(half().uplo, term, index_ + index);
    }

    KUKRI_DEVICE void mend_pieces(SharedAddress stage, const OperandTile& tile, int thread) const {
      constexpr bool kKMajor = kTile.k_major;
      constexpr u32 kPerLine = kTile.layout.length / kPieceLength;
      constexpr int kThreads = 32 * Traits::kBlueprint.team_warps;
      const bool unit = half().diag == Diag::Unit;
      KUKRI_UNROLL_BY(1)
      for (u32 i = thread; i < tile.layout.lines * kPerLine; i += kThreads) {
        const auto line = static_cast<int>(i / kPerLine);
        const auto position = static_cast<int>(i % kPerLine * kPieceLength);
        const auto depth_at = [&](int j) { return kKMajor ? depth(line, position + j) : depth(position + j, line); };
        if (position >= tile.layout.length || smaller(depth_at(0), depth_at(kPieceLength - 1)) > 0) continue;
        const SharedAddress address = stage + tile.stage_offset + tile.layout.offset(line, position);
        auto piece = arch::load_shared<Vector<Element, kPieceLength>>(address);
        const auto one = convert<Element>(kSplit && (position & 8) != 0 ? 0.0F : 1.0F);
        KUKRI_UNROLL
        for (int j = 0; j < kPieceLength; ++j) {
          if (depth_at(j) < 0) piece[j] = convert<Element>(0.0F);
          if (depth_at(j) == 0 && unit) piece[j] = one;
        }
        arch::store_shared(address, piece);
      }
    }

    const Operands<Traits>& operands_;
    int index_;
    u32 k_;
    u32 k_end_;
  };
};

}  // namespace kukri::detail
