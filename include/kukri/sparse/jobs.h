/// @file
/// What the kernels that compress and decompress are given, and the rule by which elements are kept.
#pragma once

#include <kukri/sparse/format.h>

namespace kukri::detail {

/// A dense matrix as groups of bits. Its rows are the lines of the sparse one.
struct DenseGroups {
  AnyView view;

  /// The table of `size_of()` would take local memory.
  KUKRI_HOST_DEVICE int element_bytes() const {
    return view.type.element == DataType::F16 || view.type.element == DataType::BF16 ? 2 : 1;
  }

  KUKRI_HOST_DEVICE s64 per_line() const { return ceil_div<s64>(view.columns, 4); }
  KUKRI_HOST_DEVICE s64 count() const { return view.batch_count * view.rows * per_line(); }

  KUKRI_HOST_DEVICE char* address(s64 batch, s64 line, s64 k) const {
    return static_cast<char*>(const_cast<void*>(view.data)) + view.offset(line, k, batch) * element_bytes();
  }

  /// What lies outside the matrix is zero.
  KUKRI_HOST_DEVICE Array<u32, 4> read(s64 batch, s64 line, s64 group) const {
    Array<u32, 4> bits{};
    KUKRI_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (line >= view.rows || 4 * group + i >= view.columns) continue;
      const char* const element = address(batch, line, 4 * group + i);
      bits[i] = element_bytes() == 2 ? *reinterpret_cast<const u16*>(element) : *reinterpret_cast<const u8*>(element);
    }
    return bits;
  }

  /// It orders as the absolute value does, with NaN on top.
  KUKRI_HOST_DEVICE u32 magnitude(u32 bits) const {
    if (view.type.element == DataType::U8) return bits;
    if (view.type.element == DataType::S8) return bits < 128 ? bits : 256 - bits;
    return bits & (element_bytes() == 2 ? 0x7FFF : 0x7F);
  }

  /// Whether fewer than two of the others are larger, or as large and earlier.
  KUKRI_HOST_DEVICE bool keeps(const Array<u32, 4>& bits, int i) const {
    int ahead = 0;
    KUKRI_UNROLL
    for (int j = 0; j < 4; ++j) ahead += magnitude(bits[j]) + (j < i ? 1 : 0) > magnitude(bits[i]) ? 1 : 0;
    return ahead < 2;
  }
};

/// Where the records of a matrix are.
struct RecordGrid {
  SparseRecord record;
  s64 per_line;
  s64 lines;

  KUKRI_HOST_DEVICE explicit RecordGrid(const DenseGroups& dense)
      : record{dense.element_bytes()},
        per_line(ceil_div<s64>(dense.view.columns, record.depth())),
        lines(ceil_div<s64>(dense.view.rows, SparseRecord::kLines)) {}

  struct Corner {
    s64 batch;
    s64 line;
    s64 group;
  };

  KUKRI_HOST_DEVICE Corner corner(s64 number) const {
    const s64 line = number / per_line;
    return {line / lines, line % lines * SparseRecord::kLines, (number - line * per_line) * record.groups()};
  }
};

/// Gives the compressed matrix, 32 bits at a time.
struct Compressor {
  SparseHeader header;
  DenseGroups dense;

  KUKRI_HOST_DEVICE u32 word(s64 index) const {
    const s64 offset = 4 * index - s64{sizeof header};
    if (offset < 0) return reinterpret_bits<u32>(reinterpret_cast<const Array<u8, 4>*>(&header)[index]);
    const RecordGrid grid(dense);
    const SparseRecord record = grid.record;
    const RecordGrid::Corner corner = grid.corner(offset / record.bytes());
    const auto byte = static_cast<int>(offset % record.bytes());
    const bool of_values = byte < SparseRecord::kValueBytes;
    const int field_bits = of_values ? 8 * record.element_bytes : 2;
    u32 word = 0;
    for (int shift = 0, pair = 0; shift < 32; ++pair) {
      const Coord at = of_values ? record.pair_place(byte / (2 * record.element_bytes) + pair)
                                 : record.nibble_place(2 * (byte - SparseRecord::kValueBytes) + pair);
      const Array<u32, 4> bits = dense.read(corner.batch, corner.line + at.m, corner.group + at.n);
      KUKRI_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (!dense.keeps(bits, i)) continue;
        word |= (of_values ? bits[i] : i) << shift;
        shift += field_bits;
      }
    }
    return of_values ? word : word ^ SparseRecord::kFlipped;
  }
};

/// Each block tells the first of its groups that has three or four elements other than zero, or else their count.
struct CrowdingJob {
  static constexpr int kThreads = 256;
  static constexpr int kSharedBytes = 8 * kThreads;
  static constexpr int kMostBlocks = 512;

  DenseGroups dense;
  s64* firsts;
};

/// A thread writes out a group.
struct DecompressJob {
  static constexpr int kThreads = 256;
  static constexpr int kSharedBytes = 0;

  const char* compressed;
  DenseGroups dense;
  s64 pairs;  ///< In all records.
};

struct CrowdingKernel;
struct DecompressKernel;

}  // namespace kukri::detail
