/// @file
/// Kernel parameters. Their types do not depend on the kernel's, so one planner fills them for every kernel.
#pragma once

#include <kukri/core/shape.h>
#include <kukri/core/utility.h>

namespace kukri {

/// The driver's opaque `CUtensorMap`.
struct alignas(64) TensorMap {
  u64 words[16];
};

/// Where a kernel finds one tensor.
struct Slot {
  TensorMap map;        ///< Dimensions: position in the line, line, batch.
  char* data;           ///< Null for an input that must not be read.
  s64 line_stride;      ///< In bytes.
  s64 batch_stride;     ///< In bytes. 0 if one matrix serves the whole batch.
  s64 matrix_bytes;     ///< From a matrix's first element to the end of its last.
  Array<u64, 2> value;  ///< Sixteen bytes that belong to the tensor's part, such as a scalar that is passed by value.
  bool indirect;        ///< Whether `data` holds the addresses of the matrices instead of the matrices.
  bool streams;         ///< Whether keeping the data in L2 would only push out what is still needed.
  bool mapped;          ///< Whether `map` is valid.
  bool reordered;       ///< Whether the product has the matrix's rows in an order that A sets. @private

  /// The first element of one matrix of the batch.
  KUKRI_HOST_DEVICE char* matrix(int batch) const {
    char* const entry = data + batch * batch_stride;
    return indirect ? *reinterpret_cast<char* const*>(entry) : entry;
  }

  /// What the tensor's part keeps in `value`.
  /// @private
  template <class T>
  KUKRI_HOST_DEVICE T own() const {
    return detail::leading_bits<T>(value);
  }

  /// What the tensor's part keeps in the place of a map, if it has none.
  /// @private
  template <class T>
  KUKRI_HOST_DEVICE const T& spare() const {
    static_assert(sizeof(T) <= sizeof map);
    return *reinterpret_cast<const T*>(&map);
  }

  /// @private
  template <class T>
  void keep_spare(const T& kept) {
    static_assert(sizeof kept <= sizeof map);
    __builtin_memcpy(&map, &kept, sizeof kept);
  }

  /// The last coordinate of `map` for a matrix of the batch.
  KUKRI_HOST_DEVICE int map_batch(int batch) const { return batch_stride != 0 ? batch : 0; }
};

/// Where an element is. It always lies inside the output, so a functor may index arrays of its own with it.
struct ElementIndex {
  int row;  ///< It runs on from one problem to the next, if they divide M.
  int column;
  int batch;  ///< The problem's number.
};

/// Where an element of an operand is. It always lies inside that.
struct OperandIndex {
  int index;  ///< The row of A, or the column of B.
  int k;
  int batch;
};

/// The extents of a set of problems. If they divide M or K, together they span it.
struct ProblemShape {
  int m = 0;
  int n = 0;
  int k = 0;
  int batch_count = 1;

  bool operator==(const ProblemShape&) const = default;
};

/// One of the parts into which the sums of a tile are cut, if clusters share them.
struct Slice {
  int index = 0;
  int count = 1;
  int first_partial = 0;  ///< The place in the workspace of slice 0, which the others follow.
};

/// One threadblock tile and the range of K to multiply for it.
struct Work {
  int row = 0;  ///< The first element of the tile. A tile that only completes its cluster lies outside the matrix.
  int column = 0;
  int batch = 0;
  int row_end = 0;  ///< Of the problem.
  int k_begin = 0;  ///< In elements.
  int k_end = 0;
  /// In pipeline stages. An empty range takes one step, of zeros: a second way to define the accumulators would make
  /// the assembler serialise wgmma.
  int k_steps = 1;
  Slice slice{};
  GridShape extent{};  ///< What lies inside both the tile and the problem. Zero or less if nothing does.
  int k_first = 0;     ///< Terms before it are another problem's. @private
};

}  // namespace kukri
