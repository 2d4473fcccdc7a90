/// @file
/// The kernels that can serve one request for one kind of operation.
#pragma once

#include <kukri/choice/choose.h>
#include <kukri/library/operation.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "candidates.h"
#include "kernel_parts.h"

namespace kukri::library::internal {

/// Compiles and loads a kernel, unless that has been done. It lives as long as the process.
Status find_kernel(const Source& source, int threads, int shared_bytes, int arch, detail::KernelHandle*& kernel);

/// The kernels that a request stands for and that a GPU can run. Of the device, only its architecture and its shared
/// memory matter.
Status list_blueprints(const OperationKind& kind, const Config& request, Breadth breadth,
                       const detail::DeviceInfo& device, std::vector<Blueprint>& blueprints);

/// All that must be compiled for them.
std::vector<Source> sources_of(const OperationKind& kind, const std::vector<Blueprint>& blueprints);

/// Lives as long as the process. Once any of its kernels is needed, the others are compiled in the background.
class KernelFamily {
 public:
  static Status find(const OperationKind& kind, const Config& request, Breadth breadth,
                     const detail::DeviceInfo& device, KernelFamily*& family);

  KernelFamily(const OperationKind& kind, std::vector<Blueprint> blueprints, detail::KernelHandle& repack);

  const OperationKind& kind() const { return kind_; }
  detail::Candidates candidates() const { return {pointers_.data(), static_cast<int>(pointers_.size()), repack_}; }
  const Blueprint& blueprint(int index) const { return blueprints_[index]; }

  /// Gives a candidate's kernels, with the GEMM kernel ready on the family's device.
  Status kernel(int index, const detail::DeviceInfo& device, const detail::CompiledKernel*& kernel);

 private:
  struct Loaded {
    std::mutex mutex;
    std::atomic<const detail::CompiledKernel*> kernel;
  };

  const OperationKind& kind_;
  std::vector<Blueprint> blueprints_;
  std::vector<const Blueprint*> pointers_;
  std::vector<Loaded> loaded_;
  detail::KernelHandle& repack_;
  std::once_flag started_;
};

}  // namespace kukri::library::internal
