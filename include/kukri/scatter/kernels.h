/// @file
/// The two kernels that end a scatter. They use no atomic operation, so their order is fixed.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/core/convert.h>
#include <kukri/scatter/jobs.h>

namespace kukri::detail {

/// `ProblemSet` is void unless its problems divide M. Rows after the last of them have no results.
template <class ProblemSet>
struct LinkKernel {
  using Job = LinkJob;
  static constexpr int kBlocksPerSm = 1;

  KUKRI_DEVICE static void run(const Job& job) {
    arch::admit_next_kernel();
    arch::wait_for_earlier_kernels();
    const int thread = arch::thread_index();
    int rows = job.indices.count;
    if constexpr (!kSame<ProblemSet, void>) rows = job.problems.as<typename ProblemSet::Params>().last_end(rows);
    const int each = ceil_div(rows, job.segments);
    for (s64 first = s64{arch::block_index()} * job.targets_per_block; first < job.targets;
         first += s64{arch::block_count()} * job.targets_per_block) {
      const Range targets{static_cast<int>(first),
                          static_cast<int>(smaller<s64>(job.targets_per_block, job.targets - first))};
      for (int i = thread; i < job.segments * targets.count; i += Job::kThreads)
        arch::store_shared(place(i), Ends{{{-1, -1}}});
      arch::sync_block();
      if (const int segment = thread / 32; segment < job.segments)
        link(job, targets, segment, {segment * each, smaller(each, rows - segment * each)});
      arch::sync_block();
      for (int i = thread; i < targets.count; i += Job::kThreads) join_segments(job, targets, i);
      arch::sync_block();
    }
  }

 private:
  struct Range {
    int first;
    int count;
  };

  /// The first and the last row of a segment's chain.
  using Ends = Vector<int, 2>;
  KUKRI_DEVICE static SharedAddress place(int number) { return arch::shared_base() + number * sizeof(Ends); }

  /// Goes through a segment backwards, and puts each row at the start of its chain. All lanes of a warp call it.
  KUKRI_DEVICE static void link(const Job& job, Range targets, int segment, Range rows) {
    constexpr int kAtOnce = 8;
    const int lane = arch::thread_index() % 32;
    for (int left = rows.count; left > 0; left -= 32 * kAtOnce) {
      Array<int, kAtOnce> own;
      KUKRI_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        const int offset = left - 1 - 32 * i - lane;
        own[i] = offset >= 0 ? job.indices.at(rows.first + offset, targets.first + targets.count) - targets.first : -1;
      }
      KUKRI_UNROLL
      for (int i = 0; i < kAtOnce; ++i) {
        for (u32 waiting = arch::ballot(own[i] >= 0); waiting != 0; waiting &= waiting - 1) {
          if ((waiting & -waiting) == 1U << lane)
            prepend(job, place(segment * targets.count + own[i]), rows.first + left - 1 - 32 * i - lane);
          arch::sync_warp();
        }
      }
    }
  }

  KUKRI_DEVICE static void prepend(const Job& job, SharedAddress chain, int row) {
    const auto ends = arch::load_shared<Ends>(chain);
    arch::store_global(job.chains.next + row, ends[0]);
    arch::store_shared(chain, Ends{{{row, ends[0] < 0 ? row : ends[1]}}});
  }

  KUKRI_DEVICE static void join_segments(const Job& job, Range targets, int target) {
    int first = -1;
    for (int segment = job.segments - 1; segment >= 0; --segment) {
      const auto ends = arch::load_shared<Ends>(place(segment * targets.count + target));
      if (ends[0] < 0) continue;
      arch::store_global(job.chains.next + ends[1], first);
      first = ends[0];
    }
    arch::store_global(job.chains.first + targets.first + target, first);
  }
};

template <class Term, class T>
struct ScatterKernel {
  using Job = ScatterJob;
  static constexpr int kBlocksPerSm = 4;

  KUKRI_DEVICE static void run(const Job& job) {
    arch::admit_next_kernel();
    arch::wait_for_earlier_kernels();
    constexpr int kWarps = Job::kThreads / 32;
    for (s64 run = s64{arch::block_index()} * kWarps + arch::thread_index() / 32; run < job.all_runs;
         run += s64{arch::block_count()} * kWarps) {
      const s64 line = run / job.runs;
      const ElementIndex at{static_cast<int>(line % job.rows),
                            static_cast<int>((run - line * job.runs) * 32 + arch::thread_index() % 32) * kCount,
                            static_cast<int>(line / job.rows)};
      if (at.column < job.columns) store(job, at, add_up(job, at));
    }
  }

 private:
  using Sum = Widened<Term>;
  static constexpr int kCount = Job::kLaneBytes / sizeof(Term);
  static constexpr int kRun = smaller<int>(kCount, 16 / sizeof(T));  ///< That one store moves.

  KUKRI_DEVICE static Array<Sum, kCount> add_up(const Job& job, const ElementIndex& at) {
    using Half = Vector<Term, kCount / 2>;
    Array<Sum, kCount> sums{};
    if (job.terms == nullptr) return sums;
    const char* const column = job.terms + at.batch * job.term_matrix_bytes + at.column * sizeof(Term);
    for (int row = arch::load_global<int>(job.chains.first + at.row); row >= 0;) {
      const char* const terms = column + row * job.term_line_bytes;
      const Half halves[] = {arch::load_global<Half>(terms), arch::load_global<Half>(terms + sizeof(Half))};
      row = arch::load_global<int>(job.chains.next + row);
      KUKRI_UNROLL
      for (int i = 0; i < kCount; ++i) {
        const Sum term = widen(halves[i / (kCount / 2)][i % (kCount / 2)]);
        if constexpr (Complex<Sum>) {
          sums[i] = {sums[i].x + term.x, sums[i].y + term.y};
        } else {
          sums[i] = multiply_add(Sum{1}, term, sums[i]);
        }
      }
    }
    return sums;
  }

  KUKRI_DEVICE static void store(const Job& job, const ElementIndex& at, const Array<Sum, kCount>& sums) {
    const s64 across = job.row_major ? s64{sizeof(T)} : job.target.line_stride;
    const s64 down = job.row_major ? job.target.line_stride : s64{sizeof(T)};
    char* const first = job.target.matrix(at.batch) + at.row * down + at.column * across;
    if (job.row_major && job.columns - at.column >= kCount && reinterpret_cast<u64>(first) % (kRun * sizeof(T)) == 0) {
      KUKRI_UNROLL
      for (int i = 0; i < kCount; i += kRun) arch::store_global(first + i * sizeof(T), convert_run<T, kRun>(&sums[i]));
      return;
    }
    KUKRI_UNROLL
    for (int i = 0; i < kCount; ++i) {
      if (i < job.columns - at.column) arch::store_global(first + i * across, convert<T>(sums[i]));
    }
  }
};

}  // namespace kukri::detail
