/// @file
/// The device side of a `Sparse` operand. Its records go through the stages and to the instruction as they are stored.
#pragma once

#include <kukri/operand/parts.h>
#include <kukri/operand/verify_header.h>
#include <kukri/sparse/operand.h>

namespace kukri::detail {

KUKRI_DEVICE void verify_header(const char* buffer, const SparseHeader& header) {
  if (!starts_with(buffer, header)) arch::trap("the header of the sparse matrix is not what the call says");
}

/// A `FragmentLoader` whose fragments end with the places of their values.
template <class Traits, Operand kOperand>
class SparseLoader {
  static constexpr OperandTile kTile = Traits::kBlueprint.tile(kOperand);
  static constexpr int kBytes = size_of(Traits::kBlueprint.type(kOperand).element);

 public:
  using Word = u32;
  using Fragment = Array<Word, 5>;

  KUKRI_DEVICE SparseLoader(int origin, int lane) {
    constexpr OperandTile tile = kTile;
    const u32 line = tile.stage_offset + tile.plain_offset(origin / SparseRecord::kLines, 0);
    values_ = line + SparseRecord::values_of(lane, 0);
    places_ = line + SparseRecord{kBytes}.places_of(lane, 0);
  }

  KUKRI_DEVICE Fragment load(SharedAddress stage, int index, int k) const {
    constexpr OperandTile tile = kTile;
    constexpr SparseRecord record{kBytes};
    const SharedAddress start = stage + tile.plain_offset(index / SparseRecord::kLines,
                                                          k / record.depth() * record.bytes() / Encoding::kWordBytes);
    const int instruction = 2 * k / record.depth() % 2;
    const auto values = arch::load_shared<Vector<u32, 4>>(start + values_ + SparseRecord::values_of(0, instruction));
    const u32 further = record.places_of(0, instruction) - record.places_of(0, 0);
    const u32 places = arch::load_shared<u32>(start + places_ + further) ^ SparseRecord::kFlipped;
    return {{values[0], values[1], values[2], values[3], places}};
  }

 private:
  u32 values_;
  u32 places_;
};

template <class T, Layout kLayout, class Traits, Operand kOperand, int kMatrix>
struct OperandParts<Sparse<T, kLayout>, Traits, kOperand, kMatrix> : MatrixParts<Traits, kOperand, kMatrix> {
  using Iterator = RecordIterator<Traits, kOperand, typename MatrixParts<Traits, kOperand, kMatrix>::Iterator>;
  using Loader = SparseLoader<Traits, kOperand>;

  /// Stops the kernel if the header is not what it was told.
  KUKRI_DEVICE static void verify(const Operands<Traits>& operands, const ProblemShape& problem) {
    if (problem.k == 0) return;
    arch::wait_for_earlier_kernels();
    const Slot& slot = operands.slot(kOperand, kMatrix);
    const int lines = kOperand == Operand::A ? problem.m : problem.n;
    verify_header(slot.data - sizeof(SparseHeader),
                  SparseHeader::of(kDataTypeOf<T>, lines, problem.k, slot.own<s64>()));
  }
};

}  // namespace kukri::detail
