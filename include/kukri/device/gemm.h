/// @file
/// The entry points: `Gemm`, which runs the kernel that you name, and `gemm()`, which picks one.
#pragma once

#include <kukri/arch/target.h>
#include <kukri/device/choose.h>
#include <kukri/device/launch.h>
#include <kukri/kernel/components.h>

namespace kukri {
namespace detail {

template <class Kernel>
KUKRI_HIDDEN KernelHandle& handle_of() {
  static KernelHandle handle(arch::kernel_entry<gemm_kernel<Kernel>>(), Kernel::Traits::kBlueprint);
  return handle;
}

/// Checks a call and launches it on the fastest of `count` kernels.
KUKRI_HIDDEN inline Status run(KernelHandle* const* kernels, int count, const Call& call, const Options& options) {
  KUKRI_TRY(check_call(call, options));
  if (call.d().empty()) return {};
  DeviceInfo device;
  KUKRI_TRY(current_device(device));
  const auto config_of = [&](int i) -> const Config& { return kernels[i]->blueprint().config; };
  const int best = choose(count, config_of, call.shape(), usable_sms(device, options));
  return launch(*kernels[best], config_of(best), call, options, device);
}

template <class A, class B, class D, int... kIndices>
KUKRI_HIDDEN Status run_short_list(const Call& call, const Options& options, Indices<kIndices...> /*indices*/) {
  KernelHandle* const kernels[] = {
      &handle_of<KernelFor<KernelTraits<A, B, D, short_list(kSignatureOf<A, B, D>)[kIndices]>>>()...};
  return run(kernels, sizeof...(kIndices), call, options);
}

/// A view with const elements, so that writable and read-only inputs share their kernels.
template <class View>
using ReadOnly = MatrixView<const typename View::Element, View::kType.layout>;

}  // namespace detail

/// Computes `d` from the product of `a` and `b` with one particular kernel.
///
/// @tparam A, B  `MatrixView` types.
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
    using Swizzle = typename Kernel::Scheduler::Swizzle;
    static_assert(Kernel::Traits::kBlueprint.signature == kSignatureOf<A, B, D>,
                  "kukri: the Kernel was composed for other operand types than the Gemm's");
    auto epilogue = detail::as_fused(d);
    detail::Call call = detail::make_call(a, b, epilogue);
    call.iterators = &iterators;
    if (!detail::kSame<Swizzle, typename Components<typename Kernel::Traits>::Swizzle>) call.swizzle = &swizzle;
    detail::KernelHandle* const kernel = &detail::handle_of<Kernel>();
    return detail::run(&kernel, 1, call, options);
  }
};

/// Computes `d` from the product of `a` and `b`, with the kernel that suits the problem best of a short list.
/// `d` is a `MatrixView` or an epilogue such as `linear_combination(d, alpha, beta, c)`.
///
/// The work is enqueued on `options.stream` of the current device. Thread-safe, and capturable in a CUDA graph.
template <class A, class B, class D>
KUKRI_HIDDEN Status gemm(const A& a, const B& b, const D& d, const Options& options = {}) {
  using namespace detail;
  auto epilogue = as_fused(d);
  const Call call = make_call(a, b, epilogue);
  return run_short_list<ReadOnly<A>, ReadOnly<B>, FusedOf<D>>(call, options, IndicesBelow<kShortListSize>{});
}

}  // namespace kukri
