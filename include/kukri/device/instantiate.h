/// @file
/// Compiles a `GemmPipelined` into the program, with the passes that its parts ask for.
#pragma once

#include <kukri/arch/target.h>
#include <kukri/device/compiled_list.h>
#include <kukri/device/describe.h>
#include <kukri/direct/finish_plan.h>
#include <kukri/kernel/combine.h>
#include <kukri/kernel/combine_plan.h>
#include <kukri/kernel/combine_tiles.h>
#include <kukri/kernel/components.h>
#include <kukri/kernel/job_kernel.h>
#include <kukri/kernel/repack.h>

namespace kukri::detail {

template <class Body>
KUKRI_HIDDEN KernelHandle& job_handle() {
  static KernelHandle handle(arch::kernel_entry<job_kernel<Body>>(), Body::Job::kThreads, Body::Job::kSharedBytes);
  return handle;
}

/// A part asks for a pass by naming the body of a job kernel as its `Pass`.
template <class Part>
KUKRI_HIDDEN void add_pass_of([[maybe_unused]] CompiledKernel& kernel, [[maybe_unused]] int port = 0) {
  if constexpr (requires { typename Part::Pass::Job; })
    kernel.add<typename Part::Pass::Job>(job_handle<typename Part::Pass>(), port);
}

template <class... Bodies>
KUKRI_HIDDEN void add_passes(PassList<Bodies...> /*list*/, CompiledKernel& kernel, [[maybe_unused]] int port) {
  (kernel.add<typename Bodies::Job>(job_handle<Bodies>(), port), ...);
}

/// An output asks through its device class, or names its `Passes` itself.
template <class Traits, int kOutput>
KUKRI_HIDDEN void add_output_passes([[maybe_unused]] CompiledKernel& kernel) {
  constexpr int kPort = Traits::Fused::kInputs + kOutput;
  if constexpr (requires { typename OutputAt<Traits, kOutput>::template Passes<void>; }) {
    add_passes(typename OutputAt<Traits, kOutput>::template Passes<RowProblemsOf<Traits>>{}, kernel, kPort);
  } else if constexpr (!Traits::kBlueprint.direct()) {
    add_pass_of<OutputDevice<Traits, kOutput>>(kernel, kPort);
  }
}

/// An epilogue of the user's own is written for whole tiles.
template <class Kernel>
KUKRI_HIDDEN void add_combine_pass(CompiledKernel& kernel) {
  if constexpr (Kernel::Traits::kBlueprint.direct()) {
    static KernelHandle handle(arch::kernel_entry<direct_finish_kernel<Kernel>>(), DirectRules::kThreads, 0);
    kernel.add<DirectFinishJob>(handle);
  } else if constexpr (kSame<typename Kernel::Epilogue, Epilogue<typename Kernel::Traits>>) {
    constexpr Blueprint kPatch = Combine<Kernel>::Traits::kBlueprint;
    static KernelHandle handle(arch::kernel_entry<combine_kernel<Kernel>>(), kPatch.threads, kPatch.shared_bytes);
    kernel.add<CombineJob<false>>(handle);
  } else {
    static KernelHandle handle(arch::kernel_entry<combine_tiles_kernel<Kernel>>(), kTeamThreads<Kernel>,
                               kernel.blueprint.shared_bytes);
    kernel.add<CombineJob<true>>(handle);
  }
}

template <class Kernel, int... kOutputs>
KUKRI_HIDDEN CompiledKernel instantiate(Indices<kOutputs...> /*outputs*/) {
  using Traits = typename Kernel::Traits;
  static constexpr Blueprint kBlueprint = Traits::kBlueprint;
  static KernelHandle handle(arch::kernel_entry<gemm_kernel<Kernel>>(), kBlueprint.threads, kBlueprint.shared_bytes);
  CompiledKernel kernel{kBlueprint, &handle};
  kernel.add<RepackParams>(
      job_handle<RepackKernel<size_of(kBlueprint.signature.a.element), kBlueprint.arithmetic.split>>());
  if constexpr (!kBlueprint.direct()) {
    add_pass_of<PartsOf<Traits, Operand::A>>(kernel, 0);
    add_pass_of<PartsOf<Traits, Operand::B>>(kernel, 1);
  }
  if constexpr (kBlueprint.config.partition != Partition::Whole) add_combine_pass<Kernel>(kernel);
  (add_output_passes<Traits, kOutputs>(kernel), ...);
  add_pass_of<typename Kernel::Scheduler::ProblemSet>(kernel);
  return kernel;
}

template <class Kernel>
KUKRI_HIDDEN const CompiledKernel* compiled() {
  static const CompiledKernel kernel = instantiate<Kernel>(IndicesBelow<Kernel::Traits::Fused::kOutputs>{});
  return &kernel;
}

/// Whether a kernel compiles. If not, one message has said why.
template <class Kernel>
constexpr bool is_whole() {
  if constexpr (Kernel::Traits::kLegal) return Kernel::fits();
  return false;
}

template <class... Kernels>
KUKRI_HIDDEN const CompiledList& compiled_list() {
  // A lone, fixed kernel that keeps K whole leaves nothing to weigh, so the cost model need not be compiled.
  constexpr bool kWeighs =
      sizeof...(Kernels) > 1 ||
      ((Kernels::Traits::kBlueprint.config.partition != Partition::Whole || Kernels::Traits::kBlueprint.elastic()) ||
       ...);
  static const CompiledKernel* const kernels[] = {compiled<Kernels>()...};
  static constexpr CompiledList kList{kernels, sizeof...(Kernels), choose<kWeighs>};
  return kList;
}

/// The kernels of `gemm()`.
template <class A, class B, class D, Config kRequest>
struct Preselection {
  static constexpr ShortList kList{kRequest, kSignatureOf<A, B, D>};

