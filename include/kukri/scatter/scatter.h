/// @file
/// The output whose rows go where a list says.
#pragma once

#include <kukri/epilogue/ports.h>
#include <kukri/scatter/plan.h>

namespace kukri {

/// An output that adds row i of the results into row `rows[i]` of `matrix`, which is overwritten. Rows that meet are
/// added in the order of i, and one that nothing reaches gets zeros. The list serves the whole batch.
///
/// The results first go to the workspace, as M x N `Term`s: by default `Widened<T>`, or f64 for integers. For a weight
/// on each row, put `op::scale()` before it.
///
/// @code
/// gemm(h, w, fuse(op::scale(PerRow{weights}), Scatter{out, IndexList{tokens, m}}));
/// @endcode
template <class T, Layout kLayout, class Term = ElementOf<detail::default_term(kDataTypeOf<T>)>>
struct Scatter {
  static_assert(detail::kSame<T, detail::Mutable<T>>, "kukri: an output must be a view of non-const elements");
  static_assert(is_complex(kDataTypeOf<T>) == is_complex(kDataTypeOf<Term>),
                "kukri: the terms of a Scatter are complex if and only if its matrix is");
  static constexpr PortType kType = detail::scatter_port(kDataTypeOf<Term>, kDataTypeOf<T>);
  /// @private
  template <class ProblemSet>
  using Passes = detail::PassList<detail::LinkKernel<ProblemSet>, detail::ScatterKernel<Term, T>>;
  MatrixView<T, kLayout> matrix;
  IndexList rows;

  AnyPort any() const { return detail::erased_scatter(matrix, rows); }
};
template <class T, Layout kLayout>
Scatter(MatrixView<T, kLayout>, IndexList) -> Scatter<T, kLayout>;

/// A `Scatter` that rounds each result to `Term` before it is added. A narrow one saves memory and time.
template <class Term, class T, Layout kLayout>
constexpr Scatter<T, kLayout, Term> scatter_through(const MatrixView<T, kLayout>& matrix, const IndexList& rows) {
  return {matrix, rows};
}

}  // namespace kukri
