/// @file
/// The compressed form of a 2:4 matrix. docs/sparsity.md describes it in full.
#pragma once

#include <kukri/core/matrix_view.h>
#include <kukri/core/needs.h>

namespace kukri::detail {

KUKRI_HOST_DEVICE constexpr bool can_be_sparse(DataType type) { return size_of(type) <= 2 && type != DataType::S16; }

/// Its fields are stored in this order, little-endian, and followed by zeros.
struct SparseHeader {
  static constexpr u64 kMagic = 0x343A3249524B554B;  // "KUKRI2:4"
  static constexpr u32 kVersion = 1;
  static constexpr int kUsedWords = 5;  ///< Of 64 bits.

  u64 magic = kMagic;
  u32 version = kVersion;
  u32 type = 0;  ///< One more than the `DataType`.
  s64 lines = 0;
  s64 depth = 0;
  s64 batch_count = 0;
  u64 spare[11]{};

  KUKRI_HOST_DEVICE static constexpr SparseHeader of(DataType element, s64 lines, s64 depth, s64 batch_count) {
    return {.type = static_cast<u32>(element) + 1, .lines = lines, .depth = depth, .batch_count = batch_count};
  }

  KUKRI_HOST_DEVICE static constexpr SparseHeader of(const AnyView& sparse) {
    return of(sparse.type.element, sparse.lines(), sparse.line_length(), sparse.batch_count);
  }
};

/// A *record* stands for 128 bytes of each of 16 lines. It has the values that are kept, as the first operands of two
/// sparse instructions, and then their places. A *group* is four neighbours in a line, of which two are kept.
struct SparseRecord {
  static constexpr int kLines = 16;
  static constexpr int kValueBytes = 1024;

  /// Places are stored with these bits flipped. Zeros, as copies leave them outside a matrix, are then places 0 and 1.
  static constexpr u32 kFlipped = 0x44444444;

  int element_bytes;

  KUKRI_HOST_DEVICE constexpr int depth() const { return 128 / element_bytes; }
  KUKRI_HOST_DEVICE constexpr int groups() const { return depth() / 4; }  ///< Of a line.
  KUKRI_HOST_DEVICE constexpr int bytes() const { return kValueBytes + kLines * groups() / 2; }

  constexpr Encoding encoding() const {
    return {.extent = kLines, .depth = depth(), .bytes = bytes(), .header_bytes = sizeof(SparseHeader), .sparse = true};
  }

  /// The line and the group of pair number `pair` of the values.
  KUKRI_HOST_DEVICE constexpr Coord pair_place(int pair) const {
    const int per_word = 2 / element_bytes;
    const int word = pair / per_word;
    const int lane = word / 4 % 32;
    return {word % 2 * 8 + lane / 4, (word / 128 * 8 + word / 2 % 2 * 4 + lane % 4) * per_word + pair % per_word};
  }

  /// The number of the four bits after the values that hold the places of a group's pair, the lower place first.
  KUKRI_HOST_DEVICE constexpr int nibble(Coord group) const {
    if (element_bytes == 2) return (group.m % 8 * 4 + group.n / 4) * 8 + group.m / 8 * 4 + group.n % 4;
    return (group.n / 16 * 32 + group.m % 8 * 4 + group.n / 8 % 2 * 2 + group.m / 8) * 8 + group.n % 8;
  }

  /// The inverse.
  KUKRI_HOST_DEVICE constexpr Coord nibble_place(int nibble) const {
    const int word = nibble / 8;
    if (element_bytes == 2) return {nibble / 4 % 2 * 8 + word / 4, word % 4 * 4 + nibble % 4};
    return {word % 2 * 8 + word / 4 % 8, word / 32 * 16 + word / 2 % 2 * 8 + nibble % 8};
  }

  /// Where a lane finds its values for one of the two instructions.
  KUKRI_HOST_DEVICE static constexpr u32 values_of(int lane, int instruction) { return 512 * instruction + 16 * lane; }

  /// The same for its places. With 16 bits, the instruction reads those of the first two of every four lanes.
  KUKRI_HOST_DEVICE constexpr u32 places_of(int lane, int instruction) const {
    return kValueBytes + 4 * (element_bytes == 2 ? (lane & ~2) + 2 * instruction : 32 * instruction + lane);
  }
};

}  // namespace kukri::detail
