/// @file
/// The kernels that can serve one request for one kind of operation.
#pragma once

#include <kukri/device/choose.h>
#include <kukri/library/operation.h>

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
  static Status find(const Operation& operation, const Config& request, Breadth breadth,
                     const detail::DeviceInfo& device, KernelFamily*& family);

  KernelFamily(std::vector<Blueprint> blueprints, detail::KernelHandle& repack);

  detail::Candidates candidates() const { return {pointers_.data(), static_cast<int>(pointers_.size()), repack_}; }
  const Blueprint& blueprint(int index) const { return blueprints_[index]; }

  /// Gives a candidate's kernels, with the GEMM kernel ready on the family's device.
  Status kernels(int index, const Operation& operation, const detail::DeviceInfo& device, detail::KernelSet& set);

 private:
  struct Loaded {
    std::mutex mutex;
    detail::KernelSet set;
  };

  std::vector<Blueprint> blueprints_;
  std::vector<const Blueprint*> pointers_;
  std::vector<Loaded> loaded_;
  detail::KernelHandle& repack_;
};

}  // namespace kukri::library::internal
