/// @file
/// A row as named values, from which every report is made.
#pragma once

#include <nlohmann/json.hpp>

#include "job.h"
#include "row.h"

namespace kukri::profiler {

/// Null stands for what is not known.
using Record = nlohmann::ordered_json;

/// The columns of the CSV file after its tags, in their order.
Record make_record(const Case& entry, const Row& row, const Machine& machine);

/// The flags that repeat a record's run.
std::string arguments_of(OperationKind kind, const Record& record);

/// A number or a text as it is, and nothing for null.
std::string to_text(const Record& value);

}  // namespace kukri::profiler
