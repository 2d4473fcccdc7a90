/// @file
/// The library's operands as run-time values.
#pragma once

#include <kukri/conv/operand.h>
#include <kukri/list/operand.h>
#include <kukri/operand/gated.h>
#include <kukri/operand/gathered/gathered.h>
#include <kukri/operand/grouped.h>
#include <kukri/operand/quantized/quantized.h>
#include <kukri/operand/scaled.h>
#include <kukri/operand/transformed/transformed.h>
#include <kukri/sparse/operand.h>
#include <kukri/structured/operands.h>

namespace kukri {

/// The dimension that groups divide.
enum class Grouping { None, AlongM, AlongK };

/// What a list picks. With `WithScales`, it picks rows of A or columns of B together with their block scales.
enum class Gather { None, Lines, WithScales, AlongK };

/// What the elements of an operand go through.
struct TransformForm {
  /// As `converted()`, as `scaled_along_k()`, or a functor that the epilogue's source defines.
  enum class Kind { None, Conversion, ScaleAlongK, Named };
  Kind kind = Kind::None;
  DataType source{};  ///< The type in memory. That of the operand's view is what it becomes.
  DataType scale{};   ///< The type of the scales along K.
  char functor[36]{};

  bool operator==(const TransformForm&) const = default;
};

/// The wrappers around an `AnyOperand`.
struct OperandForm {
  Grouping grouping = Grouping::None;
  bool gated = false;
  bool scaled = false;
  int scale_block = 0;  ///< The rows of A or columns of B that share a scale. 0 stands for 1 in A and for 128 in B.
  WeightFormat weights{};
  Gather gather = Gather::None;
  TransformForm transform{};
  ConvPass pass = ConvPass::None;
  int dimensions = 0;  ///< Of a convolution.
  Structure structure = Structure::None;
  bool on_triangle = false;
  bool sparse = false;
  bool listed = false;

  bool operator==(const OperandForm&) const = default;
};

/// A or B with its types erased. Views and the library's wrappers of them convert to it.
struct AnyOperand {
  AnyView view{};
  OperandForm form{};
  Groups groups{};
  AnyView scales{};
  AnyView up{};
  AnyView up_scales{};
  IndexList indices{};
  detail::OperandState functor_state{};  ///< The members of a transform's functor.
  detail::ConvShape convolution{};
  detail::StoredHalf half{};  ///< Of a triangular or symmetric matrix.
  Triangle triangle{};
  ProblemList list{};

  AnyOperand() = default;
  constexpr AnyOperand(const AnyView& view, const OperandForm& form = {}) : view(view), form(form) {}

  template <class T, Layout kLayout>
  constexpr AnyOperand(const MatrixView<T, kLayout>& view) : view(view) {}

  template <class T, WeightFormat kFormat>
  constexpr AnyOperand(const Quantized<T, kFormat>& x)
      : view{x.kType, x.data, x.rows, x.columns, 0, x.batch_count}, form{.weights = kFormat} {}

  template <class T, Layout kLayout>
  constexpr AnyOperand(const Sparse<T, kLayout>& x) : view(x.extents()), form{.sparse = true} {}

  /// A or B of a pass over a convolution.
  constexpr AnyOperand(const Convolution& given, Operand operand)
      : AnyOperand(detail::ConvShape(given), detail::conv_view(given, detail::ConvShape(given), operand)) {}

  template <class T, int kDimensions, ConvPass kPass, Operand kOperand>
  constexpr AnyOperand(const detail::ConvOperand<T, kDimensions, kPass, kOperand>& x) : AnyOperand(x.shape, x.view) {}

  template <class View>
  constexpr AnyOperand(const Conjugate<View>& x) : AnyOperand(x.view) {
    view.type.conjugate = true;
  }

  template <class View>
  constexpr AnyOperand(const GroupedAlongM<View>& x) : AnyOperand(x.view) {
    form.grouping = Grouping::AlongM;
    groups = x.groups;
  }

  template <class View>
  constexpr AnyOperand(const GroupedAlongK<View>& x) : AnyOperand(x.view) {
    form.grouping = Grouping::AlongK;
    groups = x.groups;
  }

