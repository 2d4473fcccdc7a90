/// @file
/// The header of packed weights, and the parameters of the kernel that packs them.
#pragma once

#include <kukri/core/matrix_view.h>
#include <kukri/core/weight_format.h>

namespace kukri::detail {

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

struct PackJob {
  static constexpr int kThreads = 256;

  WeightHeader header;
  WeightFormat format;
  AnyView values;
  AnyView scales;
  AnyView zero_points;
  char* target;
  s64 words;  ///< Of 32 bits, with the header's.
};

}  // namespace kukri::detail
