/// @file
/// The parameters of the kernel that fills a buffer.
#pragma once

#include <kukri/core/utility.h>

namespace kukri::detail {

/// `source.word(i)` gives the buffer's 32 bits number `i`.
template <class Source>
struct FillJob {
  static constexpr int kThreads = 256;
  static constexpr int kSharedBytes = 0;

  Source source;
  u32* target;
  s64 words;
};

template <class Source>
struct FillKernel;

}  // namespace kukri::detail
