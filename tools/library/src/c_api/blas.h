/// @file
/// What the BLAS-style calls of the C API share.
#pragma once

#include <kukri/library/gemm.h>

#include "c_api/boundary.h"

namespace kukri::library::c_api {

struct BlasMatrix {
  const char* name;  ///< Of its leading dimension.
  int trans;
  const void* data;
  s64 ld;
  s64 stride = 0;
};

struct BlasCall {
  DataType type;
  int order;
  std::optional<cf64> alpha;
  std::optional<cf64> beta;
  kukri_stream stream;
  s64 batch_count = 1;

  Status check_order() const { return check_enum("order", order, KUKRI_ROW_MAJOR, KUKRI_COLUMN_MAJOR); }

  /// Leading dimensions are checked even if the matrix is empty or will not be read.
  Status read(const BlasMatrix& matrix, s64 rows, s64 columns, AnyView& view) const {
    const bool row_major = (order == KUKRI_ROW_MAJOR) == (matrix.trans == KUKRI_NO_TRANS);
    view = {{type, row_major ? RowMajor : ColumnMajor, matrix.trans == KUKRI_CONJ_TRANS && is_complex(type)},
            matrix.data,
            rows,
            columns,
            matrix.ld,
            batch_count,
            matrix.stride};
    const s64 least = std::max<s64>(1, view.line_length());
    if (matrix.ld >= least) return {};
    return {StatusCode::InvalidArgument, "%s is %lld; it must be at least %lld", matrix.name, matrix.ld, least};
  }

  /// C = alpha A B + beta C.
  Status update(const AnyOperand& a, const AnyOperand& b, const AnyView& c) const {
    if (!alpha || !beta) return {StatusCode::InvalidArgument, "%s is null", alpha ? "beta" : "alpha"};
    if ((a.depth() == 0 || detail::is_zero(*alpha)) && beta->x == 1 && beta->y == 0) return {};
    return gemm(make_operation(a, b, c, *alpha, *beta, c), {.stream = stream});
  }
};

template <class T>
std::optional<cf64> scalar(double value) {
  return cf64{value, 0};
}

/// The pair need only be aligned as its parts are.
template <class T>
std::optional<cf64> scalar(const void* pair) {
  const auto* const parts = static_cast<const decltype(T::x)*>(pair);
  return pair != nullptr ? std::optional(cf64{parts[0], parts[1]}) : std::nullopt;
}

template <class T, class Alpha, class Beta>
BlasCall blas_call(int order, Alpha alpha, Beta beta, kukri_stream stream, s64 batch_count = 1) {
  return {kDataTypeOf<T>, order, scalar<T>(alpha), scalar<T>(beta), stream, batch_count};
}

}  // namespace kukri::library::c_api
