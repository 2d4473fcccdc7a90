/// @file
/// The kernel that writes zeros to the rows after the last group.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/operand/grouped.h>

namespace kukri::detail {

struct ClearKernel {
  using Job = ClearJob;
  static constexpr int kBlocksPerSm = 1;

  KUKRI_DEVICE static void run(const Job& job) {
    arch::admit_next_kernel();
    arch::wait_for_earlier_kernels();
    const int end = job.groups.last_end(job.rows);
    if (end == job.rows) return;

    constexpr int kWarps = ClearJob::kThreads / 32;
    const s64 skipped = job.row_major ? 0 : s64{end} * job.element_bytes;
    for (s64 line = (job.row_major ? end : 0) + s64{arch::block_index()} * kWarps + arch::thread_index() / 32;
         line < (job.row_major ? job.rows : job.columns); line += s64{arch::block_count()} * kWarps) {
      clear_bytes(job.target.matrix(0) + line * job.target.line_stride + skipped,
                  s64{job.row_major ? job.columns : job.rows} * job.element_bytes - skipped, arch::thread_index() % 32);
    }
  }

 private:
  /// All lanes of a warp call it.
  KUKRI_DEVICE static void clear_bytes(char* first, s64 bytes, int lane) {
    const s64 head = smaller<s64>(bytes, static_cast<s64>(-reinterpret_cast<u64>(first) % 16));
    const s64 tail = head + (bytes - head) / 16 * 16;
    if (lane < head) arch::store_global(first + lane, u8{});
    for (s64 byte = head + s64{16} * lane; byte < tail; byte += s64{16} * 32)
      arch::store_global(first + byte, Vector<u32, 4>{});
    if (tail + lane < bytes) arch::store_global(first + tail + lane, u8{});
  }
};

}  // namespace kukri::detail
