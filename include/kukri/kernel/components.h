/// @file
/// From types and a Config to the components of a kernel.
#pragma once

#include <kukri/core/complete.h>
#include <kukri/epilogue/epilogue.h>
#include <kukri/epilogue/fused.h>
#include <kukri/iterator/iterator_adaptors.h>
#include <kukri/iterator/predicated_iterator.h>
#include <kukri/iterator/tma_iterator.h>
#include <kukri/kernel/combine.h>
#include <kukri/kernel/combine_tiles.h>
#include <kukri/kernel/gemm_pipelined.h>
#include <kukri/threadblock/multistage.h>
#include <kukri/threadblock/warp_specialized.h>
#include <kukri/warp/fma.h>
#include <kukri/warp/mma_sync.h>
#include <kukri/warp/wgmma.h>

namespace kukri {
namespace detail {

/// Takes the place of an illegal blueprint, so that the broken rule is the only error.
constexpr Blueprint stand_in(Signature signature) {
  if (signature.a.element == DataType::S32) signature.a.element = DataType::S8;
  signature.b = signature.a;
  signature.a_form = signature.b_form = {};
  return make_blueprint(complete({}, signature), signature);
}

}  // namespace detail

/// The template argument of every component: the blueprint for `gemm(A, B, D)` under a Config. An illegal Config
/// fails to compile here, with the rule that it breaks.
template <class A, class B, class D, Config kConfig>
struct KernelTraits {
 private:
  static constexpr Signature kSignature = kSignatureOf<A, B, D>;
  static constexpr Config kComplete = complete(kConfig, kSignature);
  static constexpr Verdict kVerdict = check(kComplete, kSignature);

 public:
  static constexpr bool kLegal = detail::Require<kVerdict.broken, kVerdict.value>::kLegal;
  using Fused = detail::FusedOf<D>;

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

/// The components that a Config selects. Replace any of them to compose a kernel of your own:
///
/// @code
/// using Parts = Components<KernelTraits<A, B, D, config>>;
/// using Kernel = GemmPipelined<Parts::Mainloop, Parts::Epilogue, Scheduler<MySwizzle>>;
/// Gemm<A, B, D, config, Kernel>{.swizzle = MySwizzle{...}}(a, b, d);
/// @endcode
template <class Traits>
struct Components {
 private:
  static constexpr Config kConfig = Traits::kBlueprint.config;
  static constexpr Grouping kGrouping = Traits::kBlueprint.signature.grouping();

  template <Operand kOperand>
  using Iterator = detail::Select<
      kConfig.copy == Copy::Tma, TmaIterator<Traits, kOperand>,
      detail::Select<kConfig.copy == Copy::Async, AsyncIterator<Traits, kOperand>, RegisterIterator<Traits, kOperand>>>;

  template <Operand kOperand>
  using PartOfB = detail::Select<Traits::kBlueprint.signature.quantized(), WeightIterator<Traits, Iterator<kOperand>>,
                                 Iterator<kOperand>>;

 public:
  using IteratorA = Iterator<Operand::A>;
  using IteratorB = detail::Select<Traits::kBlueprint.signature.gated(),
                                   GatedIterator<PartOfB<Operand::B>, PartOfB<Operand::Up>>, PartOfB<Operand::B>>;
  using Mma = detail::Select<kConfig.instruction == Instruction::Wgmma, Wgmma<Traits>,
                             detail::Select<kConfig.instruction == Instruction::MmaSync, MmaSync<Traits>, Fma<Traits>>>;
  using Mainloop = typename detail::MainloopOf<kConfig.mainloop, Traits, IteratorA, IteratorB, Mma>::Type;
  using Epilogue = kukri::Epilogue<Traits>;
  using Swizzle = detail::Select<kConfig.swizzle == kukri::Swizzle::Linear, LinearSwizzle, BandedSwizzle>;
  using KPartition = detail::PartitionFor<kConfig.partition>;
  using ProblemSet = detail::ProblemSetFor<kGrouping>;
  using Kernel = GemmPipelined<Mainloop, Epilogue, Scheduler<Swizzle, KPartition, ProblemSet>>;
};

/// The kernel that a Config names.
template <class Traits>
using KernelFor = typename Components<Traits>::Kernel;

}  // namespace kukri
