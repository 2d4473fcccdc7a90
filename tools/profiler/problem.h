/// @file
/// What the profiler is asked to multiply.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/matrix_view.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace kukri::profiler {

/// A mistake in the command line or in a file that it names.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// D = alpha A B + beta C on packed matrices.
struct Problem {
  std::string suite;  ///< These two are empty unless the problem is a row of a workload table.
  std::string name;
  s64 m = 0;
  s64 n = 0;
  s64 k = 0;
  s64 batch_count = 1;
  MatrixType a{};
  MatrixType b{};
  MatrixType c{};
  MatrixType d{};
  Math math = Math::Default;
  double alpha = 1;
  double beta = 0;

  DataType accumulator() const;

  /// Two for each multiply-add of the product, and eight if it is complex.
  double flops() const;

  /// Of every operand that is read or written, once.
  double bytes() const;
};

/// A problem's types as users write them: "bf16" or "bf16:row". Any may be empty, and either part may be "*".
struct TypeNames {
  std::string a;
  std::string b;
  std::string c;
  std::string d;
  std::string accumulator;
  std::string math;  ///< If empty, "tf32" operands or an "f16" accumulator imply it.
};

/// Sets the types of a problem, deriving what is not named from what is. Throws `UsageError`.
void set_types(Problem& problem, const TypeNames& names);

/// Parses a whole number from `least` to the largest extent. `what` names it in the `UsageError`.
s64 parse_integer(std::string_view what, std::string_view text, s64 least = 0);

/// "bf16:row".
std::string to_string(const MatrixType& type);

}  // namespace kukri::profiler
