/// @file
/// The kernel that finishes a reduction.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/kernel/reduce_job.h>

namespace kukri::detail {

/// Folds the terms of one result. Its helpers take them in turn, and then join what they have in a tree.
template <class Value, class ProblemSet>
class Fold {
 public:
  KUKRI_DEVICE Fold(const ReduceJob& job, s64 position, int helper)
      : job_(job), position_(position), helper_(helper), total_(reduction_of_none<Value>(job.reduce)) {}

  /// Returns false if there is no such result.
  KUKRI_DEVICE bool gather(int vector) {
    if (position_ >= job_.length) return false;
    if constexpr (!kSame<ProblemSet, void>) {
      ProblemSet problems;
      int end = 0;
      Region rows;
      for (u32 number = 0; problems.locate(job_.problems, number, rows); ++number) {
        end = rows.row_end;
        if (job_.cell_rows > 0 && (job_.vectors == 1 || rows.batch == vector))
          add((s64{rows.row_begin} / job_.cell_rows + rows.batch) * job_.terms,
              ceil_div(end - rows.row_begin, job_.cell_rows) * job_.terms);
      }
      if (job_.cell_rows == 0 && position_ >= end) return false;
    }
    if (job_.cell_rows == 0) add(vector * job_.terms, job_.terms);
    return true;
  }

  /// The total, in the first helper. Every thread of the block calls it.
  KUKRI_DEVICE Value join() {
    const SharedAddress own = arch::shared_base() + arch::thread_index() * sizeof(Value);
    const int width = ReduceJob::kThreads / job_.helpers;
    for (int half = job_.helpers / 2; half > 0; half /= 2) {
      if (helper_ >= half && helper_ < 2 * half) arch::store_shared(own, total_);
      arch::sync_block();
      if (helper_ < half)
        total_ = fold(job_.reduce, total_, arch::load_shared<Value>(own + half * width * sizeof(Value)));
    }
    arch::sync_block();
    return total_;
  }

 private:
  KUKRI_DEVICE void add(s64 first, s64 count) {
    constexpr int kAtOnce = 8;
    for (s64 term = helper_; term < count; term += kAtOnce * job_.helpers) {
      Array<Value, kAtOnce> values;
      KUKRI_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        const s64 own = term + i * job_.helpers;
        values[i] =
            own < count
                ? arch::load_global<Value>(job_.partials + ((first + own) * job_.length + position_) * sizeof(Value))
                : reduction_of_none<Value>(job_.reduce);
      }
      KUKRI_UNROLL
      for (const Value value : values.values) total_ = fold(job_.reduce, total_, value);
    }
  }

  const ReduceJob& job_;
  s64 position_;
  int helper_;
  Value total_;
};

/// `ProblemSet` is void unless its problems divide M.
template <class Value, class T, class ProblemSet>
struct ReduceKernel {
  using Job = ReduceJob;
  static constexpr int kBlocksPerSm = 1;

  KUKRI_DEVICE static void run(const Job& job) {
    arch::admit_next_kernel();
    arch::wait_for_earlier_kernels();
    const int width = ReduceJob::kThreads / job.helpers;
    const int helper = arch::thread_index() / width;
    for (s64 i = arch::block_index(); i < job.blocks(); i += arch::block_count()) {
      const auto vector = static_cast<int>(i % job.vectors);
      const s64 position = i / job.vectors * width + arch::thread_index() % width;
      Fold<Value, ProblemSet> fold(job, position, helper);
      const bool exists = fold.gather(vector);
      const auto total = fold.join();
      if (exists && helper == 0)
        arch::store_global(job.target + vector * job.target_stride + position * sizeof(T), convert<T>(total));
    }
  }
};

}  // namespace kukri::detail
