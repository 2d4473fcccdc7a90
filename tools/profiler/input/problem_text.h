/// @file
/// Problems as flags and as the columns of a table.
#pragma once

#include <map>
#include <span>

#include "problem.h"

namespace kukri::profiler {

struct ProblemField {
  const char* name;
  const char* value;  ///< What the help shows after the equals sign. "INT" takes ranges.
  const char* help;
};

/// In a sweep, the first varies fastest.
std::span<const ProblemField> problem_fields(OperationKind kind = OperationKind::Gemm);

/// Texts by the names of fields. One that is missing or empty is derived from the others.
using Settings = std::map<std::string, std::string>;

/// Messages put `prefix` before a field's name. Throws `UsageError`.
Problem make_problem(const Settings& settings, const std::string& prefix = "");

/// The same for any operation.
Problem make_problem(OperationKind kind, const Settings& settings, const std::string& prefix);

/// The texts of the fields that that reads back.
Settings print_problem(const Problem& problem);

/// Such as "f16:row".
std::string print_type(const std::string& element, const MatrixType& type);

/// The text of one field of a GEMM.
std::string print_field(const Problem& problem, std::string_view name);

/// The parts of "type[:layout]" that are given.
struct TypeName {
  std::optional<DataType> element;
  std::optional<Layout> layout;
  bool conjugate = false;
  bool is_tf32 = false;
  WeightType weights = WeightType::None;  ///< What it means as a B beside a 16-bit A.

  TypeName(const std::string& what, const std::string& text);
  MatrixType over(const MatrixType& unnamed) const;
};

/// The FILE of "FILE:NAME". Throws `UsageError`.
std::string functor_header(const std::string& functor);

/// Reads "FILE.h:Name", and a comma list of "kind[:type[:layout]]". Throws `UsageError`.
std::shared_ptr<const UserFunctor> read_functor(const std::string& functor, const std::string& inputs);

}  // namespace kukri::profiler
