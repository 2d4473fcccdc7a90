/// @file
/// Tells whether a class is a part, and whether parts belong together, in errors of one line.
#pragma once

#include <kukri/core/blueprint.h>

// NOLINTBEGIN(bugprone-branch-clone)
/// One requirement of a concept, in a `constexpr bool` function of `T` and `kLoud`. It sees a `part`, and a `fixed` one
/// that is const. A loud function stops the compilation with the name of the first member that is missing.
#define KUKRI_NEEDS(role, member, ...)                                 \
  if constexpr (!requires(T& part, const T& fixed) { __VA_ARGS__; }) { \
    static_assert(!kLoud, "kukri: " role " needs " member);            \
    return false;                                                      \
  } else

/// In such a function, goes on only if an earlier check has passed, so that it gives the only error.
#define KUKRI_AFTER(...)        \
  if constexpr (!(__VA_ARGS__)) \
    return false;               \
  else
// NOLINTEND(bugprone-branch-clone)

namespace kukri::detail {

/// nvcc hands the host compiler a `__device__ auto` function as one that returns nothing.
template <class Result, class Wanted>
concept Gives = kSame<Result, Wanted> || kSame<Result, void>;

/// A variable, for expressions that are not evaluated.
template <class T>
T& variable();

template <class Part>
struct PartParams {
  using Type = NoParams;
};
template <class Part>
  requires requires { typename Part::Params; }
struct PartParams<Part> {
  using Type = typename Part::Params;
};

template <class Part>
using ParamsOf = typename PartParams<Part>::Type;

/// A part's constructor takes its `Params` last, if it has any.
template <class Part, class Context>
concept MadeFrom = requires(const Context& context, const ParamsOf<Part>& params) { Part(context, params); } ||
                   (kSame<ParamsOf<Part>, NoParams> && requires(const Context& context) { Part(context); });

template <class Part, class Context>
KUKRI_DEVICE Part make_part(const Context& context, [[maybe_unused]] const ParamsOf<Part>& params) {
  if constexpr (requires { Part(context, params); }) {
    return Part(context, params);
  } else {
    return Part(context);
  }
}

/// `Whole` with its template argument number `kIndex` replaced.
template <class Whole, int kIndex, class Part, class Numbers = void>
struct Replace;
template <template <class...> class Whole, class... Parts, int kIndex, class Part>
struct Replace<Whole<Parts...>, kIndex, Part, void>
    : Replace<Whole<Parts...>, kIndex, Part, IndicesBelow<sizeof...(Parts)>> {};
template <template <class...> class Whole, class... Parts, int kIndex, class Part, int... kAll>
struct Replace<Whole<Parts...>, kIndex, Part, Indices<kAll...>> {
  using Type = Whole<Select<kAll == kIndex, Part, Parts>...>;
};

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

/// The library's parts say with `suits()` whether they are the ones for their blueprint, and for a place in its kernel.
template <class Part, class... Place>
constexpr bool suits(Place... place) {
  if constexpr (requires { Part::suits(place...); }) return Part::suits(place...);
  return true;
}

}  // namespace kukri::detail
