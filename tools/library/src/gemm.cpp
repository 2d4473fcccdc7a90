#include <kukri/choice/choice_memo.h>
#include <kukri/device/launch.h>
#include <kukri/library/gemm.h>
#include <kukri/util/cores.h>

#include <map>

#include "background.h"
#include "compiler.h"
#include "guarded.h"
#include "kernel_family.h"
#include "tuning_table.h"

namespace kukri::library {
namespace {

using namespace internal;
using namespace detail;

/// Checks an operation and, unless there is nothing to write, calls `body(call, device)`.
template <class Body>
Status with_call(const Operation& operation, const Options& options, Body body) {
  return guarded([&] {
    const Call call = operation.call();
    KUKRI_TRY(check_call(call, options));
    if (call.idle()) return Status{};
    DeviceInfo device;
    KUKRI_TRY(current_device(device, options.stream));
    const RelaxedCapture relaxed;
    return body(call, device);
  });
}

/// What a call is after.
enum class Goal { Launch, Compile, Describe };

Status run_on(KernelFamily& family, const Call& call, const Options& options, const DeviceInfo& device,
              Workspace& workspace, Goal goal, Plan* plan) {
  Choice choice;
  if (!call.empty()) {
    const ChoiceMemo memo(&family, call, options, device);
    KUKRI_TRY(memo.recall(choice, [&] { return choose(family.candidates(), call, options, device, choice); }));
  }
  const CompiledKernel* kernel = nullptr;
  if (goal != Goal::Describe) KUKRI_TRY(family.kernel(choice.index, device, kernel));
  const Launch launch{call, options, device, family.blueprint(choice.index), choice};
  if (goal == Goal::Launch) return launch.enqueue(*kernel, workspace);
  *plan = launch.describe(&family);
  plan->pinned.kind = &family.kind();
  return {};
}

/// Whether a Config from a tuning file computes what the caller is promised.
bool may_serve(const Config& tuned, const Config& request, const Options& options) {
  const bool splits = launched_cluster(tuned).k > 1 || tuned.slices > 1 || tuned.partition > Partition::Whole;
  return tuned.math == request.math && !options.batch_invariant && (!splits || request.math != Math::Saturating);
}

Status run(const Operation& operation, const Options& options, const Config& request, Goal goal, Plan* plan = nullptr) {
  if (plan != nullptr)
    *plan = {.config = request, .explanation = "there is nothing to compute", .pinned = {.kind = &operation.kind()}};
  return with_call(operation, options, [&](const Call& call, const DeviceInfo& device) {
    const bool is_open = request == Config{.math = request.math};
    const std::optional<Config> tuned =
        is_open ? tuned_config(operation.kind(), call, request.math, device) : std::nullopt;
    return with_workspace(call, options, [&](const Options& limited, Workspace& workspace) {
      const auto attempt = [&](const Config& config) {
        KernelFamily* family = nullptr;
        KUKRI_TRY(KernelFamily::find(operation.kind(), config, Breadth::ShortList, device, family));
        return run_on(*family, call, limited, device, workspace, goal, plan);
      };
      if (tuned && may_serve(*tuned, request, options)) {
        // A refusal has launched nothing.
        const Status status = attempt(*tuned);
        if (status.ok() || status.code() == StatusCode::CudaError) return status;
      }
      return attempt(request);
    });
  });
}

Status rank_within(Breadth breadth, const Operation& operation, const Options& options, const Config& request,
                   std::vector<Config>& configs) {
  configs.clear();
  return with_call(operation, options, [&](const Call& call, const DeviceInfo& device) {
    KernelFamily* family = nullptr;
    KUKRI_TRY(KernelFamily::find(operation.kind(), request, breadth, device, family));
    if (call.empty()) return Status{};
    std::multimap<double, Config> timed;
    Choice best;
    KUKRI_TRY(choose(family->candidates(), call, options, device, best, [&](const Choice& choice, double time) {
      timed.emplace(time, settle(family->blueprint(choice.index).config, choice, call.shape()));
    }));
    for (const auto& [time, config] : timed) configs.push_back(config);
    return Status{};
  });
}

int number_before(const std::string& log, const char* words) {
  const std::size_t end = log.find(words);
  return end == std::string::npos ? 0 : std::stoi(log.substr(log.rfind(' ', end - 1)));
}

}  // namespace

Status gemm(const Operation& operation, const Options& options, const Config& request) {
  return run(operation, options, request, Goal::Launch);
}

Status prepare(const Operation& operation, const Options& options, const Config& request, Plan& plan) {
  return run(operation, options, request, Goal::Compile, &plan);
}

Status prepare_all(const Operation& operation, const Config& request, int arch) {
  if (operation.signature().port_count == 0) return {StatusCode::InvalidArgument, "the operation is empty"};
  if (arch != 0 && arch < 80)
    return {StatusCode::InvalidArgument, "arch is %d; it must be 0, or a compute capability from 80 on", arch};
  return guarded([&] {
    const OperationKind& kind = operation.kind();
    DeviceInfo device{.arch = arch, .shared_bytes = shared_capacity(1)};
    if (arch == 0) KUKRI_TRY(current_device(device));
    std::vector<Blueprint> blueprints;
    KUKRI_TRY(list_blueprints(kind, request, Breadth::ShortList, device, blueprints));
    const std::vector<Source> sources = sources_of(kind, blueprints);
    std::vector<Source> wanted = sources;
    std::erase_if(wanted, [&](const Source& source) { return !cache_wants(kLoadedCompiler, source, device.arch); });
    KUKRI_TRY(compile_all(wanted, device.arch, util::count_cores()));
    if (arch != 0) {
      const auto is_kept = [&](const Source& source) { return cache_has(kLoadedCompiler, source, arch); };
      if (std::ranges::all_of(sources, is_kept)) return Status{};
      return Status{StatusCode::CompileError,
                    "cannot write the kernel cache; set KUKRI_CACHE_DIR to a writable folder"};
    }
    const RelaxedCapture relaxed;
    KernelFamily* family = nullptr;
    KUKRI_TRY(KernelFamily::find(kind, request, Breadth::ShortList, device, family));
    for (int i = 0; i < family->candidates().count; ++i) {
      const CompiledKernel* kernel = nullptr;
      KUKRI_TRY(family->kernel(i, device, kernel));
      KUKRI_TRY(kernel->load_passes(device));
    }
    return Status{};
  });
}

Status plan_gemm(const Operation& operation, const Options& options, const Config& request, Plan& plan) {
  return run(operation, options, request, Goal::Describe, &plan);
}

Status launch_gemm(const Plan& plan, const Operation& operation, const Options& options) {
  const Pinned& pinned = plan.pinned;
  if (pinned.kind != &operation.kind())
    return {StatusCode::InvalidArgument, "the plan was not made for these types and this functor"};
  return guarded([&] {
    return launch_pinned(pinned, operation.call(), options,
                         [&](const DeviceInfo& device, const CompiledKernel*& kernel) {
                           return static_cast<KernelFamily*>(const_cast<void*>(pinned.list))
                               ->kernel(pinned.choice.index, device, kernel);
                         });
  });
}

Status rank(const Operation& operation, const Options& options, const Config& request, std::vector<Config>& configs,
            Breadth breadth) {
  KUKRI_TRY(rank_within(Breadth::ShortList, operation, options, request, configs));
  if (breadth == Breadth::ShortList || configs.empty()) return {};
  const Config chosen = configs[0];
  KUKRI_TRY(rank_within(breadth, operation, options, request, configs));
  std::erase(configs, chosen);
  configs.insert(configs.begin(), chosen);
  return {};
}

Status choose_from_short_list(const Operation& operation, const Options& options, const Config& request,
                              Config& config) {
  std::vector<Config> configs;
  KUKRI_TRY(rank_within(Breadth::ShortList, operation, options, request, configs));
  config = configs.empty() ? request : configs[0];
  return {};
}

Status inspect(const Operation& operation, const Config& config, Resources& resources, int arch) {
  return guarded([&] {
    std::vector<Config> candidates;
    KUKRI_TRY(list_candidates(config, operation.signature(), Breadth::ShortList, candidates));
    Image image;
    KUKRI_TRY(cached_image(kNvrtc, gemm_source(operation.kind(), compiled_part(candidates[0])), arch, image));
    resources = {.registers = number_before(image.log, " registers, "),
                 .spilled_bytes = number_before(image.log, " bytes stack frame"),
                 .shared_bytes = make_blueprint(candidates[0], operation.signature()).shared_bytes,
                 .serialized = image.log.find("Potential Performance Loss") != std::string::npos};
    return Status{};
  });
}

}  // namespace kukri::library
