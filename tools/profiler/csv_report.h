/// @file
/// Results as a CSV file.
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "profile.h"

namespace kukri::profiler {

/// Each problem's rows reach the disk as soon as they are known. Failures are thrown.
class CsvReport {
 public:
  /// "r" and "r.csv" both name the file "r.gemm.csv".
  explicit CsvReport(const std::string& output);

  void write(const Problem& problem, const std::vector<Result>& results);

 private:
  void write_line(const std::vector<std::string>& cells);

  std::string path_;
  std::ofstream file_;
  int problems_ = 0;
};

}  // namespace kukri::profiler
