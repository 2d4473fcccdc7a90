/// @file
/// Gives each result to all of the reports.
#pragma once

#include "report/console.h"
#include "report/csv_report.h"
#include "report/documents.h"
#include "report/summary.h"

namespace kukri::profiler {

/// Failures are thrown.
class Reporter {
 public:
  /// Refuses a file that cannot be appended to, before anything has run.
  Reporter(const Job& job, const Machine& machine);

  void receive(const Message& message);

  /// Returns why the run counts as a failure, or nothing.
  std::string finish();

 private:
  const Job& job_;
  Machine machine_;
  CsvReport csv_;
  Console console_;
  Documents documents_;
  Summary summary_;
};

}  // namespace kukri::profiler
