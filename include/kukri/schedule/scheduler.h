/// @file
/// Deals the work of a problem out to the blocks of a grid.
#pragma once

#include <kukri/schedule/partition.h>
#include <kukri/schedule/problem_set.h>
#include <kukri/schedule/swizzle.h>

namespace kukri {
namespace detail {

/// Stand for the parts that the kernel's Config and operands select. Outside a kernel they are the plainest.
struct OpenPartition : WholeK {
  using WholeK::WholeK;
};
struct OpenProblemSet : BatchSet {};

template <Partition kPartition>
using PartitionFor =
    Select<kPartition == Partition::Whole, WholeK, Select<kPartition == Partition::SplitK, SplitK, StreamK>>;

}  // namespace detail

/// The range of `Work` of one block: `for (const Work& work : scheduler)`. The partition picks a unit and a part of
/// its sums, the problem set finds the unit's matrix, and the swizzle its place there.
///
/// A grid of any size covers the problem, so persistence is only a matter of launching fewer clusters than there are
/// items. The blocks of a cluster see equally many items, and those of one layer see equal ranges of K.
///
/// In a `GemmPipelined`, a partition or a problem set that is left out is the one for the Config and the operands.
template <class SwizzleType, class PartitionType = detail::OpenPartition, class ProblemSetType = detail::OpenProblemSet>
class Scheduler {
 public:
  using Swizzle = SwizzleType;
  using KPartition = PartitionType;
  using ProblemSet = ProblemSetType;

  /// @private
  template <class Partition, class Problems>
  using Or = Scheduler<Swizzle, detail::Select<detail::kSame<KPartition, detail::OpenPartition>, Partition, KPartition>,
                       detail::Select<detail::kSame<ProblemSet, detail::OpenProblemSet>, Problems, ProblemSet>>;

  /// Whether finding work may read global memory, as any problem set but a batch might, or a swizzle of your own.
  static constexpr bool kMayReadMemory =
      !detail::kSame<ProblemSet, BatchSet> ||
      !(detail::kSame<Swizzle, LinearSwizzle> || detail::kSame<Swizzle, BandedSwizzle>);

  /// Where the work ends.
  struct End {};

  /// Walks the block's work. Every thread that has one finds the same items.
  class Iterator {
   public:
    KUKRI_HOST_DEVICE explicit Iterator(const Scheduler& owner) : owner_(owner), partition_(owner.place_.cluster) {
      ++*this;
    }
    KUKRI_HOST_DEVICE Work operator*() const { return owner_.work(portion_, region_); }
    KUKRI_HOST_DEVICE bool operator!=(End /*end*/) const { return exists_; }

    KUKRI_HOST_DEVICE void operator++() {
      portion_ = partition_.next(owner_.schedule_, owner_.place_.cluster_count);
      exists_ = problems_.locate(owner_.schedule_, portion_.unit, region_);
    }

   private:
    const Scheduler& owner_;
    KPartition partition_;
    ProblemSet problems_;
    Portion portion_;
    Region region_;
    bool exists_ = false;
  };

  KUKRI_HOST_DEVICE Scheduler(const Schedule& schedule, const Swizzle& swizzle, const BlockPlace& place)
      : schedule_(schedule), swizzle_(swizzle), place_(place) {}

  KUKRI_HOST_DEVICE Iterator begin() const { return Iterator(*this); }
  KUKRI_HOST_DEVICE End end() const { return {}; }

  /// Finds the block's tile of a shared unit, with the first of its slices. Returns false if there is no such unit.
  KUKRI_HOST_DEVICE bool find_shared(u32 unit, Work& found) const {
    Region region;
    if (!ProblemSet().locate(schedule_, unit, region)) return false;
    found = work({.unit = unit, .slice = KPartition::first_slice(schedule_, unit)}, region);
    return true;
  }

 private:
  KUKRI_HOST_DEVICE Work work(const Portion& portion, const Region& region) const {
    using namespace detail;
    const Schedule& s = schedule_;
    const Coord at = swizzle_(region.index, region.grid);
    const u32 each = portion.parts > 1 ? arch::quotient(region.k_steps, portion.parts) : region.k_steps;
    const EvenCut parts(region.k_steps, portion.parts, each);
    const u32 shared = parts.begin(portion.end) - parts.begin(portion.begin);
    const EvenCut layers(shared, place_.layer_count, place_.layer_count > 1 ? shared / place_.layer_count : shared);
    const int first = static_cast<int>(parts.begin(portion.begin) + layers.begin(place_.layer));
    const int steps = static_cast<int>(layers.begin(place_.layer + 1) - layers.begin(place_.layer));
    const int depth = region.k_end - region.k_begin;
    const int row = region.row_begin + (at.m * s.cluster.m + place_.within_cluster.m) * s.tile.m;
    const int column = region.column_begin + (at.n * s.cluster.n + place_.within_cluster.n) * s.tile.n;
    const int column_end = region.column_end >= 0 ? region.column_end : s.problem.n;
    return {.row = row,
            .column = column,
            .batch = region.batch,
            .row_end = region.row_end,
            .k_begin = region.k_begin + smaller(depth, first * s.tile.k),
            .k_end = region.k_begin + smaller(depth, (first + steps) * s.tile.k),
            .k_steps = larger(1, steps),
            .slice = portion.slice,
            .extent = {smaller(s.tile.m, region.row_end - row), smaller(s.tile.n, column_end - column)},
            .k_first = region.k_first};
  }

  const Schedule& schedule_;
  const Swizzle& swizzle_;
  BlockPlace place_;
};

}  // namespace kukri
