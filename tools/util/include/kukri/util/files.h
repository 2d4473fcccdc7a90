/// @file
/// Whole files as strings. Failures are thrown as `std::system_error`, which names the file.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <system_error>

namespace kukri::util {

/// A file, a pipe or a device that has more than `most_bytes` fails with `std::errc::file_too_large`.
inline std::string read_file(const std::filesystem::path& path, std::uintmax_t most_bytes = UINTMAX_MAX) {
  namespace fs = std::filesystem;
  const auto failure = [&](int code) {
    return std::system_error(code, std::generic_category(), "cannot read " + path.string());
  };
  std::ifstream file(path, std::ios::binary);
  if (!file) throw failure(errno);
  if (fs::is_regular_file(path) && fs::file_size(path) > most_bytes) throw failure(EFBIG);
  std::string contents;
  for (std::array<char, 1 << 14> piece{}; file;) {
    if (file.read(piece.data(), piece.size()).bad()) throw failure(errno);
    if (contents.size() + file.gcount() > most_bytes) throw failure(EFBIG);
    contents.append(piece.data(), file.gcount());
  }
  return contents;
}

inline void write_file(const std::filesystem::path& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  file << contents;
  file.close();
  if (file.fail()) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

/// The absolute path, with no links, of the file that writing to `path` changes or makes.
inline std::filesystem::path follow_links(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  fs::path target = fs::weakly_canonical(fs::absolute(path));
  // What remains is a link to a file that does not exist yet.
  for (int links = 0; fs::is_symlink(target); ++links) {
    if (links == 40) throw std::system_error(ELOOP, std::generic_category(), "cannot follow " + path.string());
    target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target));
  }
  return target;
}

/// Readers see the old file or the new one, never a part. A link is followed, and permissions are kept.
inline void replace_file(const std::filesystem::path& path, std::string_view contents) {
  namespace fs = std::filesystem;
  const fs::path target = follow_links(path);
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
