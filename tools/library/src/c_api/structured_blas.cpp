// The BLAS-style symmetric and triangular products of the C API.
#include "c_api/blas.h"

namespace kukri::library::c_api {
namespace {

class StructuredCall {
 public:
  StructuredCall(const BlasCall& call, int uplo, bool hermitian = false)
      : call_(call), uplo_(uplo), hermitian_(hermitian) {}

  Status gemmt(s64 n, s64 k, const BlasMatrix& given_a, const BlasMatrix& given_b, const BlasMatrix& given_c) const {
    KUKRI_TRY(check_start());
    KUKRI_TRY(check_enum("trans_a", given_a.trans, KUKRI_NO_TRANS, KUKRI_CONJ_TRANS));
    KUKRI_TRY(check_enum("trans_b", given_b.trans, KUKRI_NO_TRANS, KUKRI_CONJ_TRANS));
    KUKRI_TRY(check_extents("n", n, "k", k));
    AnyView a;
    AnyView b;
    AnyView c;
    KUKRI_TRY(call_.read(given_a, n, k, a));
    KUKRI_TRY(call_.read(given_b, k, n, b));
    KUKRI_TRY(call_.read(given_c, n, n, c));
    return call_.update(on_triangle(a), b, c);
  }

  Status rank_k(s64 n, s64 k, const BlasMatrix& given_a, const BlasMatrix& given_c) const {
    AnyView a;
    AnyView c;
    KUKRI_TRY(read_factor(n, k, given_a, a));
    KUKRI_TRY(call_.read(given_c, n, n, c));
    return call_.update(on_triangle(a), turned(a), c);
  }

  Status rank_2k(s64 n, s64 k, const BlasMatrix& given_a, const BlasMatrix& given_b, const BlasMatrix& given_c) const {
    AnyView a;
    AnyView b;
    AnyView c;
    KUKRI_TRY(read_factor(n, k, given_a, a));
    KUKRI_TRY(call_.read(given_b, n, k, b));
    KUKRI_TRY(call_.read(given_c, n, n, c));
    if (!hermitian_ || !call_.alpha || call_.alpha->y == 0) {
      constexpr OperandForm kCrossed{.structure = Structure::Crossed};
      return call_.update(on_triangle({a, kCrossed}), {turned(b), kCrossed}, c);
    }
    // The two terms have different factors.
    KUKRI_TRY(call_.update(on_triangle(a), turned(b), c));
    BlasCall second = call_;
    second.alpha = cf64{call_.alpha->x, -call_.alpha->y};
    second.beta = cf64{1, 0};
    return second.update(on_triangle(b), turned(a), c);
  }

  /// A is triangular if it has a `diag`, and else symmetric or Hermitian.
  Status product(int side, std::optional<int> diag, s64 m, s64 n, const BlasMatrix& given_a, const BlasMatrix& given_b,
                 const BlasMatrix& given_c) const {
    KUKRI_TRY(call_.check_order());
    KUKRI_TRY(check_enum("side", side, KUKRI_LEFT, KUKRI_RIGHT));
    KUKRI_TRY(check_start());
    KUKRI_TRY(check_enum("trans", given_a.trans, KUKRI_NO_TRANS, KUKRI_CONJ_TRANS));
    if (diag) KUKRI_TRY(check_enum("diag", *diag, KUKRI_NON_UNIT, KUKRI_UNIT));
    KUKRI_TRY(check_extents("m", m, "n", n));
    AnyOperand a({}, {.structure = diag ? Structure::Triangular : Structure::Symmetric});
    const bool lower = (uplo_ == KUKRI_LOWER) == (given_a.trans == KUKRI_NO_TRANS);
    a.half = {lower ? Uplo::Lower : Uplo::Upper, diag == KUKRI_UNIT ? Diag::Unit : Diag::NonUnit, hermitian_};
    AnyView b;
    AnyView c;
    const s64 k = side == KUKRI_LEFT ? m : n;
    KUKRI_TRY(call_.read(given_a, k, k, a.view));
    KUKRI_TRY(call_.read(given_b, m, n, b));
    KUKRI_TRY(call_.read(given_c, m, n, c));
    return side == KUKRI_LEFT ? call_.update(a, b, c) : call_.update(b, a, c);
  }

 private:
  Status check_start() const {
    KUKRI_TRY(call_.check_order());
    return check_enum("uplo", uplo_, KUKRI_UPPER, KUKRI_LOWER);
  }

  static Status check_extents(const char* name, s64 extent, const char* other_name, s64 other) {
    KUKRI_TRY(check_enum(name, extent, 0, kMaxExtent));
    return check_enum(other_name, other, 0, kMaxExtent);
  }

  /// Checks all arguments up to the first matrix of a rank update.
  Status read_factor(s64 n, s64 k, const BlasMatrix& given, AnyView& view) const {
    KUKRI_TRY(check_start());
    KUKRI_TRY(check_enum("trans", given.trans, KUKRI_NO_TRANS, KUKRI_CONJ_TRANS));
    if (is_complex(call_.type) && given.trans == (hermitian_ ? KUKRI_TRANS : KUKRI_CONJ_TRANS)) {
      return {StatusCode::InvalidArgument, "trans is %d; it must be KUKRI_NO_TRANS or %s", given.trans,
              hermitian_ ? "KUKRI_CONJ_TRANS" : "KUKRI_TRANS"};
    }
    KUKRI_TRY(check_extents("n", n, "k", k));
    return call_.read(given, n, k, view);
  }

