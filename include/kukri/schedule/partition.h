/// @file
/// K partitions: which part of which unit's sums a cluster computes next.
#pragma once

#include <kukri/arch/math.h>
#include <kukri/core/part.h>
#include <kukri/schedule/schedule.h>

namespace kukri {

/// Parts `begin` to `end` of a unit's sums, which are cut into `parts` equal ones.
struct Portion {
  u32 unit = 0;
  int begin = 0;
  int end = 1;
  int parts = 1;
  Slice slice{};
};

namespace detail {

/// Cuts `total` things into `parts` runs whose lengths differ by one at most.
struct EvenCut {
  u32 length;
  u32 longer;  ///< How many runs, the first ones, have one more.

  KUKRI_HOST_DEVICE constexpr EvenCut(u32 total, u32 parts) : EvenCut(total, parts, total / parts) {}

  /// With the `quotient` of the two given.
  KUKRI_HOST_DEVICE constexpr EvenCut(u32 total, u32 parts, u32 quotient)
      : length(quotient), longer(total - quotient * parts) {}

  KUKRI_HOST_DEVICE constexpr u32 begin(u32 part) const { return part * length + smaller(part, longer); }

  /// The run that holds a thing.
  KUKRI_HOST_DEVICE constexpr u32 part_of(u32 thing) const {
    return thing < begin(longer) ? thing / (length + 1) : (thing - longer) / length;
  }
};

template <class T, bool kLoud>
constexpr bool is_partition() {
  KUKRI_NEEDS("a K partition", "a static constexpr Partition kPartition", Partition{T::kPartition})
  KUKRI_NEEDS("a K partition", "a constructor from the cluster's number", T(0))
  KUKRI_NEEDS("a K partition", "next(schedule, clusters)", { part.next(Schedule{}, 1) } -> Gives<Portion>)
  KUKRI_NEEDS(
      "a K partition", "a static first_slice(schedule, unit)",
      requires T::kPartition == Partition::Whole || requires { T::first_slice(Schedule{}, 0U); })
  return true;
}

}  // namespace detail

/// Says which part of which unit's sums a cluster computes next.
///
/// |Member|Does|
/// |-|-|
/// |`static constexpr Partition kPartition`|Names the Config's, by which the host fills in the `Schedule` and sizes the workspace|
/// |`T(cluster)`|Starts a cluster's work|
/// |`next(schedule, clusters)`|Returns its next `Portion`. Units never decrease, and after the last come some that do not exist.|
/// |`static first_slice(schedule, unit)`, unless K stays whole|Tells where the partial sums of a shared unit are|
///
/// @code
/// struct Reversed : WholeK {   // the last cluster takes the first unit
///   using WholeK::WholeK;
///   __host__ __device__ Portion next(const Schedule& schedule, int clusters) {
///     const unsigned unit = WholeK::next(schedule, clusters).unit;
///     return {.unit = unit / clusters * clusters + clusters - 1 - unit % clusters};
///   }
/// };
/// @endcode
template <class T>
concept KPartitionPolicy = detail::is_partition<T, false>();

/// Clusters take whole units in turn.
class WholeK {
 public:
  static constexpr Partition kPartition = Partition::Whole;

  KUKRI_HOST_DEVICE explicit WholeK(int cluster) : unit_(cluster) {}

  KUKRI_HOST_DEVICE Portion next(const Schedule& /*schedule*/, int clusters) {
    unit_ += clusters;
    return {.unit = unit_ - clusters};
  }

 private:
  u32 unit_;
};

/// Every unit is cut into equally many slices, which clusters take in turn.
class SplitK {
 public:
  static constexpr Partition kPartition = Partition::SplitK;

  KUKRI_HOST_DEVICE explicit SplitK(int cluster) : item_(cluster) {}

  KUKRI_HOST_DEVICE Portion next(const Schedule& schedule, int clusters) {
    const u32 unit = arch::quotient(item_, schedule.slices);
    Slice slice = first_slice(schedule, unit);
    slice.index = static_cast<int>(item_) - slice.first_partial;
    item_ += clusters;
    return {unit, slice.index, slice.index + 1, slice.count, slice};
  }

  KUKRI_HOST_DEVICE static Slice first_slice(const Schedule& schedule, u32 unit) {
    return {.count = schedule.slices, .first_partial = static_cast<int>(unit * schedule.slices)};
  }

 private:
  u32 item_;
};

/// The steps of the shared units, laid end to end, are cut into equal shares with no regard for where units end.
/// Clusters take the shares in turn, and then the other units whole.
class StreamK {
 public:
  static constexpr Partition kPartition = Partition::StreamK;

  KUKRI_HOST_DEVICE explicit StreamK(int cluster) : share_(cluster), whole_(cluster) {}

  KUKRI_HOST_DEVICE Portion next(const Schedule& schedule, int clusters) {
    const u32 steps = schedule.k_steps;
    if (share_ >= static_cast<u32>(schedule.shares)) {
      whole_ += clusters;
      return {.unit = schedule.shared_units + whole_ - clusters};
    }
    const detail::EvenCut cut(schedule.shared_units * steps, schedule.shares);
    const u32 begin = detail::larger(cut.begin(share_), step_);
    const u32 unit = begin / steps;
    step_ = detail::smaller(cut.begin(share_ + 1), (unit + 1) * steps);
    Slice slice = first_slice(schedule, unit);
    slice.index = static_cast<int>(unit + share_) - slice.first_partial;
    if (step_ == cut.begin(share_ + 1)) share_ += clusters;
    return {unit, static_cast<int>(begin - unit * steps), static_cast<int>(step_ - unit * steps), schedule.k_steps,
            slice};
  }

  KUKRI_HOST_DEVICE static Slice first_slice(const Schedule& schedule, u32 unit) {
    const detail::EvenCut cut(schedule.shared_units * schedule.k_steps, schedule.shares);
    const u32 first = cut.part_of(unit * schedule.k_steps);
    const u32 last = cut.part_of((unit + 1) * schedule.k_steps - 1);
    // Units and shares both only grow along the line of steps, so their sum numbers the slices without repeats.
    return {.count = static_cast<int>(last - first + 1), .first_partial = static_cast<int>(unit + first)};
  }

 private:
  u32 share_;
  u32 whole_;
  u32 step_ = 0;  ///< Where the last portion ended.
};

}  // namespace kukri
