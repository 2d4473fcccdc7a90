/// @file
/// The kernel that finishes a reduction.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/reduction/job.h>

namespace kukri::detail {

/// Folds the terms of one result. Its helpers share them, and then join what they have in a tree.
template <class Monoid, class ProblemSet>
class Fold {
  using Value = typename Monoid::Value;
  using Moved = Partial<Value>;
  using Run = typename Moved::Run;
  static constexpr int kBytes = 4 * Moved::kWords;

 public:
  KUKRI_DEVICE Fold(const ReduceJob& job, s64 position, int helper)
      : job_(job), position_(position), helper_(helper), total_(Monoid::none()) {}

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
    const SharedAddress own = arch::shared_base() + arch::thread_index() * kBytes;
    const int width = ReduceJob::kThreads / job_.helpers;
    for (int apart = 1; apart < job_.helpers; apart *= 2) {
      const int place = helper_ & (2 * apart - 1);
      if (place == apart) Moved::write(total_, [&](u32 offset, Run run) { arch::store_shared(own + offset, run); });
      arch::sync_block();
      const auto load = [&](u32 offset) { return arch::load_shared<Run>(own + apart * width * kBytes + offset); };
      if (place == 0) total_ = Monoid::join(total_, Moved::read(load));
    }
    arch::sync_block();
    return total_;
  }

 private:
  /// Helpers take the terms in turn or, to keep their order, a run each.
  KUKRI_DEVICE void add(s64 first, s64 count) {
    constexpr int kAtOnce = kBytes <= 16 ? 8 : 2;
    const s64 run = kCommutes<Monoid> ? 1 : ceil_div<s64>(count, job_.helpers);
    const int step = kCommutes<Monoid> ? job_.helpers : 1;
    const s64 end = kCommutes<Monoid> ? count : smaller(count, (helper_ + 1) * run);
    for (s64 term = helper_ * run; term < end; term += kAtOnce * step) {
      Array<Value, kAtOnce> values;
      KUKRI_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        const s64 place = ((first + term + i * step) * job_.length + position_) * kBytes;
        const auto load = [&](u32 offset) { return arch::load_global<Run>(job_.partials + place + offset); };
        values[i] = term + i * step < end ? Moved::read(load) : Monoid::none();
      }
      KUKRI_UNROLL
      for (const Value& value : values.values) total_ = Monoid::join(total_, value);
    }
  }

  const ReduceJob& job_;
  s64 position_;
  int helper_;
  Value total_;
};

/// `ProblemSet` is void unless its problems divide M.
template <class Monoid, class T, class ProblemSet>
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
      Fold<Monoid, ProblemSet> fold(job, position, helper);
      const bool exists = fold.gather(vector);
      const auto total = fold.join();
      if (exists && helper == 0)
        store(job.target + vector * job.target_stride + position * sizeof(T), finished<Monoid>(total));
    }
  }

 private:
  template <class Result>
  KUKRI_DEVICE static void store(char* target, const Result& result) {
    using Word = ElementOf<word_of<T>()>;
    constexpr int kWords = sizeof(T) / size_of(word_of<T>());
    Array<Word, kWords> words;
    if constexpr (kIsElement<T>) {
      words = reinterpret_bits<decltype(words)>(convert<T>(result));
    } else {
      words = reinterpret_bits<decltype(words)>(static_cast<T>(result));
    }
    KUKRI_UNROLL
    for (int i = 0; i < kWords; ++i) arch::store_global(target + i * sizeof(Word), words[i]);
  }
};

/// The kernel for a reducing `Port`, in a product of `kOperand`s.
template <class Port, DataType kOperand, class ProblemSet>
using ReduceKernelFor = ReduceKernel<typename ReductionTypes<Port, kOperand>::Monoid,
                                     typename ReductionTypes<Port, kOperand>::Result, ProblemSet>;

}  // namespace kukri::detail
