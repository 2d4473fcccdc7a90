/// @file
/// Reads numbers, ranges and words as users type them. `what` names the flag or the column in a `UsageError`.
#pragma once

#include <fmt/format.h>
#include <kukri/core/utility.h>

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace kukri::profiler {

/// A mistake in the command line or in a file that it names.
struct UsageError : std::runtime_error {
  template <class... Values>
  explicit UsageError(fmt::format_string<Values...> format, Values&&... values)
      : std::runtime_error(fmt::format(format, std::forward<Values>(values)...)) {}
};

/// The most problems, or pairs of a problem and a kernel, in one sweep.
inline constexpr s64 kMostRuns = 100000;

void require_few(double runs);

std::string lower_case(std::string text);

/// With spaces for the characters that would steer a terminal or start a line.
std::string printable(std::string text);

/// The parts between separators, without the spaces around them.
std::vector<std::string> split(std::string_view text, char separator);

/// A whole number from `least` to the largest extent.
s64 parse_integer(std::string_view what, std::string_view text, s64 least = 0);

/// A finite one.
double parse_real(std::string_view what, std::string_view text);

/// "0" and "false" mean off, and anything else on.
bool parse_switch(const std::string& text);

/// The index of a word, in either case.
int parse_word(std::string_view what, const std::string& text, std::span<const std::string> words);

/// A comma list of `start[:end[:step]]`, `rand:least:most:count[:multiple]` and `randlg2:...`, written out.
std::vector<std::string> expand_ranges(std::string_view what, std::string_view text);

/// The word that the fewest edits turn `text` into.
std::string nearest(const std::string& text, std::span<const std::string> words);

/// A UTF-8 file, without its byte order mark.
std::string read_text(const std::string& path);

}  // namespace kukri::profiler
