/// @file
/// From types and a Config to the components of a kernel.
#pragma once

#include <kukri/core/complete.h>
#include <kukri/epilogue/epilogue.h>
#include <kukri/epilogue/fused.h>
#include <kukri/iterator/tma_iterator.h>
#include <kukri/kernel/gemm_pipelined.h>
#include <kukri/threadblock/warp_specialized.h>
#include <kukri/warp/wgmma.h>

namespace kukri {

/// The template argument of every component: the blueprint for `gemm(A, B, D)` under a Config. An illegal Config
/// fails to compile here, with the rule that it breaks.
template <class A, class B, class D, Config kConfig>
struct KernelTraits {
 private:
  static constexpr Signature kSignature = kSignatureOf<A, B, D>;
  static constexpr Config kComplete = complete(kConfig, kSignature);
  static constexpr Verdict kVerdict = check(kComplete, kSignature);
  static constexpr bool kLegal = detail::Require<kVerdict.broken, kVerdict.value>::kLegal;

 public:
  using Fused = detail::FusedOf<D>;

  // The default Config stands in for an illegal one, so that the broken rule is the only error.
  static constexpr Blueprint kBlueprint = make_blueprint(kLegal ? kComplete : complete({}, kSignature), kSignature);
};

/// The components that a Config selects. Replace any of them to compose a kernel of your own:
///
/// @code
/// using Parts = Components<KernelTraits<A, B, D, config>>;
/// using Kernel = GemmPipelined<Parts::Mainloop, Parts::Epilogue, Scheduler<MySwizzle>>;
/// Gemm<A, B, D, config, Kernel>{.swizzle = MySwizzle{...}}(a, b, d);
/// @endcode
template <class Traits>
struct Components {
  using IteratorA = TmaIterator<Traits, Operand::A>;
  using IteratorB = TmaIterator<Traits, Operand::B>;
  using Mma = Wgmma<Traits>;
  using Mainloop = WarpSpecializedMainloop<Traits, IteratorA, IteratorB, Mma>;
  using Epilogue = kukri::Epilogue<Traits>;
  using Swizzle =
      detail::Select<Traits::kBlueprint.config.swizzle == kukri::Swizzle::Linear, LinearSwizzle, BandedSwizzle>;
  using Kernel = GemmPipelined<Mainloop, Epilogue, Scheduler<Swizzle>>;
};

/// The kernel that a Config names.
template <class Traits>
using KernelFor = typename Components<Traits>::Kernel;

}  // namespace kukri
