#include "input/steps_text.h"

#include <fmt/format.h>

#include "input/words.h"

namespace kukri::profiler {
namespace {

using Words = std::vector<std::string>;
using library::Activation;

// Lists of words are in the order of their enumerations.
const Words kActivations{"none", "relu", "gelu", "gelu_tanh", "silu", "sigmoid"};
constexpr std::array<std::pair<const char*, bool Steps::*>, 8> kSteps{{{"gated", &Steps::gated},
                                                                       {"bias", &Steps::bias},
                                                                       {"clamp", &Steps::clamp},
                                                                       {"residual", &Steps::residual},
                                                                       {"quantize", &Steps::quantize},
                                                                       {"rotary", &Steps::rotary},
                                                                       {"scatter", &Steps::scatter},
                                                                       {"block_scales", &Steps::block_scales}}};

const Words kReduced{"matrix", "row", "column"};
const Words kReductions{"", "sum", "max", "abs_max", "min", "arg_max", "arg_min", "log_sum_exp", "pick"};
const Words kOperandSteps{"none",  "gather_a", "gather_b", "gather_a_k", "gather_b_k",
                          "f32_a", "f32_b",    "scale_a",  "scale_b"};

/// Returns false if the word is no reduction, such as row_sum.
bool parse_reduction(const std::string& what, const std::string& word, Steps& steps) {
  const std::size_t end = word.find('_');
  const auto kind = std::ranges::find(kReduced, word.substr(0, end));
  if (kind == kReduced.end() || end == std::string::npos || end + 1 == word.size()) return false;
  const Words names(kReductions.begin() + 1, kReductions.end());
  if (std::exchange(steps.reduce, static_cast<Reduce>(1 + parse_word(what, word.substr(end + 1), names))) !=
      Reduce::None)
    throw UsageError("{}: it has two reductions", what);
  steps.reduced = static_cast<PortKind>(kind - kReduced.begin());
  return true;
}

}  // namespace

std::array<OperandSteps, 2> parse_prologue(const std::string& what, const std::string& text) {
  std::array<OperandSteps, 2> both;
  for (const std::string& word : split(lower_case(text), '+')) {
    const int index = parse_word(what, word, kOperandSteps) - 1;
    if (index < 0) continue;
    OperandSteps& steps = both.at(index % 2);
    if (index >= 4) {
      (index < 6 ? steps.from_f32 : steps.scales_k) = true;
    } else if (std::exchange(steps.gather, index < 2 ? Gather::Lines : Gather::AlongK) != Gather::None) {
      throw UsageError("{}: \"{}\" gathers one operand twice", what, excerpt(text));
    }
  }
  return both;
}

std::string print_prologue(const std::array<OperandSteps, 2>& both) {
  Words words;
  for (int index = 0; index < 8; ++index) {
    const OperandSteps& steps = both.at(index % 2);
    const std::array has{steps.gather == Gather::Lines, steps.gather == Gather::AlongK, steps.from_f32, steps.scales_k};
    if (has.at(index / 2)) words.push_back(kOperandSteps[index + 1]);
  }
  return fmt::format("{}", fmt::join(words, "+"));
}

Steps parse_steps(const std::string& what, const std::string& text) {
  Steps steps;
  for (std::string word : split(lower_case(text), '+')) {
    if (word == "swiglu" || word == "geglu") {
      steps.gated = true;
      word = word == "swiglu" ? "silu" : "gelu";
    }
    if (parse_reduction(what, word, steps)) continue;
    Words words = kActivations;
    for (const auto& [name, member] : kSteps) words.emplace_back(name);
    const int index = parse_word(what, word, words);
    if (index >= std::ssize(kActivations)) {
      steps.*kSteps[index - kActivations.size()].second = true;
    } else if (std::exchange(steps.activation, static_cast<Activation>(index)) != Activation::None) {
      throw UsageError("{}: \"{}\" has two activations", what, excerpt(text));
    }
  }
  if (int{steps.scatter} + int{steps.block_scales} + int{steps.reduce != Reduce::None} + int{steps.quantize} > 1)
    throw UsageError("{}: \"{}\" has more than one of quantize, scatter, block_scales and a reduction", what,
                     excerpt(text));
  return steps;
}

std::string print_steps(const Steps& steps) {
  Words words;
  for (const auto& [name, member] : kSteps) {
    if (member == &Steps::clamp && steps.activation != Activation::None)
      words.push_back(kActivations[static_cast<int>(steps.activation)]);
    if (steps.*member) words.emplace_back(name);
  }
  if (steps.reduce != Reduce::None)
    words.push_back(kReduced[static_cast<int>(steps.reduced)] + "_" + kReductions[static_cast<int>(steps.reduce)]);
  return words.empty() ? "none" : fmt::format("{}", fmt::join(words, "+"));
}

}  // namespace kukri::profiler
