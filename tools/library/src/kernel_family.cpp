#include "kernel_family.h"

#include <kukri/core/repack_job.h>

#include <tuple>

#include "compiler.h"
#include "registry.h"

namespace kukri::library::internal {
namespace {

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

Status KernelFamily::kernels(int index, const Operation& operation, const DeviceInfo& device, KernelHandle*& kernel,
                             KernelHandle*& repack) {
  Loaded& loaded = loaded_[index];
  if (loaded.kernel == nullptr) {
    const Blueprint& blueprint = blueprints_[index];
    KUKRI_TRY(find_repack(blueprint, device.arch, repack));
    KUKRI_TRY(find_kernel(gemm_source(operation, compiled_part(blueprint.config)), blueprint.threads,
                          blueprint.shared_bytes, device.arch, kernel));
    KUKRI_TRY(detail::prepare_kernel(*kernel, blueprint, device));
    loaded.repack = repack;
    loaded.kernel = kernel;
  }
  kernel = loaded.kernel;
  repack = loaded.repack;
  return {};
}

}  // namespace kukri::library::internal
