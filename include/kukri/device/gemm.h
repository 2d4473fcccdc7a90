/// @file
/// The entry points: `Gemm`, which runs the kernel that you name, and `gemm()`, which picks one.
#pragma once

#include <kukri/arch/target.h>
#include <kukri/device/compiled_list.h>
#include <kukri/kernel/clear_rest.h>
#include <kukri/kernel/components.h>
#include <kukri/kernel/reduce.h>
#include <kukri/kernel/repack.h>

namespace kukri {
namespace detail {

template <int kBytes, bool kSplit>
KUKRI_HIDDEN KernelHandle& repack_handle() {
  static KernelHandle handle(arch::kernel_entry<repack_kernel<kBytes, kSplit>>(), RepackShape::kThreads, 0);
  return handle;
}

template <class Kernel>
inline constexpr bool kHasOwnEpilogue = !kSame<typename Kernel::Epilogue, Epilogue<typename Kernel::Traits>>;

template <class Kernel>
KUKRI_HIDDEN KernelHandle* combine_handle() {
  if constexpr (Kernel::Traits::kBlueprint.config.partition == Partition::Whole) {
    return nullptr;
  } else if constexpr (kHasOwnEpilogue<Kernel>) {
    static KernelHandle handle(arch::kernel_entry<combine_tiles_kernel<Kernel>>(), kTeamThreads<Kernel>,
                               Kernel::Traits::kBlueprint.shared_bytes);
    return &handle;
  } else {
    constexpr Blueprint kPatch = Combine<Kernel>::Traits::kBlueprint;
    static KernelHandle handle(arch::kernel_entry<combine_kernel<Kernel>>(), kPatch.threads, kPatch.shared_bytes);
    return &handle;
  }
}

template <Grouping kGrouping, class Job = ClearJob>
KUKRI_HIDDEN KernelHandle* clear_handle() {
  if constexpr (kGrouping == Grouping::AlongM) {
    static KernelHandle handle(arch::kernel_entry<clear_kernel<Job>>(), Job::kThreads, 0);
    return &handle;
  } else {
    return nullptr;
  }
}

template <DataType kValue, DataType kElement, bool kReduces>
KUKRI_HIDDEN KernelHandle* reduce_handle() {
  if constexpr (kReduces) {
    static KernelHandle handle(arch::kernel_entry<reduce_kernel<ElementOf<kValue>, ElementOf<kElement>>>(),
                               ReduceJob::kThreads, ReduceJob::kSharedBytes);
    return &handle;
  } else {
    return nullptr;
  }
}

template <class Kernel, int... kPorts>
KUKRI_HIDDEN const CompiledKernel* compiled(Indices<kPorts...> /*ports*/) {
  static constexpr Blueprint kBlueprint = Kernel::Traits::kBlueprint;
  static KernelHandle handle(arch::kernel_entry<gemm_kernel<Kernel>>(), kBlueprint.threads, kBlueprint.shared_bytes);
  static const CompiledKernel kernel{
      kBlueprint,
      {&repack_handle<size_of(kBlueprint.signature.a.element), kBlueprint.arithmetic.split>(),
       &handle,
       combine_handle<Kernel>(),
       {reduce_handle<reduction_type(kBlueprint.signature, kPorts), kBlueprint.signature.ports[kPorts].matrix.element,
                      kBlueprint.signature.ports[kPorts].reduces()>()...},
       clear_handle<kBlueprint.signature.grouping()>(),
       kHasOwnEpilogue<Kernel>}};
  return &kernel;
}

template <class... Kernels>
KUKRI_HIDDEN const CompiledList& compiled_list() {
  // A lone kernel that keeps K whole leaves nothing to weigh, so the cost model need not be compiled.
  constexpr bool kSettled =
      sizeof...(Kernels) == 1 && ((Kernels::Traits::kBlueprint.config.partition == Partition::Whole) && ...);
  constexpr Timer* kTimer = kSettled ? nullptr : estimated_time;
  static const CompiledKernel* const kernels[] = {
      compiled<Kernels>(IndicesBelow<Kernels::Traits::kBlueprint.signature.port_count>{})...};
  static constexpr CompiledList kList{kernels, sizeof...(Kernels), kTimer};
  return kList;
}

/// The kernels of `gemm()`.
template <class A, class B, class D, Config kRequest>
struct Preselection {
  static constexpr ShortList kList{kRequest, kSignatureOf<A, B, D>};

