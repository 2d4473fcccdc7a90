#include "input/words.h"

#include <kukri/device/check_view.h>
#include <kukri/util/files.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <random>
#include <ranges>

namespace kukri::profiler {
namespace {

template <class T>
bool read_number(std::string_view text, T& value) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end();
}

void append_random(std::string_view what, const std::vector<std::string>& parts, std::vector<std::string>& values) {
  if (parts.size() < 4 || parts.size() > 5)
    throw UsageError("{}: write {}:least:most:count[:multiple]", what, parts[0]);
  const s64 multiple = parts.size() == 5 ? parse_integer(what, parts[4], 1) : 1;
  const s64 least = detail::ceil_div(parse_integer(what, parts[1], 1), multiple);
  const s64 most = parse_integer(what, parts[2], least * multiple) / multiple;
  const s64 count = parse_integer(what, parts[3], 1);
  require_few(static_cast<double>(std::ssize(values) + count));
  std::seed_seq seed(what.begin(), what.end());
  std::mt19937_64 random(seed);
  for (s64 i = 0; i < count; ++i) {
    const double share = std::generate_canonical<double, 53>(random);
    const auto low = static_cast<double>(least);
    const auto high = static_cast<double>(most + 1);
    const double drawn = parts[0] == "rand" ? std::lerp(low, high, share) : low * std::pow(high / low, share);
    values.push_back(std::to_string(multiple * std::min(most, static_cast<s64>(drawn))));
  }
}

int edit_distance(std::string_view from, std::string_view to) {
  std::vector<int> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : from) {
    int diagonal = costs[0]++;
    for (std::size_t j = 1; j < costs.size(); ++j)
      diagonal = std::exchange(costs[j], std::min({costs[j] + 1, costs[j - 1] + 1, diagonal + (letter != to[j - 1])}));
  }
  return costs.back();
}

}  // namespace

void require_few(double runs) {
  if (runs > kMostRuns) throw UsageError("the sweep has more than {} runs, which is the limit", kMostRuns);
}

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 127; }, ' ');
  return text;
}

std::string excerpt(std::string_view text) {
  std::string start = fmt::format("{:.60}", text);
  return start.size() < text.size() ? start + "..." : start;
}

std::string_view trim(std::string_view text) {
  constexpr const char* kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text)
    letter == separator ? static_cast<void>(parts.emplace_back()) : parts.back().push_back(letter);
  for (std::string& part : parts) part = std::string(trim(part));
  return parts;
}

s64 parse_integer(std::string_view what, std::string_view text, s64 least) {
  s64 value = 0;
  if (read_number(text, value) && value >= least && value <= kMaxExtent) return value;
  throw UsageError("{}: \"{}\" is not a whole number from {} to {}", what, excerpt(text), least, kMaxExtent);
}

double parse_real(std::string_view what, std::string_view text) {
  double value = 0;
  if (read_number(text, value) && std::isfinite(value)) return value;
  throw UsageError("{}: \"{}\" is not a finite number", what, excerpt(text));
}

std::optional<bool> switch_value(const std::string& text) {
  constexpr std::array kPairs{"false", "true", "no", "yes", "off", "on", "0", "1", "f", "t", "n", "y"};
  const auto* const found = std::ranges::find(kPairs, lower_case(text));
  return found == kPairs.end() ? std::nullopt : std::optional((found - kPairs.begin()) % 2 == 1);
}

bool parse_switch(std::string_view what, const std::string& text) {
  if (const std::optional<bool> value = switch_value(text)) return *value;
  throw UsageError("{}: \"{}\" is none of true, false, yes, no, on, off, 1, 0", what, excerpt(text));
}

int parse_word(std::string_view what, const std::string& text, std::span<const std::string> words) {
  const auto found = std::ranges::find(words, lower_case(text));
  if (found == words.end()) throw UsageError("{}: \"{}\" is none of {}", what, excerpt(text), fmt::join(words, ", "));
  return static_cast<int>(found - words.begin());
}

std::vector<std::string> expand_ranges(std::string_view what, std::string_view text) {
  std::vector<std::string> values;
  for (const std::string& range : split(text, ',')) {
    const std::vector<std::string> parts = split(range, ':');
    if (parts[0] == "rand" || parts[0] == "randlg2") {
      append_random(what, parts, values);
      continue;
    }
    if (parts.size() > 3) throw UsageError("{}: \"{}\" is not start[:end[:step]]", what, range);
    const s64 start = parse_integer(what, parts[0]);
    const s64 end = parts.size() > 1 ? parse_integer(what, parts[1], start) : start;
    const s64 step = parts.size() > 2 ? parse_integer(what, parts[2], 1) : 1;
    const s64 count = (end - start) / step + 1;
    require_few(static_cast<double>(std::ssize(values) + count));
    for (s64 value = start; value <= end; value += step) values.push_back(std::to_string(value));
  }
  return values;
}

std::string nearest(const std::string& text, std::span<const std::string> words) {
  const std::string start = text.substr(0, 64);
  const std::string plain = lower_case(start);
  std::vector<std::pair<int, int>> distances;
  distances.reserve(words.size());
  for (const std::string& word : words)
    distances.emplace_back(edit_distance(plain, lower_case(word)), edit_distance(start, word));
  return words[std::ranges::min_element(distances) - distances.begin()];
}

std::string read_text(const std::string& path, std::size_t most_bytes) {
  std::string text;
  try {
    text = util::read_file(path, most_bytes);
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::file_too_large)
      throw UsageError("{} exceeds the limit of {} MiB", path, most_bytes >> 20);
    throw UsageError("{}", error.what());
  }
  if (const std::size_t nul = text.find('\0'); nul != std::string::npos) {
    throw UsageError("{}, line {}: it has a NUL byte; if it is UTF-16 or a workbook, save it as UTF-8 text or CSV",
                     path, std::ranges::count(std::string_view(text).substr(0, nul), '\n') + 1);
  }
  return text.erase(0, utf8::starts_with_bom(text) ? 3 : 0);
}

}  // namespace kukri::profiler
