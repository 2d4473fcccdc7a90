/// @file
/// Lists of row or column numbers in device memory.
#pragma once

#include <kukri/core/utility.h>

namespace kukri {

/// Integers of 32 or 64 bits in device memory, each of which names a row or a column. One that names none, such as -1,
/// is skipped.
struct IndexList {
  const void* data = nullptr;
  int count = 0;
  int bytes = 4;  ///< Of each.

  IndexList() = default;

  template <class T>
    requires(static_cast<T>(-1) < 0 && T{1} / 2 == 0 && (sizeof(T) == 4 || sizeof(T) == 8))
  KUKRI_HOST_DEVICE constexpr IndexList(const T* data, int count) : data(data), count(count), bytes(sizeof(T)) {}

  /// Entry `i`, or -1 unless that is from 0 to below `limit`.
  KUKRI_HOST_DEVICE int at(int i, int limit) const { return fetch(i).below(limit); }

  /// @cond
  // Nothing waits for an entry's load before `below()`.
  struct Entry {
    u32 low = ~0U;
    u32 last = ~0U;  // The high word, or the low one again.
    bool wide = false;

    KUKRI_HOST_DEVICE int below(int limit) const {
      return (!wide || last == 0) && low < static_cast<u32>(limit) ? static_cast<int>(low) : -1;
    }
  };

  KUKRI_HOST_DEVICE Entry fetch(int i) const {
    const u32* const words = static_cast<const u32*>(data) + s64{i} * (bytes / 4);
    return {words[0], words[bytes / 8], bytes == 8};
  }
  /// @endcond
};

}  // namespace kukri
