/// @file
/// The formats of quantised weights, and the sizes of their packed layout. docs/quantization.md describes it in full.
#pragma once

#include <kukri/core/shape.h>
#include <kukri/core/utility.h>

namespace kukri {

/// The values are stored in packed weights, and never change.
enum class WeightType { None = 0, S4 = 1, U4 = 2, S8 = 3, U8 = 4, E4M3 = 5, E5M2 = 6 };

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
  static constexpr int kWordBytes = 8;  ///< The elements in which a line is copied.

  int bits;
  int depth;        ///< Along K.
  int scale_depth;  ///< That one entry of scales serves.
  int entry_bytes;
  int offset;  ///< What has been added to signed values and zero points, so that none is negative.
  bool floating;

  KUKRI_HOST_DEVICE constexpr explicit WeightRecord(const WeightFormat& format)
      : bits(format.type == WeightType::S4 || format.type == WeightType::U4 ? 4 : 8),
        depth(512 / bits),
        scale_depth(format.group == 32 || format.group == 64 ? format.group : depth),
        entry_bytes(format.zero_points ? 64 : 32),
        offset(format.type == WeightType::S4 || format.type == WeightType::S8 ? 1 << (bits - 1) : 0),
        floating(format.type == WeightType::E4M3 || format.type == WeightType::E5M2) {}

  KUKRI_HOST_DEVICE constexpr int bytes() const { return kValueBytes + depth / scale_depth * entry_bytes; }
  KUKRI_HOST_DEVICE constexpr int words() const { return bytes() / kWordBytes; }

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

KUKRI_HOST_DEVICE constexpr bool is_valid(const WeightFormat& format) {
  return format.type > WeightType::None && format.type <= WeightType::E5M2 &&
         (format.group == 32 || format.group == 64 || (format.group >= 0 && format.group % 128 == 0)) &&
         !(format.zero_points && WeightRecord(format).floating);
}

}  // namespace detail
}  // namespace kukri
