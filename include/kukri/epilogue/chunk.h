/// @file
/// The unit in which an epilogue moves data, and its way between global memory and a warp's staging buffer.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/core/blueprint.h>
#include <kukri/core/slot.h>

namespace kukri {

/// A dense block of the output whose accumulators one warp holds.
struct TileChunk {
  Coord origin;      ///< In the matrix.
  GridShape extent;  ///< What lies inside both the tile and the matrix. Zero or less if nothing does.
  int batch;
  SharedAddress buffers;  ///< The warp's set of staging buffers for this chunk.
  int lane;
  int strip;       ///< A constant once loops are unrolled.
  int first_atom;  ///< Within the strip. Also a constant.
};

/// What one warp holds of a tile.
template <class Traits>
struct WarpShare {
  const Work& work;
  int columns;  ///< Of the matrix.
  const TeamMember& member;
  SharedAddress shared;

  /// Past the last element, in the accumulators' orientation.
  KUKRI_DEVICE Coord end() const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    constexpr bool kElastic = Traits::kBlueprint.elastic();
    return fragment.orient(kElastic ? Coord{work.row + work.extent.m, work.column + work.extent.n}
                                    : Coord{work.row_end, columns});
  }

  /// Whether a chunk starts beyond the width of an elastic kernel's tile.
  KUKRI_DEVICE bool is_beyond(int index) const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    constexpr bool kElastic = Traits::kBlueprint.elastic();
    const int column = chunk(index).first_atom * fragment.atom_columns();
    return kElastic && column > 0 && column >= detail::needed_width<Traits>(work.extent);
  }

  /// The first element of a strip in the matrix, in the accumulators' orientation.
  KUKRI_DEVICE Coord origin(int strip) const {
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    const Coord tile = fragment.orient({work.row, work.column});
    const Coord within = fragment.strip_origin(member.warp, strip);
    return {tile.m + within.m, tile.n + within.n};
  }

  /// One of the warp's chunks.
  KUKRI_DEVICE TileChunk chunk(int index) const {
    using detail::ceil_div, detail::smaller;
    constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
    constexpr int kAtoms = Traits::kBlueprint.epilogue.chunk_atoms;
    constexpr int kPerStrip = ceil_div(fragment.atoms.n, kAtoms);
    constexpr int kOffset = Traits::kBlueprint.epilogue_offset;
    constexpr int kSets = Traits::kBlueprint.epilogue.sets;
    constexpr int kSetBytes = Traits::kBlueprint.epilogue.set_bytes;
    const int atom = index % kPerStrip * kAtoms;
    const Coord strip = origin(index / kPerStrip);
    const Coord at = fragment.orient({strip.m, strip.n + atom * fragment.atom_columns()});
    const Coord size =
        fragment.orient({fragment.atom_rows(), smaller(kAtoms, fragment.atoms.n - atom) * fragment.atom_columns()});
    const int warp = member.team * fragment.warps.m * fragment.warps.n + member.warp;
    const Coord limit = fragment.orient(end());
    return {.origin = at,
            .extent = {smaller(size.m, limit.m - at.m), smaller(size.n, limit.n - at.n)},
            .batch = work.batch,
            .buffers = shared + kOffset + (warp * kSets + index % kSets) * kSetBytes,
            .lane = member.lane,
            .strip = index / kPerStrip,
            .first_atom = atom};
  }
};

/// The number of values that each lane holds of a chunk.
template <class Traits>
inline constexpr int kChunkValues =
    Traits::kBlueprint.epilogue.chunk_atoms * Traits::kBlueprint.epilogue.fragment.atom_values();

/// Calls `visit(i, at)` for each of the lane's values of a chunk that lies inside the output.
template <class Traits, class Visit>
KUKRI_DEVICE void for_each_inside(const TileChunk& chunk, Visit visit) {
  constexpr FragmentLayout fragment = Traits::kBlueprint.epilogue.fragment;
  KUKRI_UNROLL
  for (int i = 0; i < kChunkValues<Traits>; ++i) {
    const Coord at = fragment.orient(fragment.within_strip(chunk.lane, i));
    if (at.m < chunk.extent.m && at.n < chunk.extent.n)
      visit(i, ElementIndex{chunk.origin.m + at.m, chunk.origin.n + at.n, chunk.batch});
  }
}

namespace detail {

/// One port's share of a chunk: lines of a matrix in global memory and their image in a staging buffer.
template <class Traits, int kPort>
class Window {
 public:
  using Element = ElementOf<Traits::kBlueprint.signature.ports[kPort].matrix.element>;
  static constexpr TileLayout kLayout = Traits::kBlueprint.epilogue.buffers[kPort].layout;
  static constexpr bool kAlongStrip = Traits::kBlueprint.epilogue.buffers[kPort].along_strip;

  /// How many successive values of a lane are neighbours in the buffer, and move as one.
  static constexpr int kRun =
      kAlongStrip ? smaller<int>(Traits::kBlueprint.epilogue.fragment.values.n, 16 / sizeof(Element)) : 1;

