/// @file
/// A tensor in device memory, several times over.
#pragma once

#include <kukri/util/device_buffer.h>

#include <functional>

#include "job.h"

namespace kukri::profiler {

/// Packed matrices, once for each *set* of operands. With no sets there is no memory, and the view has an address of
/// its own that serves for planning.
class Tensor {
 public:
  /// Its views are empty and null.
  Tensor() = default;
  Tensor(MatrixType type, s64 rows, s64 columns, s64 batch_count, int sets);

  void fill(const Distribution& distribution) const;

  /// Lists the addresses of the matrices, for `as_argument()`.
  void make_pointer_array();

  /// Any number names a set.
  AnyView view(int set = 0) const;

  /// For one row of s32.
  IndexList as_indices(int set) const {
    return {static_cast<const int*>(view(set).data), static_cast<int>(first_.columns)};
  }

  /// The pointer array, if one was made, and else the view.
  AnyView as_argument(int set) const;

 private:
  AnyView first_{};
  int sets_ = 1;
  s64 set_bytes_ = 0;
  util::DeviceBuffer<char> memory_{0};
  bool indirect_ = false;
  util::DeviceBuffer<const void*> addresses_{0};
};

/// Gives a tensor of a type, rows, columns and batch count, with values of its own.
using MakeTensor = std::function<Tensor(MatrixType, s64, s64, s64, const Distribution&)>;

/// Some of the rows and columns of each matrix.
AnyView block_of(AnyView view, s64 row, s64 column, s64 rows, s64 columns);

/// One matrix of a batch.
AnyView matrix_of(AnyView view, s64 batch);

}  // namespace kukri::profiler
