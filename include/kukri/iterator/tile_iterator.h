/// @file
/// What a mainloop asks of a global-to-shared iterator.
#pragma once

#include <kukri/core/shape.h>
#include <kukri/core/slot.h>
#include <kukri/core/tile_layout.h>

namespace kukri {

/// Tells an iterator what it reads and who it is.
struct IteratorContext {
  const Slot& slot;
  const ProblemShape& problem;
  int rank;  ///< Of the block in its cluster. Ranks run along M first.
};

/// Copies successive tiles of A or B along K into pipeline stages, in the blueprint's `OperandTile` layout and with
/// zeros outside the matrix and for an empty range of K. One thread of the block makes it and calls its members.
///
/// - `Params` is the iterator's own kernel parameter, which the caller of `Gemm` supplies.
/// - `seek(work)` moves to the first tile of `work`.
/// - `load(stage, barrier)` starts copying the current tile and moves to the next. The tile's bytes are counted on
///   `barrier`.
template <class T>
concept TileIterator = requires(T iterator, IteratorContext context, typename T::Params params, Work work) {
  T(context, params);
  iterator.seek(work);
  iterator.load(SharedAddress{}, SharedAddress{});
};

}  // namespace kukri
