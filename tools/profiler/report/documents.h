/// @file
/// The reports that are whole documents: JSON, HTML and JUnit.
#pragma once

#include "report/record.h"

namespace kukri::profiler {

/// Each file is replaced as a whole every few seconds, so it is always well-formed. Failures are thrown.
class Documents {
 public:
  Documents(const Job& job, const Machine& machine);

  void add(const Row& row, Record record);

  /// Writes them now, if there are rows.
  void save();

 private:
  const Job& job_;
  const Machine& machine_;
  Record results_;
  std::chrono::steady_clock::time_point next_save_;
};

/// The text of report.html, in which `@RESULTS@` marks the place of the JSON.
const char* report_template();

}  // namespace kukri::profiler
