/// @file
/// The kernel that packs quantised weights. Its output is the format of docs/quantization.md.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>
#include <kukri/core/convert.h>
#include <kukri/core/weight_header.h>

namespace kukri::detail {

/// Makes the words of one record. What lies outside the matrix is zero bits.
template <class T>
class RecordPacker {
 public:
  KUKRI_DEVICE RecordPacker(const PackJob& job, s64 number) : job_(job), record_(job.format) {
    const s64 per_line = ceil_div<s64>(job.header.rows, record_.depth);
    const s64 lines = ceil_div<s64>(job.header.columns, WeightRecord::kColumns);
    k_ = number % per_line * record_.depth;
    column_ = number / per_line % lines * WeightRecord::kColumns;
    batch_ = number / per_line / lines;
  }

  KUKRI_DEVICE u32 word(int byte) const {
    return byte < WeightRecord::kValueBytes ? values(byte) : entries(byte - WeightRecord::kValueBytes);
  }

 private:
  KUKRI_DEVICE u32 values(int byte) const {
    u32 word = 0;
    for (int i = 0; i < 32 / record_.bits; ++i) {
      const Coord at = record_.place(byte, i);
      word |= value(k_ + at.m, column_ + at.n) << record_.bits * i;
    }
    return word;
  }

  KUKRI_DEVICE u32 value(s64 k, s64 column) const {
    if (k >= job_.header.rows || column >= job_.header.columns) return 0;
    const u32 byte = read<u8>(job_.values, record_.bits == 4 ? k / 2 : k, column);
    return (record_.bits == 4 ? byte >> 4 * (k % 2) & 15 : byte) ^ record_.offset;
  }

  KUKRI_DEVICE u32 entries(int byte) const {
    const int per_lane = record_.entry_bytes / 8;
    const s64 k = k_ + byte / record_.entry_bytes * record_.scale_depth;
    const s64 group = job_.format.group > 0 ? k / job_.format.group : 0;
    Array<T, 2> pair{};
    KUKRI_UNROLL
    for (int i = 0; i < 2; ++i) {
      const s64 column = column_ + byte % record_.entry_bytes / per_lane + 8 * i;
      if (k >= job_.header.rows || column >= job_.header.columns) continue;
      if (byte % per_lane == 0) {
        pair[i] = read<T>(job_.scales, group, column);
      } else {
        pair[i] = convert<T>(record_.offset + (record_.offset > 0 ? +read<s8>(job_.zero_points, group, column)
                                                                  : +read<u8>(job_.zero_points, group, column)));
      }
    }
    return reinterpret_bits<u32>(pair);
  }

  template <class Element>
  KUKRI_DEVICE Element read(const AnyView& view, s64 row, s64 column) const {
    return arch::load_global<Element>(static_cast<const Element*>(view.data) +
                                      view.offset(row, column, view.batch_count > 1 ? batch_ : 0));
  }

  const PackJob& job_;
  WeightRecord record_;
  s64 k_;
  s64 column_;
  s64 batch_;
};

template <class T>
KUKRI_HIDDEN __global__ void __launch_bounds__(PackJob::kThreads) pack_kernel(const __grid_constant__ PackJob job) {
  const int record_bytes = WeightRecord(job.format).bytes();
  for (s64 i = s64{arch::block_index()} * PackJob::kThreads + arch::thread_index(); i < job.words;
       i += s64{arch::block_count()} * PackJob::kThreads) {
    const s64 byte = 4 * i - kWeightHeaderBytes;
    arch::store_global(job.target + 4 * i,
                       byte < 0
                           ? reinterpret_bits<u32>(reinterpret_cast<const Array<u8, 4>*>(&job.header)[i])
                           : RecordPacker<T>(job, byte / record_bytes).word(static_cast<int>(byte % record_bytes)));
  }
}

}  // namespace kukri::detail
