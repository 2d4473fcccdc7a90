/// @file
/// A walk through a scheduler's work that may find each item before it is needed.
#pragma once

#include <kukri/schedule/schedule.h>

namespace kukri::detail {

/// `for (Cursor at(scheduler); at.exists(); at.advance())`, with one call of `look_ahead()` for each item. Finding an
/// item takes a chain of divisions. With `kAhead`, they are done in that call, at the price of a few registers.
template <class Scheduler, bool kAhead>
class Cursor {
 public:
  KUKRI_DEVICE explicit Cursor(const Scheduler& scheduler) : scheduler_(scheduler), at_(scheduler.begin()) {
    if constexpr (kAhead) find();
  }

  KUKRI_DEVICE bool exists() const { return at_ != scheduler_.end(); }
  KUKRI_DEVICE Work work() { return kAhead ? found_ : *at_; }

  KUKRI_DEVICE void look_ahead() {
    if constexpr (kAhead) {
      ++at_;
      find();
    }
  }

  KUKRI_DEVICE void advance() {
    if constexpr (!kAhead) ++at_;
  }

 private:
  KUKRI_DEVICE void find() {
    if (exists()) found_ = *at_;
  }

  const Scheduler& scheduler_;
  typename Scheduler::Iterator at_;
  Work found_;
};

}  // namespace kukri::detail
