#include "nvrtc_library.h"

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>

namespace kukri::library::internal {
namespace {

void* open_nvrtc() {
  const std::string name = fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000);
  const char* const chosen = std::getenv("KUKRI_NVRTC");
  void* handle = dlopen(chosen != nullptr ? chosen : name.c_str(), RTLD_NOW);
  if (handle == nullptr && chosen == nullptr) handle = dlopen((KUKRI_TOOLKIT_LIBRARY_DIR "/" + name).c_str(), RTLD_NOW);
  if (handle != nullptr) return handle;
  throw std::runtime_error(
      fmt::format("NVRTC is missing ({}); install it, or set KUKRI_NVRTC to the path of {}", dlerror(), name));
}

Nvrtc load_nvrtc() {
  void* const handle = open_nvrtc();
  Nvrtc loaded;
#define KUKRI_X(name)                                                          \
  loaded.name = reinterpret_cast<decltype(loaded.name)>(dlsym(handle, #name)); \
  if (loaded.name == nullptr) throw std::runtime_error("the file that should be NVRTC lacks " #name);
  KUKRI_NVRTC_FUNCTIONS(KUKRI_X)
#undef KUKRI_X
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(loaded.nvrtcVersion), &info);
  loaded.path = std::filesystem::weakly_canonical(info.dli_fname);
  loaded.nvrtcVersion(&loaded.major, &loaded.minor);
  // NVRTC opens its builtins by name, which finds those beside it only if they are loaded already.
  const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", loaded.major, loaded.minor);
  dlopen((loaded.path.parent_path() / builtins).c_str(), RTLD_NOW);
  return loaded;
}

}  // namespace

const Nvrtc& nvrtc() {
  static const Nvrtc kLoaded = load_nvrtc();
  return kLoaded;
}

}  // namespace kukri::library::internal
