/// @file
/// Reads single fields of a problem.
#pragma once

#include "input/problem_text.h"
#include "input/words.h"

namespace kukri::profiler {

/// What the readers of every operation share. Failures are thrown as `UsageError`.
class SettingsReader {
 public:
  SettingsReader(const Settings& settings, const std::string& prefix) : prefix_(prefix), settings_(settings) {}

 protected:
  std::string text(const std::string& name, const char* unset = "") const {
    const auto found = settings_.find(name);
    return found == settings_.end() || found->second.empty() ? unset : found->second;
  }
  s64 integer(const std::string& name, s64 unset, s64 least) const {
    return text(name).empty() ? unset : parse_integer(prefix_ + name, text(name), least);
  }
  int word(const char* name, const std::vector<std::string>& words) const {
    return parse_word(prefix_ + name, text(name, words[0].c_str()), words);
  }

  const std::string& prefix_;

 private:
  const Settings& settings_;
};

}  // namespace kukri::profiler
