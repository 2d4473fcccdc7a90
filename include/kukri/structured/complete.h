/// @file
/// The kernel that writes a symmetric matrix out in full.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/core/convert.h>
#include <kukri/structured/complete_job.h>

namespace kukri::detail {

template <class Element>
struct CompleteKernel {
  using Job = CompleteJob;
  static constexpr int kBlocksPerSm = 4;

  KUKRI_DEVICE static void run(const Job& job) {
    arch::wait_for_earlier_kernels();
    arch::admit_next_kernel();
    for (s64 tile = arch::block_index(); tile < job.tiles; tile += arch::block_count()) {
      const s64 line = tile / job.tiles_per_line;
      const auto batch = static_cast<int>(line / job.tiles_per_line);
      const Coord corner{static_cast<int>(line % job.tiles_per_line) * kSide,
                         static_cast<int>(tile % job.tiles_per_line) * kSide};
      if (depth_in(job.uplo, corner.m, corner.n) < 0) continue;
      read(job, batch, corner);
      arch::sync_block();
      write(job, batch, corner);
      if (corner.m != corner.n) write(job, batch, {corner.n, corner.m});
      arch::sync_block();
    }
  }

 private:
  static constexpr int kBytes = sizeof(Element);
  static constexpr int kSide = Job::side(kBytes);
  static constexpr int kPasses = kSide * kSide / Job::kThreads;

  /// The thread's place in a tile.
  KUKRI_DEVICE static Coord place(int pass) {
    return {pass * (Job::kThreads / kSide) + arch::thread_index() / kSide, arch::thread_index() % kSide};
  }

  /// A line is padded by one bank or one element, so that a column lies in all banks.
  KUKRI_DEVICE static SharedAddress address(int line, int position) {
    return arch::shared_base() + line * (kSide * kBytes + larger(4, kBytes)) + position * kBytes;
  }

  KUKRI_DEVICE static void read(const Job& job, int batch, Coord corner) {
    const char* const matrix = job.source.matrix(batch);
    Array<Element, kPasses> elements{};
    KUKRI_UNROLL
    for (int i = 0; i < kPasses; ++i) {
      const Coord at{corner.m + place(i).m, corner.n + place(i).n};
      if (larger(at.m, at.n) < job.extent && depth_in(job.uplo, at.m, at.n) >= 0)
        elements[i] = arch::load_global<Element>(matrix + at.m * job.source.line_stride + s64{at.n} * kBytes);
    }
    KUKRI_UNROLL
    for (int i = 0; i < kPasses; ++i) arch::store_shared(address(place(i).m, place(i).n), elements[i]);
  }

  KUKRI_DEVICE static void write(const Job& job, int batch, Coord corner) {
    char* const matrix = job.target.matrix(batch);
    KUKRI_UNROLL
    for (int i = 0; i < kPasses; ++i) {
      const auto [line, position] = place(i);
      const Coord at{corner.m + line, corner.n + position};
      const int depth = depth_in(job.uplo, at.m, at.n);
      auto element = arch::load_shared<Element>(depth >= 0 ? address(line, position) : address(position, line));
      if (job.hermitian) element = as_hermitian(element, job.transposes ? -depth : depth);
      if (at.m < job.extent && at.n / (16 / kBytes) <= (job.extent - 1) / (16 / kBytes))
        arch::store_global(matrix + at.m * job.target.line_stride + s64{at.n} * kBytes, element);
    }
  }
};

}  // namespace kukri::detail
