/// @file
/// The kernel that rounds a matrix to 8 bits, each span over its own scale.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/epilogue/row_ops.h>
#include <kukri/kernel/narrow_job.h>
#include <kukri/warp/shuffle.h>

namespace kukri::detail {

template <class From, class To>
struct NarrowKernel {
  using Job = NarrowJob;
  static constexpr int kBlocksPerSm = 4;

  KUKRI_DEVICE static void run(const Job& job) {
    for (s64 thread = s64{arch::block_index()} * Job::kThreads + arch::thread_index(); thread < job.threads();
         thread += s64{arch::block_count()} * Job::kThreads) {
      const s64 team = job.lanes() == 32 ? thread / 32 : thread / 16;
      const s64 row = team / job.scales.columns;
      narrow(job, row, team - row * job.scales.columns, static_cast<int>(thread - team * job.lanes()));
    }
  }

 private:
  static constexpr int kRun = Job::kRun;
  using Largest = monoid::AbsMax<f32>;

  /// All lanes of a warp call it, even if their row is past the last.
  KUKRI_DEVICE static void narrow(const Job& job, s64 row, s64 span, int lane) {
    const s64 first = span * job.span() + s64{lane} * kRun;
    const s64 end = row < job.source.rows ? smaller(job.source.columns, (span + 1) * job.span()) : 0;
    const int step = job.lanes() * kRun;
    const From* const source = static_cast<const From*>(job.source.data) + row * job.source.ld;
    f32 largest = Largest::none();
    KUKRI_UNROLL_BY(4)
    for (s64 i = first; i < end; i += step) {
      const Array<f32, kRun> values = load(source + i, end - i);
      KUKRI_UNROLL
      for (const f32 value : values.values) largest = Largest::join(largest, Largest::of(value));
    }
    for (int distance = job.lanes() / 2; distance > 0; distance /= 2)
      largest = Largest::join(largest, shuffle_value(largest, arch::thread_index() % 32 ^ distance));

    const f32 scale = op::QuantizeBlocks<To>::scale_for(largest);
    if (lane == 0 && row < job.source.rows)
      arch::store_global(static_cast<f32*>(const_cast<void*>(job.scales.data)) + job.scales.offset(row, span, 0),
                         scale);
    To* const target = static_cast<To*>(const_cast<void*>(job.target.data)) + row * job.target.ld;
    KUKRI_UNROLL_BY(4)
    for (s64 i = first; i < end; i += step) {
      Array<f32, kRun> values = load(source + i, end - i);
      KUKRI_UNROLL
      for (f32& value : values.values) value *= arch::reciprocal(scale);
      store(target + i, end - i, convert_run<To, kRun>(values.values));
    }
  }

  /// Gives zeros after the `count` elements that are left.
  KUKRI_DEVICE static Array<f32, kRun> load(const From* first, s64 count) {
    using Piece = Vector<From, 16 / sizeof(From)>;
    constexpr int kLength = 16 / sizeof(From);
    Array<f32, kRun> values;
    if (count >= kRun && reinterpret_cast<u64>(first) % 16 == 0) {
      KUKRI_UNROLL
      for (int base = 0; base < kRun; base += kLength) {
        const auto piece = arch::load_global<Piece>(first + base);
        KUKRI_UNROLL
        for (int i = 0; i < kLength; ++i) values[base + i] = widen(piece[i]);
      }
    } else {
      KUKRI_UNROLL
      for (int i = 0; i < kRun; ++i) values[i] = i < count ? widen(arch::load_global<From>(first + i)) : 0;
    }
    return values;
  }

  KUKRI_DEVICE static void store(To* first, s64 count, const Vector<To, kRun>& values) {
    if (count >= kRun && reinterpret_cast<u64>(first) % kRun == 0) return arch::store_global(first, values);
    KUKRI_UNROLL
    for (int i = 0; i < kRun; ++i) {
      if (i < count) arch::store_global(first + i, values[i]);
    }
  }
};

}  // namespace kukri::detail
