#include "kernel_family.h"

#include <kukri/core/clear_job.h>
#include <kukri/core/combine_shape.h>
#include <kukri/core/repack_job.h>

#include <tuple>

#include "compiler.h"
#include "registry.h"

namespace kukri::library::internal {

using detail::DeviceInfo;
using detail::KernelHandle;

Status find_kernel(const Source& source, int threads, int shared_bytes, int arch, KernelHandle*& kernel) {
  static Registry<std::tuple<int, std::string, std::string>, KernelHandle> kernels;
  return kernels.get(std::tie(arch, source.kernel, source.text), kernel, [&](auto& handle) {
    const void* entry = nullptr;
    KUKRI_TRY(load_kernel(source, arch, entry));
    handle = std::make_unique<KernelHandle>(entry, threads, shared_bytes);
    return Status{};
  });
}

namespace {

Status find_repack(const Blueprint& blueprint, int arch, KernelHandle*& kernel) {
  return find_kernel(repack_source(size_of(blueprint.signature.a.element), blueprint.arithmetic.split),
                     detail::RepackShape::kThreads, 0, arch, kernel);
}

}  // namespace

Config compiled_part(Config config) {
  config.slices = 0;
  config.raster = Raster::Auto;
  config.band = 0;
  config.early_start = Toggle::Auto;
  return config;
}

Status KernelFamily::find(const Operation& operation, const Config& request, Breadth breadth, const DeviceInfo& device,
                          KernelFamily*& family) {
  static Registry<std::tuple<Config, Signature, Breadth, int, std::size_t, std::string, std::string>, KernelFamily>
      families;
  const std::size_t bytes = operation.functor_bytes();
  const FunctorSource& functor = operation.functor();
  const auto key = std::tie(request, operation.signature(), breadth, device.index, bytes, functor.type, functor.code);
  return families.get(key, family, [&](auto& made) {
    std::vector<Config> configs;
    KUKRI_TRY(list_candidates(request, operation.signature(), breadth, configs));
    std::vector<Blueprint> blueprints;
    Status refusal;
    for (const Config& config : configs) {
      const Blueprint blueprint = make_blueprint(config, operation.signature());
      refusal = detail::check_device(blueprint, device);
      if (refusal.ok()) blueprints.push_back(blueprint);
    }
    if (blueprints.empty()) return refusal;
    KernelHandle* repack = nullptr;
    KUKRI_TRY(find_repack(blueprints[0], device.arch, repack));
    made = std::make_unique<KernelFamily>(std::move(blueprints), *repack);
    return Status{};
  });
}

KernelFamily::KernelFamily(std::vector<Blueprint> blueprints, KernelHandle& repack)
    : blueprints_(std::move(blueprints)), loaded_(blueprints_.size()), repack_(repack) {
  for (const Blueprint& blueprint : blueprints_) pointers_.push_back(&blueprint);
}

Status KernelFamily::kernels(int index, const Operation& operation, const DeviceInfo& device, detail::KernelSet& set) {
  Loaded& loaded = loaded_[index];
  const std::scoped_lock lock(loaded.mutex);
  set = loaded.set;
  if (set.gemm != nullptr) return {};
  const Blueprint& blueprint = blueprints_[index];
  Source source = gemm_source(operation, compiled_part(blueprint.config));
  KUKRI_TRY(find_repack(blueprint, device.arch, set.repack));
  KUKRI_TRY(find_kernel(source, blueprint.threads, blueprint.shared_bytes, device.arch, set.gemm));
  KUKRI_TRY(detail::prepare_kernel(*set.gemm, blueprint, device));
  if (blueprint.config.partition != Partition::Whole) {
    const Blueprint patch = detail::patch_blueprint(blueprint);
    KUKRI_TRY(
        find_kernel(combine_source(std::move(source)), patch.threads, patch.shared_bytes, device.arch, set.combine));
  }
  for (int port = 0; port < blueprint.signature.port_count; ++port) {
    const PortType& type = blueprint.signature.ports[port];
    if (!type.reduces()) continue;
    KUKRI_TRY(find_kernel(reduce_source(detail::reduction_type(blueprint.signature, port), type.matrix.element),
                          detail::ReduceJob::kThreads, detail::ReduceJob::kSharedBytes, device.arch, set.reduce[port]));
  }
  if (blueprint.signature.grouping() == Grouping::AlongM)
    KUKRI_TRY(find_kernel(clear_source(), detail::ClearJob::kThreads, 0, device.arch, set.clear));
  loaded.set = set;
  return {};
}

}  // namespace kukri::library::internal