  /// Whether eight of a lane's values can move as one instruction's four 8 x 8 matrices, which are two atoms.
  static constexpr bool kInMatrices = Traits::kBlueprint.config.instruction != Instruction::Fma &&
                                      sizeof(Element) == 2 && kChunkValues<Traits> % 8 == 0;

  KUKRI_DEVICE Window(const Slot& slot, const TileChunk& chunk)
      : slot_(slot),
        chunk_(chunk),
        line_(kRowMajor ? chunk.origin.m : chunk.origin.n),
        position_(kRowMajor ? chunk.origin.n : chunk.origin.m),
        lines_(kRowMajor ? chunk.extent.m : chunk.extent.n),
        length_(kRowMajor ? chunk.extent.n : chunk.extent.m) {
    if constexpr (Traits::kBlueprint.signature.a_needs.unknown_extents) {
      if (slot.data != nullptr) own_stride_ = slot.own<const s64*>()[chunk.batch] * s64{sizeof(Element)};
    }
  }

  KUKRI_DEVICE int line() const { return line_; }
  KUKRI_DEVICE int position() const { return position_; }
  KUKRI_DEVICE SharedAddress buffer() const { return chunk_.buffers + kOffset; }

  /// Whether the buffer is in use to its last element, and starts on a multiple of 16 bytes in its line.
  KUKRI_DEVICE bool whole() const {
    constexpr TileLayout layout = kLayout;
    const bool aligned = Traits::kBlueprint.signature.divided() != Axis::M || position_ % kVectorLength == 0;
    return kVectorizable && aligned && lines_ >= layout.lines && length_ >= layout.length;
  }

  /// The shared address of the element at a position of the chunk, in the accumulators' orientation.
  KUKRI_DEVICE SharedAddress address(Coord at) const {
    constexpr TileLayout layout = kLayout;
    return buffer() + (kAlongStrip ? layout.offset(at.m, at.n) : layout.offset(at.n, at.m));
  }

  /// The line that the lane addresses of the matrices that hold the values from `first` on.
  KUKRI_DEVICE SharedAddress matrix_line(int first) const {
    const Coord matrix{chunk_.lane & 8, (chunk_.lane & 16) / 2 + 2 * first};
    const int line = chunk_.lane & 7;
    return address(kAlongStrip ? Coord{matrix.m + line, matrix.n} : Coord{matrix.m, matrix.n + line});
  }

  /// Spreads the window over the lanes of the warp, coalesced. Calls `vector(global, shared)` for each piece of 16
  /// bytes if alignment allows, and else `element(global, shared)` for each element.
  template <class MoveVector, class MoveElement>
  KUKRI_DEVICE void traverse(MoveVector vector, MoveElement element) const {
    char* const first = start();
    if (kVectorizable && (reinterpret_cast<u64>(first) | line_stride()) % 16 == 0 && length_ % kVectorLength == 0) {
      if constexpr (kVectorizable) traverse_by<kVectorLength>(first, vector);
    } else {
      traverse_by<1>(first, element);
    }
  }

  /// Starts fetching the window into L2, a sector for each lane.
  KUKRI_DEVICE void prefetch() const {
    constexpr TileLayout layout = kLayout;
    if (is_reordered()) return;
    constexpr int kSectorLength = ceil_div<int>(32, sizeof(Element));
    constexpr u32 kSectors = ceil_div(layout.length, kSectorLength);
    KUKRI_UNROLL
    for (u32 first = 0; first < layout.lines * kSectors; first += 32) {
      const auto line = static_cast<int>((first + chunk_.lane) / kSectors);
      const auto position = static_cast<int>((first + chunk_.lane) % kSectors * kSectorLength);
      if (line < lines_ && position < length_)
        arch::prefetch_global(start() + line * line_stride() + position * sizeof(Element));
    }
  }

 private:
  /// An A that takes the rows in an order of its own has `Rows`, which the slot then holds. They give the `matrix()` of
  /// a problem, and the `row()` of a row of the product, or -1.
  static constexpr bool kMayReorder = requires { typename Traits::KindA::Rows; };

  KUKRI_DEVICE bool is_reordered() const { return kMayReorder && slot_.reordered; }
  KUKRI_DEVICE const auto& rows() const { return slot_.spare<typename Traits::KindA::Rows>(); }

  KUKRI_DEVICE s64 line_stride() const {
    constexpr bool kIsOwn = Traits::kBlueprint.signature.a_needs.unknown_extents;
    return kIsOwn ? own_stride_ : slot_.line_stride;
  }

  KUKRI_DEVICE char* start() const {
    int matrix = chunk_.batch;
    if constexpr (kMayReorder) {
      if (is_reordered()) matrix = rows().matrix(matrix);
    }
    return slot_.matrix(matrix) + (is_reordered() ? 0 : line_) * line_stride() + position_ * s64{sizeof(Element)};
  }

