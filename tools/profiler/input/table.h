/// @file
/// Tables as people save them.
#pragma once

#include <functional>

#include "input/problem_text.h"

namespace kukri::profiler {

/// Calls `visit(cells)` for each row of a file with commas, semicolons or tabs. The header is the first row that has
/// the columns m, n and k. `name_of(heading)` gives the key of a column, or nothing if it is to be ignored; the heading
/// is in lower case, with underscores for spaces and hyphens.
///
/// Throws `UsageError`, and adds the file and the line to those that `visit` throws.
void read_table(const std::string& path, const std::function<std::string(const std::string&)>& name_of,
                const std::function<void(const Settings&)>& visit);

/// The key of a heading that is a field of a problem, its suite or its name, or else nothing.
std::string problem_column(const std::string& heading);

}  // namespace kukri::profiler
