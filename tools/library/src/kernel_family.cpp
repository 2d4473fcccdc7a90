#include "kernel_family.h"

#include <kukri/kernel/combine_plan.h>

#include <tuple>

#include "compiler.h"
#include "registry.h"

namespace kukri::library::internal {

using detail::CompiledKernel;
using detail::DeviceInfo;
using detail::KernelHandle;

Status find_kernel(const Source& source, int threads, int shared_bytes, int arch, KernelHandle*& kernel) {
  static Registry<std::tuple<int, std::string, std::string>, KernelHandle> kernels;
  return kernels.get(hash_of(source.kernel, source.text), std::tie(arch, source.kernel, source.text), kernel,
                     [&](auto& handle) {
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

/// The kernel of `kernel.blueprint`, and the passes that its parts ask for.
Status compile(const OperationKind& kind, const DeviceInfo& device, CompiledKernel& kernel) {
  using namespace detail;
  const Blueprint& blueprint = kernel.blueprint;
  const Signature& signature = blueprint.signature;
  Source source = gemm_source(kind, compiled_part(blueprint.config));
  KUKRI_TRY(find_kernel(source, blueprint.threads, blueprint.shared_bytes, device.arch, kernel.gemm));
  KUKRI_TRY(prepare_kernel(*kernel.gemm, blueprint, device));
  KernelHandle* pass = nullptr;
  KUKRI_TRY(find_repack(blueprint, device.arch, pass));
  kernel.add<RepackParams>(*pass);
  if (blueprint.config.partition != Partition::Whole) {
    const Blueprint patch = patch_blueprint(blueprint);
    KUKRI_TRY(find_kernel(combine_source(std::move(source)), patch.threads, patch.shared_bytes, device.arch, pass));
    kernel.add<CombineJob<false>>(*pass);
  }
  for (int port = 0; port < signature.port_count; ++port) {
    if (!signature.ports[port].reduces()) continue;
    KUKRI_TRY(
        find_kernel(reduce_source(signature, port), ReduceJob::kThreads, ReduceJob::kSharedBytes, device.arch, pass));
    kernel.add<ReduceJob>(*pass, port);
  }
  if (kind.a.grouping == Grouping::AlongM) {
    KUKRI_TRY(find_kernel(clear_source(), ClearJob::kThreads, ClearJob::kSharedBytes, device.arch, pass));
    kernel.add<ClearJob>(*pass);
  }
  return {};
}

}  // namespace

Config compiled_part(Config config) {
#define KUKRI_X(Type, name, flag, meaning) config.name = {};
  KUKRI_LAUNCH_FIELDS(KUKRI_X)
#undef KUKRI_X
  return config;
}

Status KernelFamily::find(const OperationKind& kind, const Config& request, Breadth breadth, const DeviceInfo& device,
                          KernelFamily*& family) {
  static Registry<std::tuple<const OperationKind*, Config, Breadth, int>, KernelFamily> families;
  const u64 hash = hash_of(&kind, request.tile.m, request.tile.n, request.stages, request.slices);
  return families.get(hash, std::tuple(&kind, request, breadth, device.index), family, [&](auto& made) {
    std::vector<Config> configs;
    KUKRI_TRY(list_candidates(request, kind.signature, breadth, configs));
    std::vector<Blueprint> blueprints;
    Status refusal;
    for (const Config& config : configs) {
      const Blueprint blueprint = make_blueprint(config, kind.signature);
      refusal = detail::check_device(blueprint, device);
      if (refusal.ok()) blueprints.push_back(blueprint);
    }
    if (blueprints.empty()) return refusal;
    KernelHandle* repack = nullptr;
    KUKRI_TRY(find_repack(blueprints[0], device.arch, repack));
    made = std::make_unique<KernelFamily>(kind, std::move(blueprints), *repack);
    return Status{};
  });
}

KernelFamily::KernelFamily(const OperationKind& kind, std::vector<Blueprint> blueprints, KernelHandle& repack)
    : kind_(kind), blueprints_(std::move(blueprints)), loaded_(blueprints_.size()), repack_(repack) {
  for (const Blueprint& blueprint : blueprints_) pointers_.push_back(&blueprint);
}

Status KernelFamily::kernel(int index, const DeviceInfo& device, const CompiledKernel*& kernel) {
  Loaded& loaded = loaded_[index];
  kernel = loaded.kernel.load(std::memory_order_acquire);
  if (kernel != nullptr) return {};
  const std::scoped_lock lock(loaded.mutex);
  if (loaded.kernel == nullptr) {
    auto made = std::make_unique<CompiledKernel>(CompiledKernel{blueprints_[index]});
    KUKRI_TRY(compile(kind_, device, *made));
    loaded.kernel = made.release();
  }
  kernel = loaded.kernel;
  return {};
}

}  // namespace kukri::library::internal
