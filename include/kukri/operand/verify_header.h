/// @file
/// The kernel's own check of a stored operand, which the host cannot always read.
#pragma once

#include <kukri/arch/memory.h>
#include <kukri/arch/thread.h>

namespace kukri::detail {

/// Whether a buffer starts with the first `Header::kUsedWords` words of a header.
template <class Header>
KUKRI_DEVICE bool starts_with(const char* buffer, const Header& header) {
  const auto expected = reinterpret_bits<Array<u64, sizeof(Header) / 8>>(header);
  u64 differences = 0;
  KUKRI_UNROLL
  for (int i = 0; i < Header::kUsedWords; ++i)
    differences |= expected[i] ^ arch::load_global<u64>(buffer + sizeof(u64) * i);
  return differences == 0;
}

}  // namespace kukri::detail
