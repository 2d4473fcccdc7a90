/// @file
/// An operand with two zeros in every four elements along K.
#pragma once

#include <kukri/operand/operand.h>
#include <kukri/sparse/format.h>

namespace kukri {
namespace detail {

struct Sparsity {
  KUKRI_RULE(
      "one operand may be Sparse: a row-major A without swap or groups, or a column-major B with swap, of 8 or 16 "
      "bits; it needs tensor cores, a tile.k of whole 128 bytes, and no block scales, picks along K or transposing");

  static constexpr bool allows(const Aspect& /*self*/, const Config& config, const Signature& signature,
                               Operand operand) {
    const OperandNeeds& own = signature.needs(operand);
    const OperandNeeds& other = signature.needs(operand == Operand::A ? Operand::B : Operand::A);
    const bool whole = signature.divided() == Axis::None || (signature.divided() == Axis::M && operand == Operand::B);
    return can_be_sparse(signature.a.element) && signature.k_major(operand) && whole && own.tensors == 1 &&
           !other.encoded() && other.picked != Picked::Depth && config.instruction != Instruction::Fma &&
           operand == first_operand(config.swap) && !includes(config.transpose, operand) &&
           config.tile.k % own.encoding.depth == 0;
  }

  static constexpr StepNeeds needs(const Aspect& /*self*/, const Blueprint& /*blueprint*/, Operand /*operand*/) {
    return {.registers = 8};
  }

  static constexpr OperandNeeds of(DataType element) {
    return OperandNeeds{.steady = true, .encoding = SparseRecord{size_of(element)}.encoding()}.with<Sparsity>();
  }
};

}  // namespace detail

/// A matrix that has at most two elements other than zero in every four along K, or a batch of them. `data` is a buffer
/// of `compressed_bytes()` that `compress()` or `prune()` has filled. `T` is f16, bf16, fp8, s8 or u8.
///
/// Its lines run along K, so an A is `RowMajor` and a B `ColumnMajor`. One buffer serves as either.
///
/// @code
/// Sparse<bf16, RowMajor> w{buffer, out, in};
/// gemm(w, x_by_column, d);
/// gemm(x, w.transposed(), y);   // a linear layer
/// @endcode
template <class T, Layout kLayout>
struct Sparse {
  static_assert(detail::can_be_sparse(kDataTypeOf<T>), "kukri: a Sparse matrix holds f16, bf16, fp8, s8 or u8");
  /// @cond
  using Rules = detail::Sparsity;
  using Kind = Sparse<const T, kLayout>;
  static constexpr MatrixType kType{kDataTypeOf<T>, kLayout};
  static constexpr OperandNeeds kNeeds = Rules::of(kDataTypeOf<T>);
  /// @endcond
  detail::Select<detail::kSame<T, detail::Mutable<T>>, void, const void>* data = nullptr;
  s64 rows = 0;
  s64 columns = 0;
  s64 batch_count = 1;

  /// The same buffer, read as the transpose.
  constexpr Sparse<T, kLayout == RowMajor ? ColumnMajor : RowMajor> transposed() const {
    return {data, columns, rows, batch_count};
  }

  /// @private
  constexpr AnyView extents() const { return {kType, data, rows, columns, 0, batch_count}; }
};

}  // namespace kukri
