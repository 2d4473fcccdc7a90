/// @file
/// The profiler's flags as texts, and its help.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace kukri::profiler {

/// A command line, with its aliases resolved.
class Flags {
 public:
  /// Throws `UsageError`.
  Flags(int count, const char* const* arguments);

  /// The last value of a flag. A bare switch has "true".
  std::optional<std::string> get(const std::string& name) const;

  /// The last value of a switch. Throws `UsageError`.
  bool is_on(const std::string& name, bool unset = false) const;

  /// The values of a flag, with commas between those of its repetitions.
  std::optional<std::string> list(const std::string& name) const;

  /// About the words that were unknown or malformed.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::vector<std::string> normalize(std::vector<std::string> words);

  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> warnings_;
};

/// With `in_full`, each flag has a line of its own.
std::string help_text(bool in_full);

}  // namespace kukri::profiler
