/// @file
/// The device side of a `Symmetric` or `Hermitian` operand.
#pragma once

#include <kukri/iterator/tile_cursor.h>
#include <kukri/operand/parts.h>
#include <kukri/structured/complete.h>
#include <kukri/structured/operands.h>

namespace kukri::detail {

/// A `BlockTileIterator` that takes each element from the stored half. It needs no workspace.
template <class Traits, Operand kOperand>
class MirrorIterator : public TileCursor<Traits, kOperand> {
  using Base = TileCursor<Traits, kOperand>;
  using Base::kKMajor, Base::kPieceLength, Base::kLines, Base::kPerLine, Base::kThreads;
  using Element = ElementOf<Traits::kBlueprint.type(kOperand).element>;

 public:
  using Base::Base;

  KUKRI_DEVICE void start(SharedAddress /*stage*/, int /*part*/, int /*parts*/) const {}

  KUKRI_DEVICE void finish(SharedAddress stage) {
    const Coord first =
        kKMajor ? Coord{this->index_, static_cast<int>(this->k_)} : Coord{static_cast<int>(this->k_), this->index_};
    const Coord end = kKMajor ? Coord{this->extent_, this->depth_left_} : Coord{this->depth_left_, this->extent_};
    KUKRI_UNROLL_BY(1)
    for (int i = this->thread_; i < kLines * kPerLine; i += kThreads) {
      const Coord at{i / kPerLine, i % kPerLine * kPieceLength};
      Vector<Element, kPieceLength> piece{};
      KUKRI_UNROLL
      for (int j = 0; j < kPieceLength; ++j) {
        if (at.m < end.m && at.n + j < end.n) piece[j] = element(first.m + at.m, first.n + at.n + j);
      }
      arch::store_shared(stage + this->offset(at), piece);
    }
    this->advance();
  }

 private:
  KUKRI_DEVICE Element element(int line, int position) const {
    constexpr bool kRowMajor = kKMajor == (kOperand == Operand::A);
    const auto half = this->slot_.template own<StoredHalf>();
    const int depth = kRowMajor ? depth_in(half.uplo, line, position) : depth_in(half.uplo, position, line);
    const Coord at = depth >= 0 ? Coord{line, position} : Coord{position, line};
    const auto stored =
        arch::load_global<Element>(this->matrix_ + at.m * this->slot_.line_stride + at.n * s64{sizeof(Element)});
    return half.hermitian ? as_hermitian(stored, depth) : stored;
  }
};

/// A tile from the other half would have its lines run the other way, which no copy of whole lines can undo.
template <class View, class Traits, Operand kOperand>
struct OperandParts<Symmetric<View>, Traits, kOperand, 0> : OperandParts<View, Traits, kOperand, 0> {
  using Iterator = Select<Traits::kBlueprint.config.copy == Copy::Registers, MirrorIterator<Traits, kOperand>,
                          typename OperandParts<View, Traits, kOperand, 0>::Iterator>;
  using Pass = CompleteKernel<ElementOf<View::kType.element>>;
};

}  // namespace kukri::detail
