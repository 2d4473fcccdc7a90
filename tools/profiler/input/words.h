/// @file
/// Reads numbers, ranges and words as users type them. `what` names the flag or the column in a `UsageError`.
#pragma once

#include <fmt/format.h>
#include <kukri/core/utility.h>

#include <optional>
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

/// The start of a text that may be long, for a message.
std::string excerpt(std::string_view text);

/// Without the spaces around it.
std::string_view trim(std::string_view text);

/// The parts between separators, without the spaces around them.
std::vector<std::string> split(std::string_view text, char separator);

/// A whole number from `least` to the largest extent.
s64 parse_integer(std::string_view what, std::string_view text, s64 least = 0);

/// A finite one.
double parse_real(std::string_view what, std::string_view text);

/// The meaning of true, yes, on, 1, their opposites, t, f, y and n, in either case. Nothing for any other word.
std::optional<bool> switch_value(const std::string& text);

/// One of those words.
bool parse_switch(std::string_view what, const std::string& text);

/// The index of a word, in either case.
int parse_word(std::string_view what, const std::string& text, std::span<const std::string> words);

/// A comma list of `start[:end[:step]]`, `rand:least:most:count[:multiple]` and `randlg2:...`, written out.
std::vector<std::string> expand_ranges(std::string_view what, std::string_view text);

/// The word that the fewest edits turn `text` into.
std::string nearest(const std::string& text, std::span<const std::string> words);

/// A UTF-8 file or pipe, without its byte order mark. It has no NUL. `most_bytes` is a whole number of MiB.
std::string read_text(const std::string& path, std::size_t most_bytes = 64 << 20);

}  // namespace kukri::profiler
