#include <kukri/device/cuda_status.h>

#include <deque>
#include <mutex>

#include "compiler.h"

namespace kukri::library::internal {

const Compiler& kLoadedCompiler = kNvrtc;

Status load_kernel(const Source& source, int arch, const void*& entry) {
  Image image;
  KUKRI_TRY(cached_image(kNvrtc, source, arch, image));
  // The runtime loads lazily, once per device, so it may read an image at any later time.
  static std::mutex mutex;
  static auto* const images = new std::deque<std::string>;
  const std::scoped_lock lock(mutex);
  const std::string& code = images->emplace_back(std::move(image.code));
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  KUKRI_TRY(detail::cuda_status(cudaLibraryLoadData(&library, code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
                                "load the compiled kernel"));
  KUKRI_TRY(detail::cuda_status(cudaLibraryEnumerateKernels(&kernel, 1, library), "find the compiled kernel"));
  entry = kernel;
  return {};
}

}  // namespace kukri::library::internal
