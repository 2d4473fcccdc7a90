// The BLAS-style GEMMs of the C API.
#include "c_api/blas.h"

namespace kukri::library::c_api {
namespace {

Status run_gemm(const BlasCall& call, s64 m, s64 n, s64 k, const BlasMatrix& given_a, const BlasMatrix& given_b,
                const BlasMatrix& given_c) {
  KUKRI_TRY(call.check_order());
  KUKRI_TRY(check_enum("trans_a", given_a.trans, KUKRI_NO_TRANS, KUKRI_CONJ_TRANS));
  KUKRI_TRY(check_enum("trans_b", given_b.trans, KUKRI_NO_TRANS, KUKRI_CONJ_TRANS));
  KUKRI_TRY(check_enum("m", m, 0, kMaxExtent));
  KUKRI_TRY(check_enum("n", n, 0, kMaxExtent));
  KUKRI_TRY(check_enum("k", k, 0, kMaxExtent));
  AnyView a;
  AnyView b;
  AnyView c;
  KUKRI_TRY(call.read(given_a, m, k, a));
  KUKRI_TRY(call.read(given_b, k, n, b));
  KUKRI_TRY(call.read(given_c, m, n, c));
  KUKRI_TRY(check_enum("batch_count", call.batch_count, 0, kMaxExtent));
  return call.update(a, b, c);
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
    return at_boundary([&] {                                                                                           \
      return run_gemm(blas_call<T>(order, alpha, beta, stream, batch_count), m, n, k,                                  \
                      {"lda", trans_a, a, lda, stride_a}, {"ldb", trans_b, b, ldb, stride_b},                          \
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
