/// @file
/// The hash behind cache keys and checksums.
#pragma once

#include <fmt/core.h>
#include <xxhash.h>

#include <string>
#include <string_view>

namespace kukri::library::internal {

inline constexpr std::size_t kDigestLength = 32;

/// 128 bits in hexadecimal.
inline std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace kukri::library::internal
