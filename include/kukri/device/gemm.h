/// @file
/// The entry points: `Gemm`, which runs the kernel that you name, and `gemm()`, which picks one.
#pragma once

#include <kukri/arch/target.h>
#include <kukri/device/choice_memo.h>
#include <kukri/device/launch.h>
#include <kukri/device/short_list.h>
#include <kukri/kernel/components.h>
#include <kukri/kernel/reduce.h>
#include <kukri/kernel/repack.h>

namespace kukri {
namespace detail {

struct CompiledKernel {
  Blueprint blueprint;
  KernelSet set;
};

template <int kBytes, bool kSplit>
KUKRI_HIDDEN KernelHandle& repack_handle() {
  static KernelHandle handle(arch::kernel_entry<repack_kernel<kBytes, kSplit>>(), RepackShape::kThreads, 0);
  return handle;
}

template <class Kernel>
KUKRI_HIDDEN KernelHandle* combine_handle() {
  if constexpr (Kernel::Traits::kBlueprint.config.partition == Partition::Whole) {
    return nullptr;
  } else {
    constexpr Blueprint kPatch = Combine<Kernel>::Traits::kBlueprint;
    static KernelHandle handle(arch::kernel_entry<combine_kernel<Kernel>>(), kPatch.threads, kPatch.shared_bytes);
    return &handle;
  }
}

template <DataType kElement, bool kReduces>
KUKRI_HIDDEN KernelHandle* reduce_handle() {
  if constexpr (kReduces) {
    static KernelHandle handle(arch::kernel_entry<reduce_kernel<ElementOf<kElement>>>(), ReduceJob::kThreads,
                               ReduceJob::kSharedBytes);
    return &handle;
  } else {
    return nullptr;
  }
}

template <class Kernel, int... kPorts>
KUKRI_HIDDEN CompiledKernel* compiled(Indices<kPorts...> /*ports*/) {
  static constexpr Blueprint kBlueprint = Kernel::Traits::kBlueprint;
  static KernelHandle handle(arch::kernel_entry<gemm_kernel<Kernel>>(), kBlueprint.threads, kBlueprint.shared_bytes);
  static CompiledKernel kernel{kBlueprint,
                               {&repack_handle<size_of(kBlueprint.signature.a.element), kBlueprint.arithmetic.split>(),
                                &handle,
                                combine_handle<Kernel>(),
                                {reduce_handle<kBlueprint.signature.ports[kPorts].matrix.element,
                                               kBlueprint.signature.ports[kPorts].reduces()>()...}}};
  return &kernel;
}

/// Chooses among those of the kernels that the program has for the device.
KUKRI_HIDDEN inline Status choose_compiled(CompiledKernel* const* kernels, int count, const Call& call,
                                           const Options& options, const DeviceInfo& device, Choice& choice) {
  const Blueprint* blueprints[ShortList::kCapacity]{};
  Status refusal;
  bool any = false;
  for (int i = 0; i < count; ++i) {
    refusal = prepare_kernel(*kernels[i]->set.gemm, kernels[i]->blueprint, device);
    if (refusal.code() == StatusCode::CudaError) return refusal;
    if (refusal.ok()) blueprints[i] = &kernels[i]->blueprint;
    any = any || refusal.ok();
  }
  // The last kernel asks the least of a GPU, so its reason is the telling one.
  return any ? choose({blueprints, count, *kernels[0]->set.repack}, call, options, device, choice) : refusal;
}

/// Checks a call and launches it on the fastest of `count` kernels or, given a `plan`, only describes that launch.
/// The list lives as long as the program.
KUKRI_HIDDEN inline Status run(CompiledKernel* const* kernels, int count, const Call& call, const Options& options,
                               Plan* plan) {
  KUKRI_TRY(check_call(call, options));
  if (plan != nullptr) *plan = {.config = kernels[0]->blueprint.config, .explanation = "there is nothing to compute"};
  if (call.empty() && (plan != nullptr || !call.reduces())) return {};
  DeviceInfo device;
  KUKRI_TRY(current_device(device));
  if (call.empty()) return reduce_nothing(call, options, device, kernels[0]->blueprint, kernels[0]->set);
  const ChoiceMemo memo(static_cast<const void*>(kernels), call, options, device);
  if (memo.recall() == nullptr) {
    Choice choice;
    KUKRI_TRY(choose_compiled(kernels, count, call, options, device, choice));
    memo.keep(choice);
  }
  const CompiledKernel& kernel = *kernels[memo.recall()->index];
  const Launch launch{call, options, device, kernel.blueprint, *memo.recall()};
  if (plan == nullptr) return launch.enqueue(kernel.set);
  *plan = launch.describe();
  return {};
}

template <class... Kernels>
KUKRI_HIDDEN Status run_on(const Call& call, const Options& options, Plan* plan) {
  static CompiledKernel* const kernels[] = {
      compiled<Kernels>(IndicesBelow<Kernels::Traits::kBlueprint.signature.port_count>{})...};
  return run(kernels, sizeof...(Kernels), call, options, plan);
}

/// The kernels of `gemm()`.
template <class A, class B, class D, Config kRequest>
struct Preselection {
  static constexpr ShortList kList{kRequest, kSignatureOf<A, B, D>};

