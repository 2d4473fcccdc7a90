/// @file
/// Where this library was loaded from. Its helpers lie beside it.
#pragma once

#include <dlfcn.h>

#include <filesystem>

namespace kukri::library::internal {

[[gnu::visibility("hidden")]] inline const std::filesystem::path& library_path() {
  static const std::filesystem::path kPath = [] {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(&library_path), &info);
    return std::filesystem::weakly_canonical(info.dli_fname);
  }();
  return kPath;
}

}  // namespace kukri::library::internal
