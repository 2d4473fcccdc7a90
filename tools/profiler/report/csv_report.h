/// @file
/// Results as CSV.
#pragma once

#include <fstream>

#include "report/record.h"

namespace kukri::profiler {

/// Each row reaches the file as soon as it is known, and an older file stays until then. With no file, the rows are
/// kept for the console. Failures are thrown.
class CsvReport {
 public:
  explicit CsvReport(const Outputs& outputs);

  void write(const Record& record);

  /// The block that ends a run that had no file.
  void print() const;

 private:
  void write_line(const std::string& line);

  const Outputs& outputs_;
  std::string header_;
  std::string opening_;  ///< What goes before the first row.
  std::ofstream file_;
  std::vector<std::pair<double, std::string>> kept_;  ///< With their speeds.
};

}  // namespace kukri::profiler
