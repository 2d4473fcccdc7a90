/// @file
/// The formats of quantised weights, their packed layout, and what writes it. docs/quantization.md describes it in
/// full.
#pragma once

#include <kukri/core/convert.h>
#include <kukri/core/matrix_view.h>
#include <kukri/core/needs.h>

namespace kukri {

/// The values are stored in packed weights, and never change. `E2M1` is the 4-bit float of MXFP4. `NF4` is QLoRA's 16
/// levels from -1 to 1, each rounded to the type of A.
enum class WeightType { None = 0, S4 = 1, U4 = 2, S8 = 3, U8 = 4, E4M3 = 5, E5M2 = 6, E2M1 = 7, NF4 = 8 };

/// A weight stands for (value - zero point) x scale, rounded once to the type of A.
struct WeightFormat {
  WeightType type = WeightType::None;
  /// The weights along K that share a scale and a zero point: 32, 64, a multiple of 128, or 0 for all of them.
  int group = 128;
  bool zero_points = false;  ///< For integer types alone.

  bool operator==(const WeightFormat&) const = default;
};

namespace detail {

inline constexpr int kWeightHeaderBytes = 128;

/// A *record* holds 64 bytes of each of 16 columns in the order of `mma()`'s first operand, and then their scales.
/// The records of the same columns make a line.
struct WeightRecord {
  static constexpr int kColumns = 16;
  static constexpr int kValueBytes = 1024;

  int bits;
  int depth;        ///< Along K.
  int scale_depth;  ///< That one entry of scales serves.
  int entry_bytes;
  int offset;  ///< What has been added to signed values and zero points, so that none is negative.
  bool floating;

  KUKRI_HOST_DEVICE constexpr explicit WeightRecord(const WeightFormat& format)
      : bits(format.type == WeightType::S4 || format.type == WeightType::U4 || format.type >= WeightType::E2M1 ? 4 : 8),
        depth(512 / bits),
        scale_depth(format.group == 32 || format.group == 64 ? format.group : depth),
        entry_bytes(format.zero_points ? 64 : 32),
        offset(format.type == WeightType::S4 || format.type == WeightType::S8 ? 1 << (bits - 1) : 0),
        floating(format.type >= WeightType::E4M3) {}

  KUKRI_HOST_DEVICE constexpr int bytes() const { return kValueBytes + depth / scale_depth * entry_bytes; }
  KUKRI_HOST_DEVICE constexpr int words() const { return bytes() / Encoding::kWordBytes; }

  constexpr Encoding encoding() const { return {kColumns, depth, bytes(), kWeightHeaderBytes, bits == 4 ? 100 : 140}; }

  /// The row and the column in the record of value number `i` of the 32 bits at `byte`. The last value has the
  /// highest row.
  KUKRI_HOST_DEVICE constexpr Coord place(int byte, int i) const {
    const int lane = byte % 512 / 16;
    const int own = byte / 512 * 16 + byte % 16;
    // It is element x of register j of a fragment.
    const int j = bits == 4 ? i % 4 : own % 8 / 2 + i / 2;
    const int x = bits == 4 ? i / 4 : i % 2;
    return {own / bits * 16 + j / 2 * 8 + lane % 4 * 2 + x, j % 2 * 8 + lane / 4};
  }

  /// Where in the record the zero point of a value is.
  KUKRI_HOST_DEVICE constexpr int zero_point_offset(Coord at) const {
    return kValueBytes + at.m / scale_depth * entry_bytes + at.n % 8 * (entry_bytes / 8) + at.n / 8 * 2 + 4;
  }
};

/// What a 4-bit code of `E2M1` or `NF4` stands for.
KUKRI_HOST_DEVICE constexpr f32 level_of(WeightType type, int code) {
  const f32 floats[] = {0, 0.5F, 1, 1.5F, 2, 3, 4, 6};
  const f32 quantiles[] = {
      -1,         -0.6961928F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F, -0.09105004F, 0,
      0.0795803F, 0.1609302F,  0.2461123F,   0.33791524F,  0.44070983F,  0.562617F,    0.72295684F,  1};
  return type == WeightType::NF4 ? quantiles[code] : code < 8 ? floats[code] : -floats[code - 8];
}

KUKRI_HOST_DEVICE constexpr bool is_valid(const WeightFormat& format) {
  return format.type > WeightType::None && format.type <= WeightType::NF4 &&
         (format.group == 32 || format.group == 64 || (format.group >= 0 && format.group % 128 == 0)) &&
         !(format.zero_points && WeightRecord(format).floating);
}

/// Its fields are stored in this order, little-endian, and followed by zeros.
struct WeightHeader {
  static constexpr u64 kMagic = 0x53545749524B554B;  // "KUKRIWTS"
  static constexpr u32 kVersion = 1;