  template <int kIndex>
  struct Traits : KernelTraits<A, B, D, kList[kIndex]> {
    static constexpr bool kSuperseded = kList[0].mainloop == Loop::WarpSpecialized && is_for_older_gpus(kList[kIndex]);
  };

  template <int... kIndices>
  KUKRI_HIDDEN static const CompiledList& list(Indices<kIndices...> /*indices*/) {
    if constexpr (is_whole<KernelFor<Traits<0>>>()) return compiled_list<KernelFor<Traits<kIndices>>...>();
    __builtin_unreachable();
  }
};

/// A call, with the kernel parameters that it refers to.
template <class A, class B, class D, class Params>
struct Arguments {
  FusedOf<D> epilogue;
  Params params;
  Call call;

  KUKRI_HIDDEN Arguments(const A& a, const B& b, const D& d, const Params& given)
      : epilogue(as_fused(d)), params(given) {
    static constexpr Signature kSignature = kSignatureOf<A, B, D>;
    describe_operands(a, b, call);
    describe_epilogue(AnyEpilogue::of(epilogue, call.extent(Axis::K)), kSignature, call);
    call.mainloop = &params;
  }
};

/// Calls `use(list, call)` with the kernels of `gemm()`.
template <Config kRequest, class A, class B, class D, class Use>
KUKRI_HIDDEN Status with_preselection([[maybe_unused]] const A& a, [[maybe_unused]] const B& b,
                                      [[maybe_unused]] const D& d, [[maybe_unused]] Use use) {
  if constexpr (is_operand<A, true>() && is_operand<B, true>()) {
    using Kernels = Preselection<KindOf<A>, KindOf<B>, FusedOf<D>, kRequest>;
    const Arguments arguments(a, b, d,
                              MainloopParams<decltype(own_part(a)), decltype(own_part(b))>{own_part(a), own_part(b)});
    return use(Kernels::list(IndicesBelow<Kernels::kList.size()>{}), arguments.call);
  }
  return {};
}

/// Of a mainloop's parameters, the user gives all but the operands that are their own iterators' parameters.
template <class Params>
struct GivenParams {
  using Iterators = Params;
  using Mma = NoParams;

  template <class A, class B>
  static Params join(const A& /*a*/, const B& /*b*/, const Iterators& iterators, Mma /*mma*/) {
    return iterators;
  }
};

template <class OfA, class OfB, class OfMma>
struct GivenParams<MainloopParams<OfA, OfB, OfMma>> {
  struct Iterators {
    Select<OwnOperand<OfA>, NoParams, OfA> a{};
    Select<OwnOperand<OfB>, NoParams, OfB> b{};
  };
  using Mma = OfMma;

  template <class A, class B>
  static MainloopParams<OfA, OfB, OfMma> join(const A& a, const B& b, const Iterators& iterators, const Mma& mma) {
    return {pick<OfA>(a, iterators.a), pick<OfB>(b, iterators.b), mma};
  }

  template <class Params, class T, class Given>
  static Params pick([[maybe_unused]] const T& operand, [[maybe_unused]] const Given& given) {
    if constexpr (OwnOperand<Params>)
      return own_part(operand);
    else
      return given;
  }
};

template <class ProblemSet>
double count_own_units(const Schedule& schedule) {
  return ProblemSet::count_units(schedule);
}

}  // namespace kukri::detail
