/// @file
/// What the mainloops ask of a global-to-shared iterator.
#pragma once

#include <kukri/core/shape.h>
#include <kukri/core/slot.h>
#include <kukri/core/tile_layout.h>

namespace kukri {

/// Tells an iterator what it reads and who it is.
struct IteratorContext {
  const Slot& slot;
  const ProblemShape& problem;
  int rank;                         ///< Of the block in its cluster. Ranks run along M, then N, then K.
  const TensorMap* edge = nullptr;  ///< If the tile is trimmed, the map for a last box that is short.
  const Slot* up = nullptr;         ///< The other matrix of a gated B.
  const TensorMap* up_edge = nullptr;
};

/// Copies successive tiles of A or B along K into pipeline stages, in the blueprint's `OperandTile` layout and with
/// zeros outside the work's range of K. (The warp-specialised mainloop clears what follows a group itself.)
/// Rows of A and columns of B that lie outside the matrix may hold anything.
///
/// - `Params` is the iterator's own kernel parameter, which the caller of `Gemm` supplies.
/// - The constructor may run before earlier kernels have finished, so it touches no global memory.
/// - `seek(work)` moves to the first tile of `work`.
template <class T>
concept TileIterator = requires(T iterator, IteratorContext context, typename T::Params params, Work work) {
  T(context, params);
  iterator.seek(work);
};

/// An iterator of the warp-specialised mainloop. One thread of the block makes it and calls its members.
///
/// `load(stage, barrier)` starts copying the current tile and moves to the next. The tile's bytes are counted on
/// `barrier`.
template <class T>
concept BulkTileIterator =
    TileIterator<T> && requires(T iterator, SharedAddress address) { iterator.load(address, address); };

/// An iterator of the multistage mainloop. Every thread of the block makes one and calls its members. It is also asked
/// for tiles past the end of the range.
///
/// - `start(stage, part, parts)` starts copying one of `parts` parts of the current tile. It may use
///   `copy_async`, whose groups the mainloop commits and waits for.
/// - `finish(stage)` follows the last part, as late as possible, and moves to the next tile.
template <class T>
concept BlockTileIterator = TileIterator<T> && requires(T iterator, SharedAddress stage) {
  iterator.start(stage, 0, 1);
  iterator.finish(stage);
};

}  // namespace kukri
