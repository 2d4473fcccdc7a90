/// @file
/// What the mainloops ask of a global-to-shared iterator.
#pragma once

#include <kukri/core/part.h>
#include <kukri/core/slot.h>

namespace kukri {

/// Tells an iterator what it reads and who it is.
struct IteratorContext {
  const Slot& slot;
  const ProblemShape& problem;
  int rank;                ///< Of the block in its cluster. Ranks run along M, then N, then K.
  const TensorMap* edge;   ///< If the tile is trimmed, the map for a last box that is short.
  int thread;              ///< For a `BlockTileIterator`, the thread's number below the blueprint's `copy_threads`.
  const detail::Fit* fit;  ///< @private

  /// The same for another matrix of an operand that has several.
  KUKRI_DEVICE IteratorContext of_matrix(int matrix) const {
    return {(&slot)[matrix], problem, rank, &reinterpret_cast<const Slot*>(edge)[matrix].map, thread, fit};
  }
};

namespace detail {

template <class T, bool kLoud>
constexpr bool is_iterator() {
  KUKRI_NEEDS("an iterator", "a constructor from an IteratorContext and its Params",
              requires MadeFrom<T, IteratorContext>)
  KUKRI_NEEDS("an iterator", "seek(const Work&)", part.seek(Work{}))
  return true;
}

template <class T, bool kLoud>
constexpr bool is_block_iterator() {
  KUKRI_AFTER(is_iterator<T, kLoud>())
  KUKRI_NEEDS("an iterator", "start(stage, part, parts); or, in the warp-specialised mainloop, load(stage, barrier)",
              part.start(SharedAddress{}, 0, 1))
  KUKRI_NEEDS("an iterator", "finish(stage)", part.finish(SharedAddress{}))
  return true;
}

/// Whether a library's iterator of plain elements is the whole of an operand's.
template <class Traits>
constexpr bool reads_all_of(Operand operand) {
  const OperandNeeds& needs = Traits::kBlueprint.signature.needs(operand);
  return needs.matrices == 1 && needs.filler == Filler::Library && !needs.encoded();
}

}  // namespace detail

/// Copies successive tiles of A or B along K into pipeline stages, in the blueprint's `OperandTile` layout and with
/// zeros outside the work's range of K. Rows of A and columns of B that lie outside the matrix may hold anything.
///
/// |Member|Does|
/// |-|-|
/// |Optionally `Params`|Is a kernel parameter of its own, which comes from `Gemm::iterators`|
/// |`T(context)` or `T(context, params)`|Touches no global memory, since earlier kernels may not have finished|
/// |`seek(work)`|Moves to the first tile of `work`|
template <class T>
concept TileIterator = detail::is_iterator<T, false>();

/// A `TileIterator` that one thread of the warp-specialised mainloop runs.
///
/// `load(stage, barrier)` starts copying the current tile and moves to the next. The tile's bytes are counted on
/// `barrier`. Where problems divide K, the mainloop clears what a matrix's tile holds of the next one.
template <class T>
concept BulkTileIterator =
    TileIterator<T> && requires(T iterator, SharedAddress address) { iterator.load(address, address); };

/// A `TileIterator` that each of the blueprint's `copy_threads` runs, in either mainloop. It is also asked for tiles
/// past the end of the range.
///
/// |Member|Does|
/// |-|-|
/// |`start(stage, part, parts)`|Starts filling one of `parts` parts of the current tile, with stores or `arch::copy_async()`|
/// |`finish(stage)`|Follows the last part, as late as possible, and moves to the next tile|
///
/// [13_gathered_rows.cu](@ref 13_gathered_rows.cu) has one.
template <class T>
concept BlockTileIterator = detail::is_block_iterator<T, false>();

}  // namespace kukri
