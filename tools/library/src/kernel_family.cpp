#include "kernel_family.h"

#include <kukri/choice/short_list.h>

#include <tuple>

#include "background.h"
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

Status load_program(const Program& program, int arch, KernelHandle*& kernel) {
  return find_kernel(program.source, program.threads, program.shared_bytes, arch, kernel);
}

Status compile(const OperationKind& kind, const DeviceInfo& device, CompiledKernel& kernel) {
  const std::vector<Program> programs = programs_of(kind, kernel.blueprint);
  KUKRI_TRY(load_program(programs[0], device.arch, kernel.gemm));
  KUKRI_TRY(prepare_kernel(*kernel.gemm, kernel.blueprint, device));
  for (const Program& program : std::span(programs).subspan(1)) {
    detail::Pass& pass = kernel.passes[kernel.pass_count++] = program.pass;
    KUKRI_TRY(load_program(program, device.arch, pass.kernel));
  }
  return {};
}

}  // namespace

Status list_blueprints(const OperationKind& kind, const Config& request, Breadth breadth, const DeviceInfo& device,
                       std::vector<Blueprint>& blueprints) {
  std::vector<Config> configs;
  KUKRI_TRY(list_candidates(request, kind.signature, breadth, configs));
  Status refusal;
  for (const Config& config : configs) {
    const bool has_better = breadth == Breadth::ShortList && !blueprints.empty() && blueprints[0].specialized();
    if (has_better && detail::is_for_older_gpus(config)) continue;
    const Blueprint blueprint = make_blueprint(config, kind.signature);
    refusal = detail::check_device(blueprint, device);
    if (refusal.ok()) blueprints.push_back(blueprint);
  }
  return blueprints.empty() ? refusal : Status{};
}

std::vector<Source> sources_of(const OperationKind& kind, const std::vector<Blueprint>& blueprints) {
  std::vector<Source> sources;
  for (const Blueprint& blueprint : blueprints) {
    for (Program& program : programs_of(kind, blueprint)) {
      if (std::ranges::count(sources, program.source) == 0) sources.push_back(std::move(program.source));
    }
  }
  return sources;
}

Status KernelFamily::find(const OperationKind& kind, const Config& request, Breadth breadth, const DeviceInfo& device,
                          KernelFamily*& family) {
  static Registry<std::tuple<const OperationKind*, Config, Breadth, int>, KernelFamily> families;
  const u64 hash = hash_of(&kind, request.tile.m, request.tile.n, request.stages, request.slices, request.width);
  return families.get(hash, std::tuple(&kind, request, breadth, device.index), family, [&](auto& made) {
    std::vector<Blueprint> blueprints;
    KUKRI_TRY(list_blueprints(kind, request, breadth, device, blueprints));
    KernelHandle* repack = nullptr;
    KUKRI_TRY(load_program(repack_program(blueprints[0]), device.arch, repack));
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
    if (blueprints_.size() > 1)
      std::call_once(started_, [&] { compile_in_background(sources_of(kind_, blueprints_), device.arch); });
    auto made = std::make_unique<CompiledKernel>(CompiledKernel{blueprints_[index]});
    KUKRI_TRY(compile(kind_, device, *made));
    loaded.kernel = made.release();
  }
  kernel = loaded.kernel;
  return {};
}

}  // namespace kukri::library::internal