  template <int kIndex>
  struct Traits : KernelTraits<A, B, D, kList[kIndex]> {};

  template <int... kIndices>
  KUKRI_HIDDEN static const CompiledList& list(Indices<kIndices...> /*indices*/) {
    return compiled_list<KernelFor<Traits<kIndices>>...>();
  }
};

template <Config kRequest, class A, class B, class D>
KUKRI_HIDDEN const CompiledList& preselected() {
  using Kernels = Preselection<TagOf<A>, TagOf<B>, FusedOf<D>, kRequest>;
  return Kernels::list(IndicesBelow<Kernels::kList.size()>{});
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
    auto epilogue = detail::as_fused(d);
    return list().run(make_call(a, b, epilogue), options);
  }

  /// Tells what the call would do, and how much workspace it needs. Launches nothing.
  KUKRI_HIDDEN Status plan(const A& a, const B& b, const D& d, const Options& options, Plan& result) const {
    auto epilogue = detail::as_fused(d);
    return list().describe(make_call(a, b, epilogue), options, result);
  }

 private:
  using Traits = typename Kernel::Traits;

  KUKRI_HIDDEN static const detail::CompiledList& list() {
    constexpr Signature kSignature = kSignatureOf<A, B, D>;
    constexpr bool kHasTypes =
        !Traits::kLegal || (Traits::kBlueprint.signature == kSignature &&
                            detail::kSame<typename Traits::Fused::Functor, typename detail::FusedOf<D>::Functor>);
    static_assert(kHasTypes,
                  "kukri: the Kernel was composed for other operand types or another epilogue than the Gemm's");
    constexpr bool kHasConfig = !Traits::kLegal || !kHasTypes ||
                                detail::kSame<Traits, KernelTraits<A, B, D, kConfig>> || kConfig == Config{} ||
                                complete(kConfig, kSignature) == Traits::kBlueprint.config;
    static_assert(kHasConfig, "kukri: the Kernel was composed for another Config than the Gemm's");
    if constexpr (kHasTypes && kHasConfig && (Kernel::kFits || !Traits::kLegal)) return detail::compiled_list<Kernel>();
    __builtin_unreachable();
  }

  KUKRI_HIDDEN detail::Call make_call(const A& a, const B& b, detail::FusedOf<D>& epilogue) const {
    using Swizzle = typename Kernel::Scheduler::Swizzle;
    detail::Call call = detail::make_call(a, b, epilogue);
    call.can_be_cut = detail::kSame<Kernel, KernelFor<Traits>>;
    call.iterators = &iterators;
    if (!detail::kSame<Swizzle, typename Components<typename Kernel::Traits>::Swizzle>) call.swizzle = &swizzle;
    return call;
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
  auto epilogue = detail::as_fused(d);
  return detail::preselected<kRequest, A, B, D>().run(detail::make_call(a, b, epilogue), options);
}

/// Tells what `gemm()` would do, why, and how much workspace it needs. Launches nothing.
template <Config kRequest = Config{}, class A, class B, class D>
KUKRI_HIDDEN Status plan_gemm(const A& a, const B& b, const D& d, const Options& options, Plan& plan) {
  auto epilogue = detail::as_fused(d);
  return detail::preselected<kRequest, A, B, D>().describe(detail::make_call(a, b, epilogue), options, plan);
}

}  // namespace kukri
