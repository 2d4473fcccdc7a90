/// @file
/// The entry points: `Gemm`, which runs the kernel that you name, and `gemm()`, which picks one.
#pragma once

#include <kukri/device/instantiate.h>

namespace kukri {

/// Computes `d` from the product of `a` and `b` with one particular kernel.
///
/// @tparam A, B    Each is a `GemmOperand`, such as a `MatrixView`.
/// @tparam D       A `MatrixView` type or an epilogue's.
/// @tparam Kernel  A `GemmPipelined`, if you compose one yourself. `GemmFor` is shorter then.
///
/// @code
/// constexpr Config config{.tile = {128, 256, 64}, .cluster = {2, 1}};
/// Status status = Gemm<decltype(a), decltype(b), decltype(d), config>{}(a, b, d, {.stream = stream});
/// @endcode
template <class A, class B, class D, Config kConfig = Config{},
          class Kernel = KernelFor<KernelTraits<A, B, D, kConfig>>>
struct Gemm {
 private:
  using Traits = typename Kernel::Traits;
  using Given = detail::GivenParams<detail::ParamsOf<typename Kernel::Mainloop>>;
  using ProblemSet = typename Kernel::Scheduler::ProblemSet;
  static constexpr bool kOwnProblems = !detail::kSame<ProblemSet, detail::ProblemSetFor<Traits>>;

 public:
  /// The `Params` of iterators of your own, as `a` and `b`, or those of a mainloop of your own.
  typename Given::Iterators iterators{};

  /// A swizzle of your own. The library's swizzles are set up from the Config.
  typename Kernel::Scheduler::Swizzle swizzle{};

  /// The `Params` of an MMA of your own.
  typename Given::Mma mma{};

  /// The `Params` of a problem set of your own.
  detail::Select<kOwnProblems, detail::ParamsOf<ProblemSet>, NoParams> problems{};

  /// The Config with its unset fields derived.
  static constexpr Config config() { return Traits::kBlueprint.config; }

  /// Enqueues the GEMM on `options.stream` of the current device. Thread-safe, and capturable in a CUDA graph.
  KUKRI_HIDDEN Status operator()(const A& a, const B& b, const D& d, const Options& options = {}) const {
    return with_call(a, b, d, [&](const auto& list, const auto& call) { return list.run(call, options); });
  }

  /// Tells what the call would do, and how much workspace it needs. Launches nothing.
  KUKRI_HIDDEN Status plan(const A& a, const B& b, const D& d, const Options& options, Plan& result) const {
    return with_call(a, b, d, [&](const auto& list, const auto& call) { return list.describe(call, options, result); });
  }

  /// Enqueues the GEMM as `plan()` has planned it.
  KUKRI_HIDDEN Status operator()(const Plan& kept, const A& a, const B& b, const D& d,
                                 const Options& options = {}) const {
    return with_call(a, b, d, [&](const auto& list, const auto& call) { return list.run(kept, call, options); });
  }

 private:
  static constexpr bool fits() {
    if constexpr (Traits::kLegal) {
      constexpr Signature kSignature = kSignatureOf<A, B, D>;
      constexpr bool kHasTypes = detail::kSame<typename Traits::KindA, detail::KindOf<A>> &&
                                 detail::kSame<typename Traits::KindB, detail::KindOf<B>> &&
                                 Traits::kBlueprint.signature == kSignature &&
                                 detail::kSame<typename Traits::Fused::Functor, typename detail::FusedOf<D>::Functor>;
      static_assert(kHasTypes,
                    "kukri: the Kernel was composed for other operand types or another epilogue than the Gemm's");
      constexpr bool kHasConfig = !kHasTypes || detail::kSame<Traits, KernelTraits<A, B, D, kConfig>> ||
                                  kConfig == Config{} || complete(kConfig, kSignature) == Traits::kBlueprint.config;
      static_assert(kHasConfig, "kukri: the Kernel was composed for another Config than the Gemm's");
      if constexpr (kHasTypes && kHasConfig) return Kernel::fits();
    }
    return false;
  }

  template <class Use>
  KUKRI_HIDDEN Status with_call([[maybe_unused]] const A& a, [[maybe_unused]] const B& b, [[maybe_unused]] const D& d,
                                [[maybe_unused]] Use use) const {
    if constexpr (fits()) {
      detail::Arguments arguments(a, b, d, Given::join(a, b, iterators, mma));
      detail::Call& call = arguments.call;
      call.has_known_parts &= detail::kSame<Kernel, KernelFor<Traits>>;
      if (!detail::kSame<typename Kernel::Scheduler::Swizzle, typename detail::ComponentsOf<Traits>::Swizzle>)
        call.swizzle = &swizzle;
      if constexpr (kOwnProblems) {
        static constexpr detail::ProblemPlanner kPlanner{detail::count_own_units<ProblemSet>};
        call.set_problems(kPlanner, problems);
      }
      return use(detail::compiled_list<Kernel>(), call);
    }
    return {};
  }
};

/// The `Gemm` that launches a `GemmPipelined`.
template <class Kernel>
using GemmFor =
    Gemm<typename Kernel::Traits::A, typename Kernel::Traits::B, typename Kernel::Traits::D, Config{}, Kernel>;

/// Computes `d` from the product of `a` and `b`, with the kernel of a short list that suits the problem and the GPU
/// best. `d` is a `MatrixView`, another output, or an epilogue such as `linear_combination(d, alpha, beta, c)`.
///
/// The work is enqueued on `options.stream` of the current device. Thread-safe, and capturable in a CUDA graph.
///
/// @tparam kRequest  Fields that the kernel must have, as in `gemm<Config{.math = Math::Tf32}>(a, b, d)`.
template <Config kRequest = Config{}, class A, class B, class D>
KUKRI_HIDDEN Status gemm(const A& a, const B& b, const D& d, const Options& options = {}) {
  return detail::with_preselection<kRequest>(
      a, b, d, [&](const auto& list, const auto& call) { return list.run(call, options); });
}

/// Tells what `gemm()` would do, why, and how much workspace it needs. Launches nothing.
template <Config kRequest = Config{}, class A, class B, class D>
KUKRI_HIDDEN Status plan_gemm(const A& a, const B& b, const D& d, const Options& options, Plan& plan) {
  return detail::with_preselection<kRequest>(
      a, b, d, [&](const auto& list, const auto& call) { return list.describe(call, options, plan); });
}

/// Enqueues what `plan_gemm()` has planned with the same `kRequest`, on these operands.
template <Config kRequest = Config{}, class A, class B, class D>
KUKRI_HIDDEN Status launch_gemm(const Plan& plan, const A& a, const B& b, const D& d, const Options& options = {}) {
  return detail::with_preselection<kRequest>(
      a, b, d, [&](const auto& list, const auto& call) { return list.run(plan, call, options); });
}

}  // namespace kukri