  static constexpr bool kRowMajor = Traits::kBlueprint.signature.ports[kPort].matrix.layout == RowMajor;
  static constexpr int kOffset = Traits::kBlueprint.epilogue.buffers[kPort].offset;
  static constexpr int kVectorLength = 16 / sizeof(Element);
  static constexpr int kAtomLength = kAlongStrip ? Traits::kBlueprint.epilogue.fragment.atom_columns()
                                                 : Traits::kBlueprint.epilogue.fragment.atom_rows();
  static constexpr int kStripLength = kAlongStrip ? Traits::kBlueprint.epilogue.fragment.strip_columns() : kAtomLength;
  static constexpr bool kVectorizable = kLayout.length % kVectorLength == 0 && kStripLength % kVectorLength == 0;

  template <int kLength>
  static constexpr int kLanesPerLine = smaller(32, kLayout.length / kLength);

  /// The lane's pieces of a line, of which the first is at `global`.
  template <int kLength, class Move>
  KUKRI_DEVICE void move_line(char* global, int line, int position, Move move) const {
    constexpr TileLayout layout = kLayout;
    KUKRI_UNROLL
    for (int along = 0; along < layout.length; along += kLanesPerLine<kLength> * kLength) {
      if (position + along < length_)
        move(global + along * sizeof(Element), buffer() + layout.offset(line, position + along));
    }
  }

  template <int kLength, class Move>
  KUKRI_DEVICE void traverse_by(char* first, Move move) const {
    if constexpr (kMayReorder) {
      traverse_rows<kLength>(first, move);
    } else {
      traverse_in_order<kLength>(first, move);
    }
  }

  /// A lane keeps its positions from line to line, so each line costs it one addition.
  template <int kLength, class Move>
  KUKRI_DEVICE void traverse_in_order(char* first, Move move) const {
    constexpr TileLayout layout = kLayout;
    constexpr int kLinesAtOnce = 32 / kLanesPerLine<kLength>;
    const int position = chunk_.lane % kLanesPerLine<kLength> * kLength;
    const int lines = smaller(lines_, layout.lines);
    int line = chunk_.lane / kLanesPerLine<kLength>;
    char* global = first + line * line_stride() + position * sizeof(Element);
    // A small tile's moves all start at once. For a large one, that would take too many registers.
    constexpr int kPasses = ceil_div(layout.lines, kLinesAtOnce);
    constexpr bool kAtOnce = Traits::kBlueprint.epilogue.fragment.size() <= (kPasses <= 4 ? 64 : 16);
    KUKRI_UNROLL_BY((kAtOnce ? kPasses : 2))
    for (int pass = 0; kAtOnce ? pass < kPasses : line < lines;
         ++pass, line += kLinesAtOnce, global += kLinesAtOnce * line_stride()) {
      if (line < lines) move_line<kLength>(global, line, position, move);
    }
  }

  /// Each lane finds the row of one line, and they tell each other.
  template <int kLength, class Move>
  KUKRI_DEVICE void traverse_rows(char* first, Move move) const {
    constexpr int kLines = kLayout.lines;
    constexpr int kLinesAtOnce = 32 / kLanesPerLine<kLength>;
    constexpr int kBand = smaller(32, kLines);
    constexpr bool kEven =
        kLength > 1 && kLanesPerLine<kLength> * kLength == kLayout.length && kBand % kLinesAtOnce == 0;
    const u32 lane = chunk_.lane;
    const auto position = static_cast<int>(lane % kLanesPerLine<kLength> * kLength);
    const auto line = static_cast<int>(lane / kLanesPerLine<kLength>);
    const auto start = [&](u32 row) {
      return first + position * sizeof(Element) + row * static_cast<u64>(line_stride());
    };
    KUKRI_UNROLL_BY(1)
    for (int top = 0; top < smaller(lines_, kLines); top += kBand) {
      const int own = top + static_cast<int>(lane % kBand);
      const int found = own >= smaller(lines_, kLines) ? -1
                        : is_reordered()               ? rows().row(chunk_.batch, line_ + own)
                                                       : own;
      // With no branch between them, the moves overlap.
      if (kEven && whole() && arch::ballot(found < 0) == 0) {
        constexpr TileLayout layout = kLayout;
        KUKRI_UNROLL
        for (int down = 0; down < kBand; down += kLinesAtOnce)
          move(start(arch::shuffle(found, down + line)), buffer() + layout.offset(top + down + line, position));
        continue;
      }
      KUKRI_UNROLL_BY(1)
      for (int down = 0; down < kBand; down += kLinesAtOnce) {
        const u32 row = arch::shuffle(found, (down + line) % 32);
        if (row != ~0U && down + line < kBand) move_line<kLength>(start(row), top + down + line, position, move);
      }
    }
  }

  const Slot& slot_;
  const TileChunk& chunk_;
  int line_;
  int position_;
  int lines_;
  int length_;
  s64 own_stride_ = 0;
};

}  // namespace detail
}  // namespace kukri
