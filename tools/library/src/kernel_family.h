/// @file
/// The kernels that can serve one request for one kind of operation.
#pragma once

#include <kukri/choice/choose.h>
#include <kukri/library/operation.h>

#include <atomic>
#include <mutex>
#include <vector>

#include "candidates.h"
#include "source.h"

namespace kukri::library::internal {

/// A Config without the fields that are kernel arguments.
Config compiled_part(Config config);

/// Compiles and loads a kernel, unless that has been done. It lives as long as the process.
Status find_kernel(const Source& source, int threads, int shared_bytes, int arch, detail::KernelHandle*& kernel);

/// Lives as long as the process. Its kernels are compiled when they are first needed.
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
};

}  // namespace kukri::library::internal
