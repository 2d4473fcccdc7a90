/// @file
/// Matrices for tests, with guard bands.
#pragma once

#include <gtest/gtest.h>
#include <kukri/util/any_element.h>
#include <kukri/util/device_buffer.h>

#include <functional>

namespace kukri::test {

/// How a matrix departs from a packed, aligned one. All in elements.
struct Placement {
  s64 offset = 0;            ///< Of the first element from an aligned address.
  s64 padding = 0;           ///< After each line.
  s64 gap = 0;               ///< After each matrix of a batch.
  bool align_lines = false;  ///< Whether lines are first padded to a multiple of 16 bytes.
};

inline constexpr Placement kAligned{.align_lines = true};

using Values = std::function<cf64(s64 row, s64 column, s64 batch)>;

inline Values constant(double value) {
  return [value](s64, s64, s64) { return cf64{value, 0}; };
}

/// Small integers, which every signed type holds, and multiplies and adds exactly.
cf64 pattern_a(s64 i, s64 k, s64 batch);
cf64 pattern_b(s64 k, s64 j, s64 batch);
cf64 pattern_c(s64 i, s64 j, s64 batch);

/// Seeded normal random values.
Values normal(u64 seed, double deviation = 1);

/// A matrix on the device and its copy on the host. Every byte around and between its elements is 0xFF, which is NaN
/// in each floating type; so are the elements, if no values are given.
class Matrix {
 public:
  Matrix(MatrixType type, s64 rows, s64 columns, const Values& values = {}, Placement placement = {},
         s64 batch_count = 1);

  AnyView view() const;

  template <class T, Layout kLayout>
  MatrixView<T, kLayout> as() const {
    return typed<MatrixView<T, kLayout>>(view());
  }

  template <class View>
  static View typed(const AnyView& view) {
    if constexpr (View::kType.conjugate) {
      return {typed<decltype(View::view)>(view)};
    } else {
      return {static_cast<typename View::Element*>(const_cast<void*>(view.data)),
              view.rows,
              view.columns,
              view.ld,
              view.batch_count,
              view.batch_stride};
    }
  }

  /// The host's copy of an element.
  cf64 at(s64 row, s64 column, s64 batch = 0) const { return util::load_element(host_view_, row, column, batch); }

  /// Waits for the device and refreshes the host's copy.
  void download();

  const std::vector<u8>& bytes() const { return host_; }

  /// Downloads, and checks that the guards are intact and that each element is within `tolerance` of the expected
  /// value rounded to the element type.
  testing::AssertionResult holds(const Values& expected, double tolerance = 0);

 private:
  s64 first_byte_;
  AnyView host_view_;
  std::vector<u8> host_;
  util::DeviceBuffer<u8> device_;
};

/// The product in float64, from the hosts' copies.
Values product(const Matrix& a, const Matrix& b);

testing::AssertionResult succeeded(const Status& status);

/// Whether the status has this code and its message contains `words`.
testing::AssertionResult refused(const Status& status, StatusCode code, const std::string& words);

}  // namespace kukri::test
