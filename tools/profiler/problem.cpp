#include "problem.h"

#include <fmt/format.h>
#include <kukri/core/arithmetic.h>
#include <kukri/device/check_call.h>
#include <kukri/library/config_text.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <ranges>

namespace kukri::profiler {
namespace {

template <class T>
T look_up(std::string_view what, std::string_view kind, std::string word, const std::map<std::string, T>& words,
          T unnamed) {
  if (word.empty() || word == "*") return unnamed;
  std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (words.contains(word)) return words.at(word);
  throw UsageError(
      fmt::format("{}: \"{}\" is not a {}; use {}", what, word, kind, fmt::join(std::views::keys(words), ", ")));
}

DataType parse_element(std::string_view what, const std::string& text, DataType unnamed) {
#define KUKRI_X(enumerator, type) {#type, DataType::enumerator},
  static const std::map<std::string, DataType> kTypes = {
      KUKRI_DATA_TYPES(KUKRI_X){"tf32", DataType::F32}, {"fe4m3", DataType::E4M3}, {"fe5m2", DataType::E5M2}};
#undef KUKRI_X
  return look_up(what, "type", text, kTypes, unnamed);
}

MatrixType parse_matrix(std::string_view what, const std::string& text, MatrixType unnamed) {
  static const std::map<std::string, Layout> kLayouts = {
      {"row", RowMajor},  {"t", RowMajor}, {"column", ColumnMajor}, {"col", ColumnMajor},
      {"n", ColumnMajor}, {"h", RowMajor}, {"c", ColumnMajor}};
  const std::size_t colon = text.find(':');
  const std::string layout = colon == std::string::npos ? "" : text.substr(colon + 1);
  const DataType element = parse_element(what, text.substr(0, colon), unnamed.element);
  return {element, look_up(what, "layout", layout, kLayouts, unnamed.layout),
          is_complex(element) && (layout == "h" || layout == "c")};
}

DataType usual_output(DataType operand) {
  return is_fp8(operand) ? DataType::BF16 : is_integer(operand) ? DataType::S32 : operand;
}

}  // namespace

DataType Problem::accumulator() const { return math == Math::F16Accumulation ? DataType::F16 : sum_type(a.element); }

double Problem::flops() const {
  return (is_complex(a.element) ? 8.0 : 2.0) * static_cast<double>(m) * static_cast<double>(n) *
         static_cast<double>(k) * static_cast<double>(batch_count);
}

double Problem::bytes() const {
  const auto of = [](const MatrixType& type, s64 elements) {
    return size_of(type.element) * static_cast<double>(elements);
  };
  return (of(a, m * k) + of(b, k * n) + of(d, m * n) + (beta != 0 ? of(c, m * n) : 0)) *
         static_cast<double>(batch_count);
}

void set_types(Problem& problem, const TypeNames& names) {
  const DataType input = parse_matrix("B", names.b, {DataType::BF16}).element;
  problem.a = parse_matrix("A", names.a, {input, RowMajor});
  problem.b = parse_matrix("B", names.b, {problem.a.element, ColumnMajor});
  problem.d = parse_matrix("D", names.d, parse_matrix("C", names.c, {usual_output(problem.a.element), RowMajor}));
  problem.c = parse_matrix("C", names.c, problem.d);
  const DataType accumulator = parse_element("accumulator", names.accumulator, sum_type(problem.a.element));
  const auto is_tf32 = [](const std::string& text) { return text.starts_with("tf32") || text.starts_with("TF32"); };
  Config config{.math = accumulator == DataType::F16           ? Math::F16Accumulation
                        : is_tf32(names.a) || is_tf32(names.b) ? Math::Tf32
                                                               : Math::Default};
  const library::ConfigField& math = library::config_fields()[0];
  if (!names.math.empty() && !math.parse(names.math, config)) {
    throw UsageError(fmt::format("math: \"{}\" is none of {}", names.math, fmt::join(math.words, ", ")));
  }
  problem.math = config.math;
  if (!names.accumulator.empty() && accumulator != problem.accumulator()) {
    throw UsageError(fmt::format("accumulator: products of {} are summed in {}, not in {}", name_of(problem.a.element),
                                 name_of(problem.accumulator()), name_of(accumulator)));
  }
}

s64 parse_integer(std::string_view what, std::string_view text, s64 least) {
  s64 value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || value < least || value > kMaxExtent) {
    throw UsageError(fmt::format("{}: \"{}\" is not a whole number from {} to {}", what, text, least, kMaxExtent));
  }
  return value;
}

std::string to_string(const MatrixType& type) {
  if (type.conjugate) return fmt::format("{}:{}", name_of(type.element), type.layout == RowMajor ? "h" : "c");
  return fmt::format("{}:{}", name_of(type.element), type.layout == RowMajor ? "row" : "column");
}

}  // namespace kukri::profiler
