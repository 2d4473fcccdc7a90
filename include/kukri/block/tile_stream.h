/// @file
/// Brings the tiles of a `BlockMma` from global to shared memory.
#pragma once

#include <kukri/block/block_mma.h>

#ifdef KUKRI_HOST_SIDE
#include <kukri/device/check_view.h>
#include <kukri/device/device_info.h>
#include <kukri/device/make_slot.h>
#endif

namespace kukri {

/// Where a `TileStream` reads. The kernel takes it as a `const __grid_constant__` parameter, or as a member of one.
template <class Product, Operand kOperand>
struct TileSource {
  /// @cond
  Slot slot;
  ProblemShape problem;
  /// @endcond

#ifdef KUKRI_HOST_SIDE
  /// Points it at a matrix, or a batch of them. Its lines start and, unless TMA reads them, end on multiples of 16
  /// bytes.
  KUKRI_HIDDEN Status bind(const detail::Select<kOperand == Operand::A, typename Product::Traits::KindA,
                                                typename Product::Traits::KindB>& typed) {
    using namespace detail;
    static constexpr Blueprint kBlueprint = Product::Traits::kBlueprint;
    const char* const name = kOperand == Operand::A ? "the source of A" : "the source of B";
    const AnyView view = typed;
    KUKRI_TRY(check_extents(name, view));
    KUKRI_TRY(check_memory(name, view));
    if (view.empty() || !(kBlueprint.specialized() ? tma_can_reach(view) : async_can_reach(view)))
      return {StatusCode::InvalidArgument, "%s must have elements, in lines that are aligned to 16 bytes", name};
    DeviceInfo device;
    KUKRI_TRY(current_device(device, nullptr));
    Slot made = make_slot(view);
    const OperandTile& tile = kBlueprint.tile(kOperand);
    if (kBlueprint.specialized())
      KUKRI_TRY(
          add_tensor_map(made, view, {tile.layout, tile.box_lines(), false, kBlueprint.arithmetic.rounds_to_tf32}));
    slot = made;
    const auto rows = static_cast<int>(view.rows);
    const auto columns = static_cast<int>(view.columns);
    problem = {rows, columns, kOperand == Operand::A ? columns : rows, static_cast<int>(view.batch_count)};
    return {};
  }
#endif
};

/// A queue of up to `kStages` tiles in shared memory, which the `TileIterator` of a `Gemm` with the same Config fills.
/// Every thread of the block makes one and calls each member. Tiles leave in the order in which they were fetched, and
/// each must be waited for before the block ends.
///
/// With `wgmma` the tiles come by TMA, and warps wait only for their data. Otherwise they come by `cp.async`, and
/// `wait()` waits for every copy of the block.
template <class Product, Operand kOperand, int kStages = 1>
class TileStream {
  using Traits = typename Product::Traits;
  using Iterator = typename detail::PartsOf<Traits, kOperand>::Iterator;
  static constexpr bool kByTma = Traits::kBlueprint.specialized();
  static constexpr int kTileBytes = Traits::kBlueprint.tile(kOperand).layout.bytes();
  static constexpr int kStageBytes = detail::round_up(kTileBytes, detail::kTileAlignment);
  static_assert(kStages >= 1 && kStages <= detail::kMaxStages, "kukri: a TileStream has 1 to 32 stages");

 public:
  using Source = TileSource<Product, kOperand>;

  /// Of shared memory. It is a multiple of 1024, so that streams can follow one another.
  static constexpr int kBytes = kStages * kStageBytes + (kByTma ? detail::kTileAlignment : 0);

  /// It takes `kBytes` from `offset` on, a multiple of 1024, in the block's dynamic shared memory.
  KUKRI_DEVICE TileStream(const Source& source, int offset) : source_(source), shared_(arch::shared_base() + offset) {
    if constexpr (kByTma) {
      if (arch::thread_index() == 0) {
        arch::prefetch_tensor_map(source.slot.map);
        for (int i = 0; i < kStages; ++i) {
          arch::barrier_init(full(i), 1);
          arch::barrier_init(empty(i), Product::kThreads / 32);
        }
        arch::fence_barrier_init();
      }
      arch::sync_block();
    }
  }

  /// Starts copying the tile whose first element is at `corner`, which lies in the matrix and on a multiple of 16 bytes
  /// in its line. Past the end of K the tile gets zeros, and past the end of M or N anything. Fewer than `kStages`
  /// tiles must be fetched and not yet released.
  KUKRI_DEVICE void fetch(const ElementIndex& corner) {
    const u32 number = fetched_++;
    const SharedAddress stage = shared_ + number % kStages * kStageBytes;
    if constexpr (kByTma) {
      if (arch::shuffle(arch::thread_index() / 32, 0) == 0 && arch::elect_one()) {
        arch::barrier_wait(empty(number % kStages), number / kStages % 2 ^ 1);
        arch::barrier_arrive_expecting(full(number % kStages), kTileBytes);
        iterator_at(corner).load(stage, full(number % kStages));
      }
      arch::sync_warp();
    } else {
      iterator_at(corner).start(stage, 0, 1);
      arch::copy_async_commit();
    }
  }

  /// Waits for the next tile, and returns its address.
  KUKRI_DEVICE SharedAddress wait() {
    const u32 number = awaited_++;
    if constexpr (kByTma) {
      arch::barrier_wait(full(number % kStages), number / kStages % 2);
    } else {
      arch::copy_async_wait<0>();
      arch::sync_block();
    }
    return shared_ + number % kStages * kStageBytes;
  }

  /// Gives up the oldest tile, whose products are finished.
  KUKRI_DEVICE void release() {
    if constexpr (kByTma) {
      // An arrival could overtake loads from the tile that are still queued.
      if constexpr (Traits::kBlueprint.feeds_registers) arch::fence_async_proxy();
      arch::sync_warp();
      if (arch::thread_index() % 32 == 0) arch::barrier_arrive(empty(released_ % kStages));
      ++released_;
    } else {
      arch::sync_block();
    }
  }

 private:
  KUKRI_DEVICE SharedAddress full(u32 stage) const { return shared_ + kStages * kStageBytes + 8 * stage; }
  KUKRI_DEVICE SharedAddress empty(u32 stage) const { return full(kStages + stage); }

  KUKRI_DEVICE Iterator iterator_at(const ElementIndex& corner) const {
    const detail::Fit fit;
    const ProblemShape& problem = source_.problem;
    Iterator iterator({source_.slot, problem, 0, nullptr, arch::thread_index(), &fit});
    iterator.seek({.row = corner.row,
                   .column = corner.column,
                   .batch = corner.batch,
                   .row_end = problem.m,
                   .k_begin = kOperand == Operand::A ? corner.column : corner.row,
                   .k_end = problem.k});
    return iterator;
  }

  const Source& source_;
  SharedAddress shared_;
  u32 fetched_ = 0;
  u32 awaited_ = 0;
  u32 released_ = 0;
};

}  // namespace kukri