  u64 magic = kMagic;
  u32 version = kVersion;
  u32 type = 0;
  u32 is_bf16 = 0;
  u32 zero_points = 0;
  s64 group = 0;
  s64 rows = 0;
  s64 columns = 0;
  s64 batch_count = 0;
  u64 spare[9]{};

  static constexpr int kUsedWords = 7;  ///< Of 64 bits.

  KUKRI_HOST_DEVICE static constexpr WeightHeader of(const WeightFormat& format, DataType element, s64 rows,
                                                     s64 columns, s64 batch_count) {
    return {.type = static_cast<u32>(format.type),
            .is_bf16 = element == DataType::BF16,
            .zero_points = format.zero_points,
            .group = format.group,
            .rows = rows,
            .columns = columns,
            .batch_count = batch_count};
  }
};
static_assert(sizeof(WeightHeader) == kWeightHeaderBytes);

/// A warp writes out the weights of a record.
struct UnpackJob {
  static constexpr int kThreads = 256;
  static constexpr int kSharedBytes = 0;

  const char* packed;
  AnyView dense;
  s64 per_line;  ///< Records.
  s64 lines;     ///< Of a matrix.

  KUKRI_HOST_DEVICE s64 records() const { return per_line * lines * dense.batch_count; }
};

template <class T, WeightFormat kFormat>
struct UnpackKernel;

/// Gives the packed weights, 32 bits at a time. What lies outside the matrix is zero bits.
template <class T>
struct WeightPacker {
  WeightHeader header;
  WeightFormat format;
  AnyView values;
  AnyView scales;
  AnyView zero_points;

  KUKRI_HOST_DEVICE u32 word(s64 index) const {
    const s64 offset = 4 * index - kWeightHeaderBytes;
    if (offset < 0) return reinterpret_bits<u32>(reinterpret_cast<const Array<u8, 4>*>(&header)[index]);
    const WeightRecord record(format);
    const s64 number = offset / record.bytes();
    const s64 per_line = ceil_div<s64>(header.rows, record.depth);
    const s64 lines = ceil_div<s64>(header.columns, WeightRecord::kColumns);
    const Corner corner{number % per_line * record.depth, number / per_line % lines * WeightRecord::kColumns,
                        number / per_line / lines};
    const auto byte = static_cast<int>(offset % record.bytes());
    return byte < WeightRecord::kValueBytes ? of_values(record, corner, byte)
                                            : of_entries(record, corner, byte - WeightRecord::kValueBytes);
  }

 private:
  /// Of a record.
  struct Corner {
    s64 k;
    s64 column;
    s64 batch;
  };

  KUKRI_HOST_DEVICE u32 of_values(const WeightRecord& record, const Corner& corner, int byte) const {
    u32 word = 0;
    for (int i = 0; i < 32 / record.bits; ++i) {
      const s64 k = corner.k + record.place(byte, i).m;
      const s64 column = corner.column + record.place(byte, i).n;
      if (k >= header.rows || column >= header.columns) continue;
      const u32 bits = read<u8>(values, record.bits == 4 ? k / 2 : k, column, corner.batch);
      word |= ((record.bits == 4 ? bits >> 4 * (k % 2) & 15 : bits) ^ record.offset) << record.bits * i;
    }
    return word;
  }

  KUKRI_HOST_DEVICE u32 of_entries(const WeightRecord& record, const Corner& corner, int byte) const {
    const int per_lane = record.entry_bytes / 8;
    const s64 k = corner.k + byte / record.entry_bytes * record.scale_depth;
    const s64 group = format.group > 0 ? k / format.group : 0;
    Array<T, 2> pair{};
    KUKRI_UNROLL
    for (int i = 0; i < 2; ++i) {
      const s64 column = corner.column + byte % record.entry_bytes / per_lane + 8 * i;
      if (k >= header.rows || column >= header.columns) continue;
      if (byte % per_lane == 0) {
        pair[i] = read<T>(scales, group, column, corner.batch);
      } else {
        const u8 zero = read<u8>(zero_points, group, column, corner.batch);
        pair[i] = convert<T>(record.offset > 0 ? record.offset + static_cast<s8>(zero) : zero);
      }
    }
    return reinterpret_bits<u32>(pair);
  }

  template <class Element>
  KUKRI_HOST_DEVICE static Element read(const AnyView& view, s64 row, s64 column, s64 batch) {
    return static_cast<const Element*>(view.data)[view.offset(row, column, view.batch_count > 1 ? batch : 0)];
  }
};

}  // namespace detail
}  // namespace kukri
