/// @file
/// Brings the operands of tensor-core instructions from a shared tile into registers.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/core/blueprint.h>

namespace kukri::detail {

/// Loads *fragments*: 16 rows of the first operand or 16 columns of the second, one instruction deep. Those of the
/// first are in the order of `arch::mma()`'s A, and those of the second are two of its B. All lanes call each member.
template <class Traits, Operand kOperand>
class FragmentLoader {
  static constexpr OperandTile kTile = Traits::kBlueprint.tile(kOperand);
  static constexpr int kBytes = kTile.layout.element_bytes;
  static constexpr int kPerWord = larger(1, 4 / kBytes);
  static constexpr bool kIsFirst = kOperand == first_operand(Traits::kBlueprint.config.swap);

  /// `ldmatrix` moves words, and can transpose only 16-bit elements. Anything else is gathered element by element.
  static constexpr bool kByMatrices = kTile.k_major ? kBytes <= 4 : kBytes == 2;

  /// In the instruction's own order of K, neighbouring rows of 8-byte or 16-byte elements meet in the same banks. Any
  /// order will do that both operands have, so each 128 bytes of K are dealt out in one that suits either layout.
  static constexpr int kRun = 128 / kBytes;
  static constexpr bool kShuffles = kBytes >= 8 && Traits::kBlueprint.config.tile.k % kRun == 0;

 public:
  using Element = ElementOf<Traits::kBlueprint.type(kOperand).element>;
  using Word = Select<kBytes <= 4, u32, Element>;
  using Fragment = Array<Word, 4>;

  /// `origin` is the warp's first row or column.
  KUKRI_DEVICE FragmentLoader(int origin, int lane) {
    constexpr OperandTile tile = kTile;
    const Coord matrix = corner(lane / 8);
    const Coord line = tile.k_major ? Coord{matrix.m + lane % 8, matrix.n} : Coord{matrix.m, matrix.n + lane % 8};
    const Coord own = kByMatrices ? line : Coord{lane / 4, first_k(lane % 4)};
    offset_ = tile.stage_offset + tile.offset(origin + own.m, own.n);
  }

  /// `index` and `k` are constants, and `index` counts from the warp's origin.
  KUKRI_DEVICE Fragment load(SharedAddress stage, int index, int k) const {
    constexpr OperandTile tile = kTile;
    const auto address = [&](int down, int along) {
      const int within = kShuffles ? (k + along) % kRun : 0;
      return tile.layout.displace((stage + offset_) ^ tile.offset(0, within / 4 * (16 / kBytes)),
                                  tile.offset(index + down, k + along - within));
    };
    if constexpr (kByMatrices) {
      return arch::load_matrices<!tile.k_major>(address(0, 0));
    } else {
      Fragment fragment{};
      KUKRI_UNROLL
      for (int j = 0; j < 4; ++j) {
        const Coord at = corner(j);
        if constexpr (kPerWord == 1) {
          fragment[j] = arch::load_shared<Word>(address(at.m, at.n));
        } else {
          KUKRI_UNROLL
          for (int x = 0; x < kPerWord; ++x)
            fragment[j] |= u32{arch::load_shared<u8>(address(at.m, at.n + x))} << 8 * x;
        }
      }
      return fragment;
    }
  }

 private:
  /// Of each of the four lanes that share a row.
  KUKRI_DEVICE static int first_k(int lane) {
    if constexpr (!kShuffles) return lane * kPerWord;
    return 2 * lane + (kBytes == 8 ? lane / 2 * 8 + lane % 2 : 0);
  }

  /// The index and the k at which register `j` of lane 0 starts.
  KUKRI_DEVICE static constexpr Coord corner(int j) {
    return {8 * (kIsFirst ? j % 2 : j / 2), 4 * kPerWord * (kIsFirst ? j / 2 : j % 2)};
  }

  u32 offset_;
};

}  // namespace kukri::detail
