/// @file
/// What the process that runs kernels tells the one that reports on them.
#pragma once

#include <variant>

#include "row.h"

namespace kukri::profiler {

/// The program was built for a GPU and finds none.
struct NoGpu {
  Status reason;
};

/// The job cannot go on.
struct Fatal {
  Status reason;
  bool is_usage_error = false;
};

/// If the process dies before its next message, this row is to blame.
struct Attempt {
  Row row;
};

/// Why the process is about to end.
struct LastWords {
  Status cause;
};

struct SearchProgress {
  double fraction = 0;
  int kernels = 0;
  double least_microseconds = 0;
};

/// Follows the finalists of a search that explores.
struct Winner {
  Config config;  ///< In its shortest form.
  bool stored = false;
};

struct CaseDone {};

/// A `Machine` comes first.
using Message = std::variant<Machine, NoGpu, Fatal, Attempt, LastWords, Row, SearchProgress, Winner, CaseDone>;
static_assert(std::is_trivially_copyable_v<Message>);

}  // namespace kukri::profiler
