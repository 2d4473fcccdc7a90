/// @file
/// How a tile lies in shared memory. TMA boxes, wgmma descriptors and per-thread addresses all derive from this.
#pragma once

#include <kukri/core/shape.h>
#include <kukri/core/utility.h>

namespace kukri {

/// A byte address in the shared memory of the calling block.
using SharedAddress = u32;

/// A tile of `lines` lines, each of `length` elements that are contiguous in global memory.
///
/// The lines are cut into *panels* `panel_bytes` wide, stored one after another. Within a panel, 16-byte units are
/// permuted by the hardware's XOR swizzle, so that the same position in eight successive lines covers all banks.
/// A tile starts at a multiple of `8 * panel_bytes`.
struct TileLayout {
  int element_bytes = 0;
  int lines = 0;
  int length = 0;
  int panel_bytes = 0;
  bool permuted = true;  ///< If so, `panel_bytes` is a power of two up to 128.

  /// Whether the swizzle moves anything.
  KUKRI_HOST_DEVICE constexpr bool swizzled() const { return permuted && panel_bytes > 16; }

  /// The layout with the widest panels that never straddle a multiple of `granule` elements.
  KUKRI_HOST_DEVICE static constexpr TileLayout make(int element_bytes, int lines, int length, int granule) {
    return {element_bytes, lines, length, detail::smaller(128, detail::lowest_bit(granule * element_bytes))};
  }

  /// A tensor map's elements are at most 8 bytes wide. This many of them make one of the tile's.
  KUKRI_HOST_DEVICE constexpr int map_words() const { return detail::ceil_div(element_bytes, 8); }

  /// Of the whole tile.
  KUKRI_HOST_DEVICE constexpr int bytes() const { return lines * length * element_bytes; }

  /// The width of a panel, in elements.
  KUKRI_HOST_DEVICE constexpr int panel_length() const { return panel_bytes / element_bytes; }

  /// How many panels a line is cut into.
  KUKRI_HOST_DEVICE constexpr int panels() const { return length / panel_length(); }

  /// The bytes from one panel to the next.
  KUKRI_HOST_DEVICE constexpr int panel_stride() const { return lines * panel_bytes; }

  /// Where an element would be without the swizzle. TMA and wgmma take these addresses and swizzle by themselves.
  KUKRI_HOST_DEVICE constexpr u32 plain_offset(u32 line, u32 position) const {
    const u32 byte = position * element_bytes;
    if (panels() == 1) return line * panel_bytes + byte;
    return byte / panel_bytes * panel_stride() + line * panel_bytes + byte % panel_bytes;
  }

  /// Where an element is, in bytes from the start of the tile.
  KUKRI_HOST_DEVICE constexpr u32 offset(u32 line, u32 position) const {
    const u32 plain = plain_offset(line, position);
    return swizzled() ? plain ^ (plain >> 3 & (panel_bytes - 16)) : plain;
  }

  /// Moves from one element's address by another's `offset()`. The swizzle is linear, so this finds the element at the
  /// sum of their coordinates, provided that adding them carries nothing within a panel's width or within eight lines.
  /// With a constant `by`, it costs at most one instruction.
  KUKRI_HOST_DEVICE constexpr SharedAddress displace(SharedAddress address, u32 by) const {
    const u32 mask = swizzled() ? panel_bytes - 16 : 0;
    return (address ^ (by & mask)) + (by & ~mask);
  }
};

/// The tile of A or B in one pipeline stage. Its *extent* runs along M or N and its *depth* along K.
struct OperandTile {
  TileLayout layout{};
  bool k_major = true;  ///< Whether lines run along K.
  int sharers = 1;      ///< Blocks of a cluster that need the same tile. Each fetches a share of the lines for all.
  int stage_offset = 0;
  int matrices = 1;
  int run = 0;  ///< Several matrices take turns to fill this much of the extent.
  /// Whether TMA loads the matrix's last lines with a shorter box, and leaves the rest of the tile as it was.
  bool trimmed = false;
  int box = 0;  ///< Unless 0, the lines of a box, of which TMA loads only as many as a tile needs.

  /// Its rows of A or columns of B.
  KUKRI_HOST_DEVICE constexpr int extent() const { return k_major ? layout.lines : layout.length; }

  /// Its elements along K.
  KUKRI_HOST_DEVICE constexpr int depth() const { return k_major ? layout.length : layout.lines; }

  /// What the tile holds of one matrix.
  KUKRI_HOST_DEVICE constexpr int part_lines() const { return layout.lines / (k_major ? matrices : 1); }

  /// The same along a line.
  KUKRI_HOST_DEVICE constexpr int part_length() const { return layout.length / (k_major ? 1 : matrices); }

  /// The lines of one matrix that each block fetches.
  KUKRI_HOST_DEVICE constexpr int lines_per_sharer() const { return part_lines() / sharers; }

  /// The lines that one TMA instruction loads.
  KUKRI_HOST_DEVICE constexpr int box_lines() const {
    if (box > 0) return box;
    return k_major && run > 0 ? detail::smaller(run, lines_per_sharer()) : lines_per_sharer();
  }

  /// The rows of A or columns of B that one TMA instruction loads.
  KUKRI_HOST_DEVICE constexpr int box_extent() const { return k_major ? box_lines() : layout.panel_length(); }

  /// Where in the tile a line, and a position within it, of one matrix's part are.
  KUKRI_HOST_DEVICE constexpr Coord place(int matrix, u32 line, u32 position) const {
    u32& index = k_major ? line : position;
    if (run > 0) index += (index / run * (matrices - 1) + matrix) * run;
    return {static_cast<int>(line), static_cast<int>(position)};
  }

  /// As `offset()`, without the swizzle.
  KUKRI_HOST_DEVICE constexpr u32 plain_offset(u32 index, u32 k) const {
    return k_major ? layout.plain_offset(index, k) : layout.plain_offset(k, index);
  }

  /// Where the element at `k` of row or column `index` is, in bytes from the start of the tile.
  KUKRI_HOST_DEVICE constexpr u32 offset(u32 index, u32 k) const {
    return k_major ? layout.offset(index, k) : layout.offset(k, index);
  }
};

namespace detail {

/// Whether, in a tile that is not trimmed, a box that lies outside the matrix loads the tile's first once more. That
/// takes a register for each box.
KUKRI_HOST_DEVICE constexpr bool avoids_zeros(const OperandTile& tile) {
  return tile.extent() <= 4 * tile.box_extent();
}

}  // namespace detail
}  // namespace kukri
