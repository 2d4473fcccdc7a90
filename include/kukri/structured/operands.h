/// @file
/// The wrappers that make a product triangular or symmetric.
#pragma once

#include <kukri/operand/operand.h>
#include <kukri/structured/tiles.h>

namespace kukri {

/// Which of the wrappers of kukri/structured.h stands directly around a view.
enum class Structure { None, Triangular, Symmetric, Crossed };

namespace detail {

/// Finding a unit takes the producer more registers than a batch does.
constexpr OperandNeeds in_triangle_set(OperandNeeds needs) {
  needs.producer_registers = larger(needs.producer_registers, 40);
  return needs;
}

struct OnTriangleRules {
  KUKRI_RULE(
      "OnTriangle is A's outermost wrapper, and takes no groups, no convolution, and no output but a plain Store");

  static constexpr bool allows(const Aspect& self, const Config& /*config*/, const Signature& signature,
                               Operand operand) {
    const OperandNeeds& needs = signature.needs(operand);
    bool stores = !signature.defers();
    for (const PortType& port : signature.ports) stores = stores && (!port.is_output() || port.is_staged());
    return operand == Operand::A && needs.end()[-1] == self && needs.divided == Axis::None &&
           needs.filler != Filler::Derived && stores;
  }

  static constexpr OperandNeeds around(const OperandNeeds& inner) {
    OperandNeeds needs = in_triangle_set(inner.with<OnTriangleRules>());
    needs.steady = true;
    return needs;
  }
};

/// Whether an operand has no aspect but this one, and perhaps the triangle of D.
constexpr bool wraps_a_view(const Aspect& self, const Signature& signature, Operand operand) {
  const OperandNeeds& needs = signature.needs(operand);
  const int others = needs.aspect_count - (needs.end()[-1].id == rule_id(OnTriangleRules::kRule) ? 2 : 1);
  return needs.aspects[0] == self && others == 0 && needs.filler == Filler::Library &&
         signature.divided() == Axis::None;
}

struct TriangularRules {
  KUKRI_RULE("Triangular takes a view or its Conjugate, in a product without groups");

  static constexpr bool allows(const Aspect& self, const Config& /*config*/, const Signature& signature,
                               Operand operand) {
    return wraps_a_view(self, signature, operand);
  }

  static constexpr OperandNeeds around(const OperandNeeds& inner) {
    return in_triangle_set(inner.with<TriangularRules>());
  }
};

struct SymmetricRules {
  KUKRI_RULE("Symmetric and Hermitian take a view or its Conjugate, in a product without groups or Math::SplitF32");

  static constexpr bool allows(const Aspect& self, const Config& config, const Signature& signature, Operand operand) {
    return wraps_a_view(self, signature, operand) && config.math != Math::SplitF32;
  }

  static constexpr OperandNeeds around(const OperandNeeds& inner) {
    return in_triangle_set(inner.with<SymmetricRules>());
  }
};

struct CrossedRules {
  KUKRI_RULE("Crossed wraps both A and B, which have one element type and whose lines are read the same way along K");

  static constexpr bool allows(const Aspect& self, const Config& config, const Signature& signature, Operand operand) {
    const auto along_k = [&](Operand x) { return signature.k_major(x) != includes(config.transpose, x); };
    return wraps_a_view(self, signature, operand) && signature.a_needs.aspects[0] == signature.b_needs.aspects[0] &&
           signature.a.element == signature.b.element && along_k(Operand::A) == along_k(Operand::B);
  }

  /// The second slot has the other operand's matrix, and the third a map for the last box of that.
  static constexpr OperandNeeds around(const OperandNeeds& inner) {
    OperandNeeds needs = in_triangle_set(inner.with<CrossedRules>());
    needs.tensors = 3;
    return needs;
  }
};

/// What the four wrappers have in common.
template <class View, class OwnRules, template <class> class Wrapper>
struct StructuredOperand {
  using Inner = View;
  using Rules = OwnRules;
  using Problems = TriangleSet;
  using Kind = Wrapper<KindOf<View>>;
  static constexpr MatrixType kType = View::kType;
  static constexpr OperandNeeds kNeeds = Rules::around(needs_of<View>());
};

}  // namespace detail

/// A square A or B of which one half counts, and the other is zeros whatever it holds. Those terms are skipped. The
/// other operand may be the very matrix that is stored to, and is then copied to the workspace first.
template <class View>
struct Triangular : detail::StructuredOperand<View, detail::TriangularRules, Triangular> {
  View view;
  Uplo uplo;
  Diag diag;

  constexpr Triangular(const View& view, Uplo uplo, Diag diag = Diag::NonUnit) : view(view), uplo(uplo), diag(diag) {}
};

/// A square A or B of which one half is read, and stands for the other too. The fastest kernels write the whole matrix
/// to the workspace first.
template <class View>
struct Symmetric : detail::StructuredOperand<View, detail::SymmetricRules, Symmetric> {
  View view;
  Uplo uplo;

  constexpr Symmetric(const View& view, Uplo uplo) : view(view), uplo(uplo) {}
};

/// The same with the other half conjugated. The imaginary parts of the diagonal count as zero.
template <class View>
struct Hermitian : detail::StructuredOperand<View, detail::SymmetricRules, Symmetric> {
  View view;
  Uplo uplo;

  constexpr Hermitian(const View& view, Uplo uplo) : view(view), uplo(uplo) {}
};

/// Around both A and B, it makes the sums those of A B + B^T A^T. A `Conjugate` stays on its side.
template <class View>
struct Crossed : detail::StructuredOperand<View, detail::CrossedRules, Crossed> {
  View view;

  constexpr explicit Crossed(const View& view) : view(view) {}
};

/// An A whose product is square and computed only in one triangle, for each of the epilogue's stores. What the inputs
/// hold in the other half affects nothing.
template <class View>
struct OnTriangle : detail::StructuredOperand<View, detail::OnTriangleRules, OnTriangle> {
  View view;
  Triangle triangle;

  constexpr OnTriangle(const View& view, Triangle triangle) : view(view), triangle(triangle) {}
};

}  // namespace kukri
