/// @file
/// A folder of compiled kernels that processes share.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "descriptor.h"

namespace kukri::library::internal {

/// An entry is a file that appears whole, by renaming, and carries a checksum. Past the capacity, the entries that
/// were used longest ago are removed. Other files in the folder are never touched.
class DiskCache {
 public:
  DiskCache(std::filesystem::path folder, std::uintmax_t capacity) : folder_(std::move(folder)), capacity_(capacity) {}

  /// One gibibyte in `$KUKRI_CACHE_DIR`, `$XDG_CACHE_HOME/kukri` or `$HOME/.cache/kukri`.
  static DiskCache from_environment();

  /// Nothing if the entry is missing or damaged.
  std::optional<std::string> load(const std::string& key) const;

  /// The first failure is reported on stderr, and none is an error.
  void store(const std::string& key, std::string_view value);

  /// Whether the entry is missing, and the folder can be written.
  bool wants(const std::string& key) const;

  /// While one lives, other threads and processes wait to make theirs for the same key. One that is killed lets them go
  /// on. In a folder that cannot be written, nobody waits.
  class Claim {
   public:
    Claim(const DiskCache& cache, const std::string& key);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    std::filesystem::path path_;
    Descriptor file_;
  };

 private:
  void make_folder() const;
  bool can_write() const;
  std::filesystem::path path_of(const std::string& key) const;
  void write(const std::string& key, std::string_view value) const;
  void trim() const;

  std::filesystem::path folder_;
  std::uintmax_t capacity_;
  std::atomic_flag warned_;
};

}  // namespace kukri::library::internal
