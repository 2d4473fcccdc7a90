/// @file
/// Names for the halves of a square matrix.
#pragma once

#include <kukri/core/math.h>

namespace kukri {

/// A half of a square matrix, with the diagonal. It goes by rows and columns, whatever the layout.
enum class Uplo : u8 { Lower, Upper };

/// What a triangular matrix has on its diagonal.
enum class Diag : u8 {
  NonUnit,  ///< What is stored there.
  Unit,     ///< Ones, whatever is stored there.
};

/// The half of D that a product computes.
struct Triangle {
  Uplo uplo = Uplo::Lower;
  bool mirrored = false;   ///< Whether the other half gets the same results. Otherwise it is not written.
  bool hermitian = false;  ///< Whether the diagonal is real, in C and in D, and mirrored results are conjugated.
};

namespace detail {

/// The half of an operand that counts. Its slot has this as its value.
struct StoredHalf {
  Uplo uplo = Uplo::Lower;
  Diag diag = Diag::NonUnit;
  bool hermitian = false;
};

/// How far an element lies inside a half: 0 on the diagonal, and less in the other half.
KUKRI_HOST_DEVICE constexpr int depth_in(Uplo uplo, int row, int column) {
  return uplo == Uplo::Lower ? row - column : column - row;
}

/// The element of a Hermitian matrix at `depth_in()` its stored half, from the stored one.
template <class T>
KUKRI_HOST_DEVICE T as_hermitian(T stored, [[maybe_unused]] int depth) {
  if constexpr (Complex<T>) stored.y = depth > 0 ? stored.y : depth < 0 ? -stored.y : 0;
  return stored;
}

}  // namespace detail
}  // namespace kukri
