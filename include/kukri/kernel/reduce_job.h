/// @file
/// The arithmetic of reductions, and the parameters of the kernel that finishes them.
#pragma once

#include <kukri/core/arithmetic.h>
#include <kukri/core/convert.h>
#include <kukri/schedule/problem_set.h>

namespace kukri::detail {

/// The type in which a port's reduction is made: its own, widened, unless that cannot hold the product's sums. Rounding
/// does not change which value is the largest.
KUKRI_HOST_DEVICE constexpr DataType reduction_type(const Signature& signature, int port) {
  const DataType own = sum_type(signature.ports[port].matrix.element);
  const DataType sum = sum_type(signature.a.element);
  const bool holds = own == sum || (own == DataType::F32 && sum == DataType::CF32);
  return holds || signature.ports[port].reduce != Reduce::Sum ? own : DataType::F64;
}

/// The reduction of no values.
template <class T>
KUKRI_HOST_DEVICE T reduction_of_none(Reduce reduce) {
  return reduce == Reduce::Max ? convert<T>(reinterpret_bits<f32>(0xFF800000U)) : T{};
}

/// Joins two partial results. Integer sums wrap.
template <class T>
KUKRI_HOST_DEVICE T fold(Reduce reduce, T a, T b) {
  if (reduce == Reduce::Sum) return multiply_add(T{1}, a, b);
  return a > b || a != a ? a : b;  // NOLINT(misc-redundant-expression): it keeps a NaN.
}

/// A GEMM kernel leaves *terms*, each a vector of `length` partial results. They are numbered by matrix, and then along
/// whatever is reduced.
struct ReduceJob {
  static constexpr int kThreads = 512;
  static constexpr int kSharedBytes = kThreads * sizeof(f64);

  Reduce reduce = Reduce::None;
  const char* partials = nullptr;
  char* target = nullptr;
  s64 target_stride = 0;  ///< In bytes, from one result vector to the next.
  int length = 0;
  int vectors = 0;
  s64 terms = 0;    ///< For each result vector or, if problems divide the terms, for each row of cells.
  int helpers = 1;  ///< The threads that share one result.

  // If problems divide M. The first row of cells of each is the one that its first row falls in, plus its number.
  Schedule problems{};  ///< With one unit for each.
  int cell_rows = 0;    ///< 0 if the rows are kept.

  KUKRI_HOST_DEVICE s64 blocks() const { return vectors * ceil_div<s64>(length, kThreads / helpers); }
};

}  // namespace kukri::detail
