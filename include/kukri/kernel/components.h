/// @file
/// From types and a Config to the components of a kernel.
#pragma once

#include <kukri/config/complete.h>
#include <kukri/direct/kernel.h>
#include <kukri/epilogue/fused.h>
#include <kukri/kernel/gemm_pipelined.h>
#include <kukri/threadblock/multistage.h>
#include <kukri/threadblock/warp_specialized.h>
#include <kukri/warp/fma.h>
#include <kukri/warp/mma_sync.h>
#include <kukri/warp/wgmma.h>

namespace kukri {
namespace detail {

using StandIn = MatrixView<const f16, RowMajor>;

/// Takes the place of an illegal blueprint, so that the broken rule is the only error.
constexpr Blueprint stand_in(Signature signature) {
  if (signature.a.element == DataType::S32) signature.a.element = DataType::S8;
  signature.b = signature.a;
  signature.a_needs = signature.b_needs = OperandNeeds();
  return make_blueprint(complete({}, signature), signature);
}

}  // namespace detail

/// The template argument of every part: the blueprint for `gemm(A, B, D)` under a Config. An illegal Config fails to
/// compile here, with the rule that it breaks.
template <class AType, class BType, class DType, Config kConfig>
struct KernelTraits {
  using A = AType;
  using B = BType;
  using D = DType;
  using Fused = detail::FusedOf<D>;                             ///< `D` as an epilogue.
  using Ports = Array<Slot, Fused::kInputs + Fused::kOutputs>;  ///< Its inputs, then its outputs.

 private:
  static constexpr bool kAreOperands = detail::is_operand<A, true>() && detail::is_operand<B, true>();
  static constexpr Signature kSignature = kSignatureOf<detail::Select<kAreOperands, A, detail::StandIn>,
                                                       detail::Select<kAreOperands, B, detail::StandIn>, D>;
  static constexpr Config kComplete = complete(kAreOperands ? kConfig : Config{}, kSignature);
  static constexpr Verdict kVerdict = check(kComplete, kSignature);
  static constexpr u32 kBroken = detail::rule_id(kVerdict.operand_rule);

 public:
  /// @cond
  static constexpr bool kLegal = kAreOperands && detail::require_rules<A, kBroken>() &&
                                 detail::require_rules<B, kBroken>() &&
                                 detail::Require<kVerdict.broken, kVerdict.value>::kLegal;
  using KindA = detail::Select<kLegal, detail::KindOf<A>, detail::StandIn>;
  using KindB = detail::Select<kLegal, detail::KindOf<B>, detail::StandIn>;
  /// @endcond

  /// All that is fixed about the kernel.
  static constexpr Blueprint kBlueprint = kLegal ? make_blueprint(kComplete, kSignature) : detail::stand_in(kSignature);
};

namespace detail {

template <Loop kLoop, class Traits, class IteratorA, class IteratorB, class Mma>
struct MainloopOf {
  using Type = WarpSpecializedMainloop<Traits, IteratorA, IteratorB, Mma>;
};
template <class Traits, class IteratorA, class IteratorB, class Mma>
struct MainloopOf<Loop::Multistage, Traits, IteratorA, IteratorB, Mma> {
  using Type = MultistageMainloop<Traits, IteratorA, IteratorB, Mma>;
};

}  // namespace detail

/// The parts that a Config selects, for yours to derive from or to wrap.
template <class Traits>
struct Components {
 private:
  static constexpr Config kConfig = Traits::kBlueprint.config;

 public:
  using IteratorA = typename detail::PartsOf<Traits, Operand::A>::Iterator;
  using IteratorB = typename detail::PartsOf<Traits, Operand::B>::Iterator;
  using Mma = detail::Select<kConfig.instruction == Instruction::Wgmma, Wgmma<Traits>,
                             detail::Select<kConfig.instruction == Instruction::MmaSync, MmaSync<Traits>, Fma<Traits>>>;
  using Mainloop = typename detail::MainloopOf<kConfig.mainloop, Traits, IteratorA, IteratorB, Mma>::Type;
  using Epilogue = kukri::Epilogue<Traits>;
  using Swizzle = detail::Select<kConfig.swizzle == kukri::Swizzle::Linear, LinearSwizzle, BandedSwizzle>;
  using KPartition = detail::PartitionFor<kConfig.partition>;
  using ProblemSet = detail::ProblemSetFor<Traits>;
  using Kernel = GemmPipelined<Mainloop, Epilogue, Scheduler<Swizzle, KPartition, ProblemSet>>;
};

namespace detail {

template <class Traits>
struct DirectComponents {
  using Kernel = DirectKernel<Traits>;
  using Swizzle = LinearSwizzle;
};

template <class Traits>
using ComponentsOf = Select<Traits::kBlueprint.direct(), DirectComponents<Traits>, Components<Traits>>;

}  // namespace detail

/// The kernel that a Config names. It is a `GemmPipelined`, except for `Loop::Direct`, which has no parts to replace.
template <class Traits>
using KernelFor = typename detail::ComponentsOf<Traits>::Kernel;

}  // namespace kukri