  template <int kIndex>
  struct Traits : KernelTraits<A, B, D, kList[kIndex]> {};

  template <int... kIndices>
  KUKRI_HIDDEN static Status run(const Call& call, const Options& options, Plan* plan,
                                 Indices<kIndices...> /*indices*/) {
    return run_on<KernelFor<Traits<kIndices>>...>(call, options, plan);
  }
};

template <Config kRequest, class A, class B, class D>
KUKRI_HIDDEN Status run_preselected(const A& a, const B& b, const D& d, const Options& options, Plan* plan) {
  using Kernels = Preselection<TagOf<A>, TagOf<B>, FusedOf<D>, kRequest>;
  auto epilogue = as_fused(d);
  return Kernels::run(make_call(a, b, epilogue), options, plan, IndicesBelow<Kernels::kList.size()>{});
}

}  // namespace detail

/// Computes `d` from the product of `a` and `b` with one particular kernel.
///
/// @tparam A, B  `MatrixView` types, or wrappers of them such as `GroupedAlongM` and `Gated`.
/// @tparam D     A `MatrixView` type or an epilogue's.
/// @tparam Kernel  A `GemmPipelined`, if you compose one yourself; see `Components`.
///
/// @code
/// constexpr Config config{.tile = {128, 256, 64}, .cluster = {2, 1}};
/// Status status = Gemm<decltype(a), decltype(b), decltype(d), config>{}(a, b, d, {.stream = stream});
/// @endcode
template <class A, class B, class D, Config kConfig = Config{},
          class Kernel = KernelFor<KernelTraits<A, B, D, kConfig>>>
struct Gemm {
  /// The parameters of iterators of your own.
  typename Kernel::Mainloop::Params iterators{};

  /// A swizzle of your own. The library's swizzles are set up from the Config.
  typename Kernel::Scheduler::Swizzle swizzle{};

  /// The Config with its unset fields derived.
  static constexpr Config config() { return Kernel::Traits::kBlueprint.config; }

  /// Enqueues the GEMM on `options.stream` of the current device. Thread-safe, and capturable in a CUDA graph.
  KUKRI_HIDDEN Status operator()(const A& a, const B& b, const D& d, const Options& options = {}) const {
    return run(a, b, d, options, nullptr);
  }

  /// Tells what the call would do, and how much workspace it needs. Launches nothing.
  KUKRI_HIDDEN Status plan(const A& a, const B& b, const D& d, const Options& options, Plan& result) const {
    return run(a, b, d, options, &result);
  }

  /// @private
  KUKRI_HIDDEN Status run(const A& a, const B& b, const D& d, const Options& options, Plan* result) const {
    using Swizzle = typename Kernel::Scheduler::Swizzle;
    static_assert(!Kernel::Traits::kLegal || Kernel::Traits::kBlueprint.signature == kSignatureOf<A, B, D>,
                  "kukri: the Kernel was composed for other operand types than the Gemm's");
    auto epilogue = detail::as_fused(d);
    detail::Call call = detail::make_call(a, b, epilogue);
    call.iterators = &iterators;
    if (!detail::kSame<Swizzle, typename Components<typename Kernel::Traits>::Swizzle>) call.swizzle = &swizzle;
    return detail::run_on<Kernel>(call, options, result);
  }
};

/// Computes `d` from the product of `a` and `b`, with the kernel of a short list that suits the problem and the GPU
/// best. `d` is a `MatrixView` or an epilogue such as `linear_combination(d, alpha, beta, c)`.
///
/// The work is enqueued on `options.stream` of the current device. Thread-safe, and capturable in a CUDA graph.
///
/// @tparam kRequest  Fields that the kernel must have, as in `gemm<Config{.math = Math::Tf32}>(a, b, d)`.
template <Config kRequest = Config{}, class A, class B, class D>
KUKRI_HIDDEN Status gemm(const A& a, const B& b, const D& d, const Options& options = {}) {
  return detail::run_preselected<kRequest>(a, b, d, options, nullptr);
}

/// Tells what `gemm()` would do, why, and how much workspace it needs. Launches nothing.
template <Config kRequest = Config{}, class A, class B, class D>
KUKRI_HIDDEN Status plan_gemm(const A& a, const B& b, const D& d, const Options& options, Plan& plan) {
  return detail::run_preselected<kRequest>(a, b, d, options, &plan);
}

}  // namespace kukri
