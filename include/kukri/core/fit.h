/// @file
/// Tells whether the parts of a kernel belong together.
#pragma once

#include <kukri/core/blueprint.h>

namespace kukri::detail {

/// The `KernelTraits` that a part names, or else that are its first template argument. Void if there are none.
template <class Part>
struct ArgumentTraits {
  using Type = void;
};
template <template <class, class...> class Part, class Traits, class... Rest>
  requires requires { Traits::kBlueprint; }
struct ArgumentTraits<Part<Traits, Rest...>> {
  using Type = Traits;
};
template <template <class, auto, auto...> class Part, class Traits, auto kFirst, auto... kRest>
  requires requires { Traits::kBlueprint; }
struct ArgumentTraits<Part<Traits, kFirst, kRest...>> {
  using Type = Traits;
};

template <class Part>
struct TraitsOf : ArgumentTraits<Part> {};
template <class Part>
  requires requires { typename Part::KernelTraits; }
struct TraitsOf<Part> {
  using Type = typename Part::KernelTraits;
};

template <class Part, class Traits>
constexpr bool is_made_for() {
  using Own = typename TraitsOf<Part>::Type;
  if constexpr (kSame<Own, void> || kSame<Own, Traits>) {
    return true;
  } else {
    return Own::kBlueprint.config == Traits::kBlueprint.config &&
           Own::kBlueprint.signature == Traits::kBlueprint.signature &&
           kSame<typename Own::Fused::Functor, typename Traits::Fused::Functor>;
  }
}

/// The library's parts say with `suits()` whether they are the ones for a blueprint, and for a place in its kernel.
template <class Part, class Traits, class... Place>
constexpr bool suits(Place... place) {
  if constexpr (requires { Part::suits(Traits::kBlueprint, place...); })
    return Part::suits(Traits::kBlueprint, place...);
  return true;
}

/// Instantiating this fails with one message if the parts of a mainloop do not fit.
template <class Traits, Loop kLoop, class IteratorA, class IteratorB, class Mma>
struct MainloopFit {
  static constexpr bool kAlike =
      is_made_for<IteratorA, Traits>() && is_made_for<IteratorB, Traits>() && is_made_for<Mma, Traits>();
  static constexpr bool kSuit = Traits::kBlueprint.config.mainloop == kLoop && suits<IteratorA, Traits>(Operand::A) &&
                                suits<IteratorB, Traits>(Operand::B) && suits<Mma, Traits>();
  static_assert(kAlike, "kukri: the iterators and the MMA must be made from the mainloop's KernelTraits");
  static_assert(!kAlike || kSuit || !Traits::kLegal,
                "kukri: the mainloop, an iterator or the MMA is not the one for the Config and the operands; take it "
                "from Components, or set Config::mainloop, copy and instruction to match");
  static constexpr bool kFits = kAlike && kSuit;
};

}  // namespace kukri::detail
