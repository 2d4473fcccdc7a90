/// @file
/// Reads the flags that make `a`, `b` and `d` sparse, triangular or symmetric.
#pragma once

#include <kukri/operand/any_operand.h>

#include <utility>

#include "c_api/boundary.h"

namespace kukri::library::c_api {

class StructureFlags {
 public:
  /// Takes them out of `args`, which then describes plain tensors.
  explicit StructureFlags(kukri_gemm_args& args) : a_(take(args.a)), b_(take(args.b)), d_(take(args.d)) {
    if ((a_ & KUKRI_SPARSE) != 0) args.a.layout = KUKRI_ROW_MAJOR;
    if ((b_ & KUKRI_SPARSE) != 0) args.b.layout = args.up.layout = KUKRI_COLUMN_MAJOR;
  }

  void put_back(kukri_gemm_args& args) const {
    args.a.flags |= a_;
    args.b.flags |= b_;
    args.d.flags |= d_;
  }

  Status apply(AnyOperand& a, AnyOperand& b) const {
    KUKRI_TRY(apply_to("a", a_, a));
    KUKRI_TRY(apply_to("b", b_, b));
    if (d_ == 0) return {};
    if (!is_half(d_ & ~(KUKRI_MIRRORED | KUKRI_HERMITIAN)))
      return {StatusCode::InvalidArgument, "d.flags must name one half, which may be mirrored or Hermitian"};
    a.form.on_triangle = true;
    a.triangle = {uplo_of(d_), (d_ & KUKRI_MIRRORED) != 0, (d_ & KUKRI_HERMITIAN) != 0};
    return {};
  }

 private:
  static constexpr s64 kAll = 2 * KUKRI_CROSSED - KUKRI_SPARSE;

  static s64 take(kukri_tensor& tensor) { return std::exchange(tensor.flags, tensor.flags & ~kAll) & kAll; }
  static bool is_half(s64 flags) { return flags == KUKRI_LOWER_HALF || flags == KUKRI_UPPER_HALF; }
  static Uplo uplo_of(s64 flags) { return (flags & KUKRI_LOWER_HALF) != 0 ? Uplo::Lower : Uplo::Upper; }

  static Status apply_to(const char* name, s64 flags, AnyOperand& operand) {
    if (flags == 0) return {};
    if (operand.form.pass != ConvPass::None || operand.form.weights.type != WeightType::None)
      return {StatusCode::InvalidArgument, "%s.flags give a structure to what is not a plain matrix", name};
    operand.half = {uplo_of(flags), (flags & KUKRI_UNIT_DIAGONAL) != 0 ? Diag::Unit : Diag::NonUnit,
                    (flags & KUKRI_HERMITIAN) != 0};
    if (flags == KUKRI_SPARSE && !operand.view.indirect) {
      operand.form.sparse = true;
    } else if (flags == KUKRI_CROSSED) {
      operand.form.structure = Structure::Crossed;
    } else if (is_half(flags & ~KUKRI_UNIT_DIAGONAL)) {
      operand.form.structure = Structure::Triangular;
    } else if (is_half((flags & ~KUKRI_HERMITIAN) ^ KUKRI_MIRRORED)) {
      operand.form.structure = Structure::Symmetric;
    } else {
      return {StatusCode::InvalidArgument,
              "%s.flags must make it just one of sparse, crossed, a triangular half, a mirrored half and a Hermitian "
              "mirrored half",
              name};
    }
    return {};
  }

  s64 a_;
  s64 b_;
  s64 d_;
};

}  // namespace kukri::library::c_api
