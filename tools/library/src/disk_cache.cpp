#include "disk_cache.h"

#include <fcntl.h>
#include <kukri/util/files.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "digest.h"

namespace kukri::library::internal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExtension = ".kukri-kernel";

fs::path environment_path(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path default_folder() {
  if (fs::path folder = environment_path("KUKRI_CACHE_DIR"); !folder.empty()) return folder;
  if (const fs::path folder = environment_path("XDG_CACHE_HOME"); !folder.empty()) return folder / "kukri";
  if (const fs::path folder = environment_path("HOME"); !folder.empty()) return folder / ".cache" / "kukri";
  return {};
}

}  // namespace

DiskCache DiskCache::from_environment() { return {default_folder(), std::uintmax_t{1} << 30}; }

fs::path DiskCache::path_of(const std::string& key) const { return folder_ / (key + kExtension); }

std::optional<std::string> DiskCache::load(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  std::string entry;
  try {
    entry = util::read_file(path_of(key));
  } catch (const std::system_error&) {
    return std::nullopt;
  }
  if (entry.size() < kDigestLength) return std::nullopt;
  std::string value = entry.substr(kDigestLength);
  if (!entry.starts_with(digest(key + value))) return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), read_only);
  return value;
}

void DiskCache::store(const std::string& key, std::string_view value) {
  try {
    write(key, value);
    trim();
  } catch (const std::system_error& error) {
    if (warned_.test_and_set()) return;
    fmt::print(stderr,
               "kukri: cannot write the kernel cache \"{}\" ({}); kernels are kept in memory only. "
               "Set KUKRI_CACHE_DIR to a writable folder.\n",
               folder_.string(), error.code().message());
  }
}

bool DiskCache::wants(const std::string& key) const { return can_write() && access(path_of(key).c_str(), F_OK) != 0; }

// Its file has an entry's extension, so one that a killed process leaves is trimmed in time.
DiskCache::Claim::Claim(const DiskCache& cache, const std::string& key)
    : path_(cache.path_of("." + key)),
      file_(cache.can_write() ? open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666) : -1) {
  while (flock(file_.get(), LOCK_EX) != 0 && errno == EINTR) continue;
}

DiskCache::Claim::~Claim() {
  if (file_.get() < 0) return;
  unlink(path_.c_str());
  // Closing would not do, if a forked child has the file open too.
  flock(file_.get(), LOCK_UN);
}

bool DiskCache::can_write() const {
  try {
    make_folder();
  } catch (const std::system_error&) {
    return false;
  }
  return access(folder_.c_str(), W_OK) == 0;
}

void DiskCache::make_folder() const {
  // Entries are code, so other users get no access to a folder that is made here.
  if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
}

void DiskCache::write(const std::string& key, std::string_view value) const {
  make_folder();
  // Its draft has an entry's extension, so one that a killed process leaves is trimmed in time.
  util::replace_file(path_of(key), digest(key + std::string(value)).append(value));
}

void DiskCache::trim() const {
  struct Entry {
    fs::file_time_type used;
    std::uintmax_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code gone;  // Other processes trim too.
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
    if (file.path().extension() != kExtension) continue;
    Entry entry{file.last_write_time(gone), file.file_size(gone), file.path()};
    if (!gone) entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, std::greater<>(), &Entry::used);
  std::uintmax_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > capacity_) fs::remove(entry.path, gone);
  }
}

}  // namespace kukri::library::internal
