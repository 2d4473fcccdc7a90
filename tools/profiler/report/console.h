/// @file
/// Results as a person reads them.
#pragma once

#include "report/record.h"
#include "run/messages.h"

namespace kukri::profiler {

class Console {
 public:
  Console(const Job& job, const Machine& machine);

  void print(const Row& row, const Record& record);
  void print(const SearchProgress& progress);
  void print(const Winner& winner) const;

 private:
  void print_block(const Row& row, const Record& record) const;
  void print_line(const Row& row, const Record& record);
  void clear_progress();

  const Job& job_;
  const Machine& machine_;
  int last_case_ = -1;
  bool shows_progress_ = false;
  int tenths_shown_ = 0;
};

/// What `--device-info` prints.
std::string describe(const Machine& machine);

}  // namespace kukri::profiler
