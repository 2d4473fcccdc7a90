// The BLAS-style calls of the C API.
#include <kukri/library/gemm.h>

#include "c_api/boundary.h"

namespace kukri::library::c_api {
namespace {

struct BlasMatrix {
  const char* name;  ///< Of its leading dimension.
  int trans;
  const void* data;
  s64 ld;
  s64 stride;
};

struct BlasCall {
  DataType type;
  int order;
  s64 m;
  s64 n;
  s64 k;
  s64 batch_count;
  std::optional<cf64> alpha;
  std::optional<cf64> beta;
  kukri_stream stream;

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

  Status run(const BlasMatrix& given_a, const BlasMatrix& given_b, const BlasMatrix& given_c) const {
    KUKRI_TRY(check_enum("order", order, KUKRI_ROW_MAJOR, KUKRI_COLUMN_MAJOR));
    KUKRI_TRY(check_enum("trans_a", given_a.trans, KUKRI_NO_TRANS, KUKRI_CONJ_TRANS));
    KUKRI_TRY(check_enum("trans_b", given_b.trans, KUKRI_NO_TRANS, KUKRI_CONJ_TRANS));
    KUKRI_TRY(check_enum("m", m, 0, kMaxExtent));
    KUKRI_TRY(check_enum("n", n, 0, kMaxExtent));
    KUKRI_TRY(check_enum("k", k, 0, kMaxExtent));
    AnyView a;
    AnyView b;
    AnyView c;
    KUKRI_TRY(read(given_a, m, k, a));
    KUKRI_TRY(read(given_b, k, n, b));
    KUKRI_TRY(read(given_c, m, n, c));
    KUKRI_TRY(check_enum("batch_count", batch_count, 0, kMaxExtent));
    if (!alpha || !beta) return {StatusCode::InvalidArgument, "%s is null", alpha ? "beta" : "alpha"};
    if ((k == 0 || detail::is_zero(*alpha)) && beta->x == 1 && beta->y == 0) return {};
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

}  // namespace
}  // namespace kukri::library::c_api

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define KUKRI_DEFINE_BLAS_GEMM(name, Scalar, Element, T)                                                               \
  kukri_status kukri_##name##_strided_batched(                                                                         \
      int order, int trans_a, int trans_b, int64_t m, int64_t n, int64_t k, Scalar alpha, const Element* a,            \
      int64_t lda, int64_t stride_a, const Element* b, int64_t ldb, int64_t stride_b, Scalar beta, Element* c,         \
      int64_t ldc, int64_t stride_c, int64_t batch_count, kukri_stream stream) {                                       \
    using namespace kukri::library::c_api;                                                                             \
    const BlasCall call{                                                                                               \
        kukri::kDataTypeOf<T>, order, m, n, k, batch_count, scalar<T>(alpha), scalar<T>(beta), stream};                \
    return at_boundary([&] {                                                                                           \
      return call.run({"lda", trans_a, a, lda, stride_a}, {"ldb", trans_b, b, ldb, stride_b},                          \
                      {"ldc", KUKRI_NO_TRANS, c, ldc, stride_c});                                                      \
    });                                                                                                                \
  }                                                                                                                    \
  kukri_status kukri_##name(int order, int trans_a, int trans_b, int64_t m, int64_t n, int64_t k, Scalar alpha,        \
                            const Element* a, int64_t lda, const Element* b, int64_t ldb, Scalar beta, Element* c,     \
                            int64_t ldc, kukri_stream stream) {                                                        \
    return kukri_##name##_strided_batched(order, trans_a, trans_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, \
                                          0, 1, stream);                                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

KUKRI_DEFINE_BLAS_GEMM(sgemm, float, float, kukri::f32)
KUKRI_DEFINE_BLAS_GEMM(dgemm, double, double, kukri::f64)
KUKRI_DEFINE_BLAS_GEMM(hgemm, float, void, kukri::f16)
KUKRI_DEFINE_BLAS_GEMM(cgemm, const void*, void, kukri::cf32)
KUKRI_DEFINE_BLAS_GEMM(zgemm, const void*, void, kukri::cf64)
