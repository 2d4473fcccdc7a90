/// @file
/// Tables as people save them.
#pragma once

#include <functional>

#include "input/problem_text.h"
#include "input/row_reader.h"

namespace kukri::profiler {

/// The key of a heading, or nothing if its column is not used. The heading is a `plain_heading()`.
using ColumnNamer = std::function<std::string(const std::string&)>;

/// A file with commas, semicolons or tabs. Its header is the first row that has the keys `required`. Failures are
/// thrown as `UsageError`.
class Table {
 public:
  Table(const std::string& path, const ColumnNamer& name_of, std::vector<std::string> required = {"m", "n", "k"});

  const TableRow& header() const { return header_; }

  /// The keys of the columns that are used, by their indices.
  const std::map<std::size_t, std::string>& keys() const { return keys_; }

  /// Calls `visit(row)` for each row below the header that is neither blank nor the header again. Adds the file and the
  /// line to what that throws.
  void for_each_row(const std::function<void(const TableRow&)>& visit) const;

  /// The cells of the columns that are used.
  Settings settings_of(const TableRow& row) const;

 private:
  void find_header(const ColumnNamer& name_of);

  std::string path_;
  std::string text_;
  std::vector<std::string> required_;
  char separator_ = ',';
  TableRow header_;
  std::map<std::size_t, std::string> keys_;
};

/// Calls `visit(settings)` for each row of a `Table`.
void read_table(const std::string& path, const ColumnNamer& name_of, const std::function<void(const Settings&)>& visit);

/// In lower case, with underscores for spaces and hyphens.
std::string plain_heading(const std::string& cell);

/// The key of a heading that is a field of a problem, its suite or its name, or else nothing.
std::string problem_column(const std::string& heading);

}  // namespace kukri::profiler