  template <class View, int kBlock>
  constexpr AnyOperand(const Scaled<View, kBlock>& x) : AnyOperand(x.view) {
    form.scaled = true;
    form.scale_block = kBlock;
    scales = x.scales;
  }

  template <class View>
  constexpr AnyOperand(const Gated<View>& x) : AnyOperand(x.gate) {
    form.gated = true;
    up = AnyOperand(x.up).view;
    up_scales = AnyOperand(x.up).scales;
  }

  template <class View>
  constexpr AnyOperand(const Gathered<View>& x) : AnyOperand(x.view) {
    form.gather = form.scaled ? Gather::WithScales : Gather::Lines;
    indices = x.indices;
  }

  template <class View>
  constexpr AnyOperand(const GatheredAlongK<View>& x) : AnyOperand(x.view) {
    static_assert(detail::needs_of<View>().tensors == 1, "kukri: along K, gathering goes inside Scaled");
    form.gather = Gather::AlongK;
    indices = x.indices;
  }

  template <class View>
  constexpr AnyOperand(const Listed<View>& x) : AnyOperand(x.view) {
    form.listed = true;
    list = x.list;
  }

  template <class View>
  constexpr AnyOperand(const Triangular<View>& x) : AnyOperand(x.view) {
    form.structure = Structure::Triangular;
    half = {x.uplo, x.diag};
  }

  template <class View>
  constexpr AnyOperand(const Symmetric<View>& x) : AnyOperand(x.view) {
    form.structure = Structure::Symmetric;
    half = {x.uplo};
  }

  template <class View>
  constexpr AnyOperand(const Hermitian<View>& x) : AnyOperand(Symmetric{x.view, x.uplo}) {
    half.hermitian = true;
  }

  template <class View>
  constexpr AnyOperand(const Crossed<View>& x) : AnyOperand(x.view) {
    form.structure = Structure::Crossed;
  }

  template <class View>
  constexpr AnyOperand(const OnTriangle<View>& x) : AnyOperand(x.view) {
    form.on_triangle = true;
    triangle = x.triangle;
  }

  template <class T, class View>
  constexpr AnyOperand(const Transformed<T, View, Identity>& x) : AnyOperand(x.view) {
    convert_to(kDataTypeOf<T>);
  }

  template <class T, class View, class Scale>
  AnyOperand(const Transformed<T, View, op::ScaleAlongK<Scale>>& x) : AnyOperand(x.view) {
    convert_to(kDataTypeOf<T>);
    scale_along_k(kDataTypeOf<Scale>, x.functor.scales);
  }

  /// With a functor of your own, whose `name` the source of the epilogue defines. `x` only supplies its bytes.
  template <class T, class View, class Functor, int kSize>
  AnyOperand(const Transformed<T, View, Functor>& x, const char (&name)[kSize]) : AnyOperand(x.view) {
    static_assert(kSize <= sizeof form.transform.functor,
                  "kukri: the name of an operand's functor is at most 35 letters");
    convert_to(kDataTypeOf<T>);
    form.transform.kind = TransformForm::Kind::Named;
    __builtin_memcpy(form.transform.functor, name, kSize);
    functor_state = detail::state_of(x.functor);
  }

  /// K, if it is A.
  constexpr s64 depth() const { return form.gather == Gather::AlongK ? indices.count : view.columns; }

  /// Does as `converted()`.
  constexpr void convert_to(DataType type) {
    if (form.transform.kind == TransformForm::Kind::None)
      form.transform = {TransformForm::Kind::Conversion, view.type.element};
    view.type.element = type;
  }

  /// Does as `scaled_along_k()`.
  void scale_along_k(DataType type, const void* scales_along_k) {
    convert_to(view.type.element);
    form.transform.kind = TransformForm::Kind::ScaleAlongK;
    form.transform.scale = type;
    functor_state = detail::state_of(scales_along_k);
  }

 private:
  constexpr AnyOperand(const detail::ConvShape& shape, const AnyView& view)
      : view(view), form{.pass = shape.pass, .dimensions = shape.dimensions}, convolution(shape) {}
};

}  // namespace kukri
