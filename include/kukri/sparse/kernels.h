/// @file
/// The kernels that check that a matrix is 2:4, and that decompress one.
#pragma once

#include <kukri/kernel/fill.h>
#include <kukri/sparse/jobs.h>
#include <kukri/sparse/parts.h>

namespace kukri::detail {

struct CrowdingKernel {
  using Job = CrowdingJob;
  static constexpr int kBlocksPerSm = 4;

  KUKRI_DEVICE static void run(const Job& job) {
    const DenseGroups& dense = job.dense;
    s64 first = s64{arch::block_index()} * Job::kThreads + arch::thread_index();
    while (first < dense.count() && !is_crowded(dense, first)) first += s64{arch::block_count()} * Job::kThreads;
    arch::store_shared(arch::shared_base() + 8 * arch::thread_index(), first);
    arch::sync_block();
    if (arch::thread_index() > 0) return;
    for (int i = 1; i < Job::kThreads; ++i) first = smaller(first, arch::load_shared<s64>(arch::shared_base() + 8 * i));
    arch::store_global(job.firsts + arch::block_index(), smaller(first, dense.count()));
  }

 private:
  KUKRI_DEVICE static bool is_crowded(const DenseGroups& dense, s64 number) {
    const s64 line = number / dense.per_line();
    const auto bits = dense.read(line / dense.view.rows, line % dense.view.rows, number - line * dense.per_line());
    int others = 0;
    KUKRI_UNROLL
    for (int i = 0; i < 4; ++i) others += dense.magnitude(bits[i]) != 0 ? 1 : 0;
    return others > 2;
  }
};

struct DecompressKernel {
  using Job = DecompressJob;
  static constexpr int kBlocksPerSm = 4;

  KUKRI_DEVICE static void run(const Job& job) {
    const AnyView& dense = job.dense.view;
    verify_header(job.compressed, SparseHeader::of(dense.type.element, dense.rows, dense.columns, dense.batch_count));
    for (s64 i = s64{arch::block_index()} * Job::kThreads + arch::thread_index(); i < job.pairs;
         i += s64{arch::block_count()} * Job::kThreads) {
      job.dense.element_bytes() == 2 ? write_group<u16>(job, i) : write_group<u8>(job, i);
    }
  }

 private:
  template <class Bits>
  KUKRI_DEVICE static void write_group(const Job& job, s64 number) {
    constexpr SparseRecord record{sizeof(Bits)};
    constexpr int kPairs = SparseRecord::kLines * record.groups();
    const char* const start = job.compressed + sizeof(SparseHeader) + number / kPairs * record.bytes();
    const auto pair = static_cast<int>(number % kPairs);
    const Coord at = record.pair_place(pair);
    const auto values = arch::load_global<Vector<Bits, 2>>(start + pair * 2 * sizeof(Bits));
    const int nibble = record.nibble(at);
    const u32 places =
        (arch::load_global<u8>(start + SparseRecord::kValueBytes + nibble / 2) ^ SparseRecord::kFlipped) >>
        nibble % 2 * 4;
    const RecordGrid::Corner corner = RecordGrid(job.dense).corner(number / kPairs);
    KUKRI_UNROLL
    for (u32 i = 0; i < 4; ++i) {
      const s64 k = 4 * (corner.group + at.n) + i;
      const Bits value = i == places % 4 ? values[0] : i == places / 4 % 4 ? values[1] : 0;
      if (corner.line + at.m < job.dense.view.rows && k < job.dense.view.columns)
        arch::store_global(job.dense.address(corner.batch, corner.line + at.m, k), value);
    }
  }
};

}  // namespace kukri::detail
