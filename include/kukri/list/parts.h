/// @file
/// The device side of `Listed` operands.
#pragma once

#include <kukri/list/operand.h>
#include <kukri/operand/parts.h>

namespace kukri::detail {

/// Stands for the slot of one problem's matrix.
struct ListedPlace {
  const Slot& slot;
  s64 line_stride = 0;
  s64 matrix_bytes = 0;

  KUKRI_DEVICE ListedPlace(const Slot& slot) : slot(slot) {}
  KUKRI_DEVICE const char* matrix(int batch) const { return matrix_bytes > 0 ? slot.matrix(batch) : nullptr; }
};

/// A `BlockTileIterator` that learns each matrix's alignment as it comes. Aligned pieces go by `cp.async`. The others
/// are asked into L1 meanwhile, and then go through registers.
template <class Traits, Operand kOperand>
class ListedIterator : public PieceWalk<Traits, kOperand, 0, ListedPlace> {
  using Walk = PieceWalk<Traits, kOperand, 0, ListedPlace>;
  static constexpr int kBytes = Traits::kBlueprint.tile(kOperand).layout.element_bytes;
  static constexpr int kAtOnce = 2;

 public:
  using Walk::Walk;
  static constexpr bool suits(Operand operand) { return operand == kOperand; }

  KUKRI_DEVICE void seek(const Work& work) {
    constexpr bool kKMajor = Traits::kBlueprint.tile(kOperand).k_major;
    ListedPlace& place = this->slot_;
    this->columns_ = work.column + work.extent.n;
    const int extent = kOperand == Operand::A ? work.row_end : this->columns_;
    if (work.k_begin < work.k_end) place.line_stride = place.slot.template own<const s64*>()[work.batch] * kBytes;
    const s64 last_line = (kKMajor ? extent : work.k_end) - 1;
    place.matrix_bytes =
        work.k_begin < work.k_end ? last_line * place.line_stride + s64{kKMajor ? work.k_end : extent} * kBytes : 0;
    Walk::seek(work);
    aligned_ = (reinterpret_cast<u64>(this->matrix()) | place.line_stride) % 16 == 0;
  }

  KUKRI_DEVICE void start(SharedAddress stage, int part, int parts) const {
    this->for_each_piece(part, parts, [&](int /*i*/, const char* source, int bytes, u32 offset) {
      arch::copy_async_if(is_plain(bytes), stage + offset, source, bytes > 0);
      if (!is_plain(bytes)) arch::prefetch_near(source);
    });
  }

  KUKRI_DEVICE void finish(SharedAddress stage) {
    if (!aligned_ || this->has_short_pieces()) {
      constexpr int kParts = ceil_div(Walk::kPieces, kAtOnce);
      KUKRI_UNROLL
      for (int part = 0; part < kParts; ++part) copy_others(stage, part, kParts);
    }
    this->advance();
  }

 private:
  KUKRI_DEVICE bool is_plain(int bytes) const { return bytes == 0 || (aligned_ && bytes == 16); }

  KUKRI_DEVICE void copy_others(SharedAddress stage, int part, int parts) const {
    Array<UnalignedLoad<kBytes>, kAtOnce> loads{};
    this->for_each_piece(part, parts, [&](int i, const char* source, int bytes, u32 /*offset*/) {
      if (!is_plain(bytes)) loads[i % kAtOnce].start(source, bytes, this->matrix(), this->matrix_bytes());
    });
    this->for_each_piece(part, parts, [&](int i, const char* source, int bytes, u32 offset) {
      if (!is_plain(bytes)) arch::store_shared(stage + offset, loads[i % kAtOnce].get(source, bytes));
    });
  }

  bool aligned_ = false;
};

template <class View, class Traits, Operand kOperand>
struct OperandParts<Listed<View>, Traits, kOperand, 0> : OperandParts<View, Traits, kOperand, 0> {
  using Iterator = ListedIterator<Traits, kOperand>;
};

}  // namespace kukri::detail
