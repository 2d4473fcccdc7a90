/// @file
/// The words by which a tuning entry names the types of a call. They are stored, so they never change.
#pragma once

#include <fmt/format.h>
#include <kukri/library/config_text.h>
#include <kukri/library/operation.h>

#include <array>
#include <regex>
#include <sstream>

namespace kukri::library::internal::tuning {

using Types = std::array<std::string, 4>;
inline constexpr std::array kTypeNames{"a", "b", "ports", "math"};

inline constexpr std::array kGroupings{"", " grouped_along_m", " grouped_along_k"};
inline constexpr std::array kWeights{"", "s4", "u4", "s8", "u8", "e4m3", "e5m2", "e2m1", "nf4"};
inline constexpr std::array kKinds{"per_matrix", "per_row", "per_column", "per_element", "",
                                   "seed",       "store",   "per_block",  "lookup"};
inline constexpr std::array kReductions{"",         "sum_",     "max_",         "abs_max_", "min_",
                                        "arg_max_", "arg_min_", "log_sum_exp_", "pick_",    "own_"};
inline constexpr std::array kPasses{"", "fprop", "dgrad", "wgrad"};
inline constexpr std::array kStructures{"", " triangular", " symmetric", " crossed"};
inline constexpr std::array kGathers{"", " gathered", " gathered", " gathered_along_k"};

inline std::string matrix_words(const MatrixType& type) {
  return fmt::format("{}:{}{}", name_of(type.element), type.layout == RowMajor ? "row" : "column",
                     type.conjugate ? " conjugate" : "");
}

inline std::string operand_words(const OperationKind& kind, Operand operand) {
  const Signature& signature = kind.signature;
  const OperandForm& form = operand == Operand::A ? kind.a : kind.b;
  std::string words = matrix_words(operand == Operand::A ? signature.a : signature.b);
  words += kGroupings.at(static_cast<int>(form.grouping));
  if (form.gated) words += " gated";
  if (form.scaled) words += fmt::format(" scaled:{}", detail::BlockScaling::block(form.scale_block, operand));
  if (const auto [type, group, zero_points] = form.weights; type != WeightType::None)
    words += fmt::format(" weights:{}:{}{}", kWeights.at(static_cast<int>(type)), group, zero_points ? ":zeros" : "");
  words += kGathers.at(static_cast<int>(form.gather));
  if (form.transform.kind != TransformForm::Kind::None)
    words += fmt::format(" from:{}", name_of(form.transform.source));
  if (form.pass != ConvPass::None)
    words += fmt::format(" conv{}d:{}", form.dimensions, kPasses.at(static_cast<int>(form.pass)));
  if (form.sparse) words += " sparse";
  words += kStructures.at(static_cast<int>(form.structure));
  if (form.listed) words += " listed";
  if (form.on_triangle) words += " on_triangle";
  return words;
}

/// The functor is left out, so that an entry serves the same epilogue however it is written.
inline std::string port_words(const Signature& signature) {
  std::vector<std::string> words;
  for (const PortType& port : std::span(signature.ports, signature.port_count)) {
    if (port.kind == PortKind::Coordinates) continue;
    words.push_back(fmt::format("{}{}:{}", kReductions.at(static_cast<int>(port.reduce)),
                                kKinds.at(static_cast<int>(port.kind)),
                                port.is_matrix() ? matrix_words(port.matrix) : name_of(port.matrix.element)));
  }
  if (signature.row_block() > 1) words.push_back(fmt::format("row_block:{}", signature.row_block()));
  return fmt::format("{}", fmt::join(words, " "));
}

inline Types types_of(const OperationKind& kind, Math math) {
  return {operand_words(kind, Operand::A), operand_words(kind, Operand::B), port_words(kind.signature),
          config_fields()[0].print({.math = math})};
}

/// What `types_of()` can give for each field.
inline std::array<std::regex, 4> type_patterns() {
#define KUKRI_X(enumerator, type) #type,
  const std::string element = fmt::format("({})", fmt::join(std::array{KUKRI_DATA_TYPES(KUKRI_X)}, "|"));
#undef KUKRI_X
  const std::string matrix = element + ":(row|column)( conjugate)?";
  const std::regex operand(
      fmt::format("{0}({1})( gated)?( scaled:{3})?( weights:({2}):(0|{3})(:zeros)?)?( gathered(_along_k)?)?( from:{4})?"
                  "( conv[123]d:({5}))?( sparse)?({6})( listed)?( on_triangle)?",
                  matrix, fmt::join(kGroupings, "|"), fmt::join(std::span(kWeights).subspan(1), "|"), "[1-9][0-9]*",
                  element, fmt::join(std::span(kPasses).subspan(1), "|"), fmt::join(kStructures, "|")));
  const std::string port =
      fmt::format("((({})per_(matrix|row|column)|per_block|lookup):{}|(per_element|seed|store):{})",
                  fmt::join(kReductions, "|"), element, matrix);
  return {operand, operand, std::regex(fmt::format("({0}( {0})*( row_block:[1-9][0-9]*)?)?", port)),
          std::regex(fmt::format("{}", fmt::join(config_fields()[0].words, "|")))};
}

/// A field as `types_of()` spells it, whatever its letter case and spacing. Nothing if no call has such a field.
inline std::optional<std::string> respell(std::size_t field, const std::string& text) {
  constexpr std::size_t kMostLetters = 64 * detail::kMaxPorts;
  if (text.size() > kMostLetters) return std::nullopt;
  std::string words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words += (words.empty() ? "" : " ") + word;
  for (char& letter : words) letter = std::tolower(letter, std::locale::classic());
  static const auto kPatterns = type_patterns();
  return std::regex_match(words, kPatterns.at(field)) ? std::optional(words) : std::nullopt;
}

}  // namespace kukri::library::internal::tuning
