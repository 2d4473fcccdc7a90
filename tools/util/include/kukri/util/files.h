/// @file
/// Whole files as strings. Failures are thrown as `std::system_error`, which names the file.
#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <system_error>

namespace kukri::util {

inline std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path))
    throw std::system_error(file ? EISDIR : errno, std::generic_category(), "cannot read " + path.string());
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

inline void write_file(const std::filesystem::path& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  file << contents;
  file.close();
  if (file.fail()) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

/// Readers see the old file or the new one, never a part. A link is followed, and permissions are kept.
inline void replace_file(const std::filesystem::path& path, std::string_view contents) {
  namespace fs = std::filesystem;
  const fs::path target = fs::weakly_canonical(path);
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old))
    throw std::system_error(EINVAL, std::generic_category(), path.string() + " is not an ordinary file");
  fs::path draft = target;
  draft.replace_filename("." + std::to_string(std::random_device()()) + target.filename().string());
  try {
    write_file(draft, contents);
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    fs::rename(draft, target);
  } catch (const std::system_error& error) {
    std::error_code never_made;
    fs::remove(draft, never_made);
    throw std::system_error(error.code(), "cannot write " + path.string());
  }
}

}  // namespace kukri::util