  /// The transpose, or its conjugate.
  AnyView turned(AnyView view) const {
    view.type.conjugate = view.type.conjugate != hermitian_;
    return view.transposed();
  }

  AnyOperand on_triangle(AnyOperand a) const {
    a.form.on_triangle = true;
    a.triangle = {.uplo = uplo_ == KUKRI_LOWER ? Uplo::Lower : Uplo::Upper, .hermitian = hermitian_};
    return a;
  }

  BlasCall call_;
  int uplo_;
  bool hermitian_;
};

}  // namespace
}  // namespace kukri::library::c_api

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define KUKRI_RUN(T, beta, hermitian, ...) \
  using namespace kukri::library::c_api;   \
  return at_boundary(                      \
      [&] { return StructuredCall(blas_call<T>(order, alpha, beta, stream), uplo, hermitian).__VA_ARGS__; })

#define KUKRI_DEFINE_SYMMETRIC(name_k, name_2k, name_mm, Scalar, Real, Element, T, hermitian)                        \
  kukri_status kukri_##name_k(int order, int uplo, int trans, int64_t n, int64_t k, Real alpha, const Element* a,    \
                              int64_t lda, Real beta, Element* c, int64_t ldc, kukri_stream stream) {                \
    KUKRI_RUN(T, beta, hermitian, rank_k(n, k, {"lda", trans, a, lda}, {"ldc", KUKRI_NO_TRANS, c, ldc}));            \
  }                                                                                                                  \
  kukri_status kukri_##name_2k(int order, int uplo, int trans, int64_t n, int64_t k, Scalar alpha, const Element* a, \
                               int64_t lda, const Element* b, int64_t ldb, Real beta, Element* c, int64_t ldc,       \
                               kukri_stream stream) {                                                                \
    KUKRI_RUN(T, beta, hermitian,                                                                                    \
              rank_2k(n, k, {"lda", trans, a, lda}, {"ldb", trans, b, ldb}, {"ldc", KUKRI_NO_TRANS, c, ldc}));       \
  }                                                                                                                  \
  kukri_status kukri_##name_mm(int order, int side, int uplo, int64_t m, int64_t n, Scalar alpha, const Element* a,  \
                               int64_t lda, const Element* b, int64_t ldb, Scalar beta, Element* c, int64_t ldc,     \
                               kukri_stream stream) {                                                                \
    KUKRI_RUN(T, beta, hermitian,                                                                                    \
              product(side, {}, m, n, {"lda", KUKRI_NO_TRANS, a, lda}, {"ldb", KUKRI_NO_TRANS, b, ldb},              \
                      {"ldc", KUKRI_NO_TRANS, c, ldc}));                                                             \
  }

#define KUKRI_DEFINE_STRUCTURED(x, Scalar, Element, T)                                                                 \
  kukri_status kukri_##x##gemmt(int order, int uplo, int trans_a, int trans_b, int64_t n, int64_t k, Scalar alpha,     \
                                const Element* a, int64_t lda, const Element* b, int64_t ldb, Scalar beta, Element* c, \
                                int64_t ldc, kukri_stream stream) {                                                    \
    KUKRI_RUN(T, beta, false,                                                                                          \
              gemmt(n, k, {"lda", trans_a, a, lda}, {"ldb", trans_b, b, ldb}, {"ldc", KUKRI_NO_TRANS, c, ldc}));       \
  }                                                                                                                    \
  kukri_status kukri_##x##trmm(int order, int side, int uplo, int trans, int diag, int64_t m, int64_t n, Scalar alpha, \
                               const Element* a, int64_t lda, Element* b, int64_t ldb, kukri_stream stream) {          \
    KUKRI_RUN(T, 0.0, false,                                                                                           \
              product(side, diag, m, n, {"lda", trans, a, lda}, {"ldb", KUKRI_NO_TRANS, b, ldb},                       \
                      {"ldb", KUKRI_NO_TRANS, b, ldb}));                                                               \
  }                                                                                                                    \
  KUKRI_DEFINE_SYMMETRIC(x##syrk, x##syr2k, x##symm, Scalar, Scalar, Element, T, false)
// NOLINTEND(bugprone-macro-parentheses)

KUKRI_DEFINE_STRUCTURED(s, float, float, kukri::f32)
KUKRI_DEFINE_STRUCTURED(d, double, double, kukri::f64)
KUKRI_DEFINE_STRUCTURED(h, float, void, kukri::f16)
KUKRI_DEFINE_STRUCTURED(c, const void*, void, kukri::cf32)
KUKRI_DEFINE_STRUCTURED(z, const void*, void, kukri::cf64)
KUKRI_DEFINE_SYMMETRIC(cherk, cher2k, chemm, const void*, float, void, kukri::cf32, true)
KUKRI_DEFINE_SYMMETRIC(zherk, zher2k, zhemm, const void*, double, void, kukri::cf64, true)
