/// @file
/// Reads 16 bytes at any address, element by element.
#pragma once

#include <kukri/arch/memory.h>

namespace kukri::detail {

/// The most that one instruction moves.
using Piece = Vector<u32, 4>;

/// It takes no branch and few instructions, but a register for each element. Nothing waits for the loads before
/// `get()`.
template <int kElementBytes>
class ElementLoad {
  using Part = Select<kElementBytes == 1, u8, Select<kElementBytes == 2, u16, u32>>;
  static constexpr int kParts = 16 / sizeof(Part);

 public:
  /// Starts reading `bytes` bytes, up to 16. The other arguments are `UnalignedLoad`'s.
  KUKRI_DEVICE void start(const char* source, int bytes, const char* /*matrix*/ = nullptr, s64 /*size*/ = 0) {
    KUKRI_UNROLL
    for (int i = 0; i < kParts; ++i)
      parts_[i] = i * int{sizeof(Part)} < bytes ? u32{arch::load_global<Part>(source + i * sizeof(Part))} : 0;
  }

  /// The bytes that `start()` was given, and then zeros.
  KUKRI_DEVICE Piece get(const char* /*source*/ = nullptr, int /*bytes*/ = 0) const {
    Piece piece{};
    KUKRI_UNROLL
    for (int i = 0; i < kParts; ++i) piece[4 * i / kParts] += parts_[i] << i * 8 * sizeof(Part) % 32;
    return piece;
  }

 private:
  Array<u32, kParts> parts_{};
};

}  // namespace kukri::detail
