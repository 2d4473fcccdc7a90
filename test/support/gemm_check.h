/// @file
/// Checks any kernel on any problem against the exact result.
#pragma once

#include <kukri/device/options.h>

#include <string>

#include "support/matrix.h"

namespace kukri::test {

struct Problem {
  s64 m = 0;
  s64 n = 0;
  s64 k = 0;
  s64 batch_count = 1;
  double alpha = 1;
  double beta = 0;
  Placement a = kAligned;
  Placement b = kAligned;
  Placement c = kAligned;
  Placement d = kAligned;
  bool in_place = false;  ///< Whether C is D.
  Options options{};
};

struct Arguments {
  AnyView a;
  AnyView b;
  AnyView c;
  AnyView d;
  const Problem& problem;
};

/// A way to run a GEMM, with its types erased so that the checking is compiled once.
struct Subject {
  std::string name;
  MatrixType a;
  MatrixType b;
  MatrixType d;
  std::function<Status(const Arguments&)> run;
};

void PrintTo(const Subject& subject, std::ostream* out);  // NOLINT(readability-identifier-naming): GoogleTest's name.

/// Runs the subject on the integer patterns, and checks D and its guards.
testing::AssertionResult computes(const Subject& subject, const Problem& problem);

template <class T>
using Rows = MatrixView<T, RowMajor>;
template <class T>
using Columns = MatrixView<T, ColumnMajor>;

/// Instantiate it with subjects to run them on ragged, tiny, empty, batched and persistent problems.
class AnyShape : public testing::TestWithParam<Subject> {};

/// Instantiate it with subjects that apply alpha and beta to check the BLAS rules.
class AnyScalars : public testing::TestWithParam<Subject> {};

}  // namespace kukri::test
