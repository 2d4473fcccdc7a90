/// @file
/// The kernel that fills a buffer with a function of the index.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/kernel/fill_job.h>

namespace kukri::detail {

template <class Source>
struct FillKernel {
  using Job = FillJob<Source>;
  static constexpr int kBlocksPerSm = 1;

  KUKRI_DEVICE static void run(const Job& job) {
    for (s64 i = s64{arch::block_index()} * Job::kThreads + arch::thread_index(); i < job.words;
         i += s64{arch::block_count()} * Job::kThreads) {
      arch::store_global(job.target + i, job.source.word(i));
    }
  }
};

}  // namespace kukri::detail
