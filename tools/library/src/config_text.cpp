#include <fmt/format.h>
#include <kukri/library/config_text.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace kukri::library {
namespace {

/// The name of an enumeration, and then those of its values.
using Names = std::vector<const char*>;

Names names_of(Toggle /*value*/) { return {"Toggle", "Auto", "Off", "On"}; }
Names names_of(Math /*value*/) {
  return {"Math", "Default", "Tf32", "SplitF32", "F16Accumulation", "FastAccumulation", "Saturating"};
}
Names names_of(Loop /*value*/) { return {"Loop", "Auto", "Multistage", "WarpSpecialized", "Direct"}; }
Names names_of(Instruction /*value*/) { return {"Instruction", "Auto", "Fma", "MmaSync", "Wgmma"}; }
Names names_of(Copy /*value*/) { return {"Copy", "Auto", "Tma", "Async", "Registers"}; }
Names names_of(Transpose /*value*/) { return {"Transpose", "Auto", "None", "A", "B", "Both"}; }
Names names_of(Partition /*value*/) { return {"Partition", "Auto", "Whole", "SplitK", "StreamK"}; }
Names names_of(Swizzle /*value*/) { return {"Swizzle", "Auto", "Linear", "Banded"}; }
Names names_of(Raster /*value*/) { return {"Raster", "Auto", "AlongM", "AlongN"}; }

template <class Enum>
std::string spell(Enum value) {
  const Names names = names_of(value);
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() - 1 ? fmt::format("{}::{}", names[0], names[index + 1])
                                  : fmt::format("{}({})", names[0], index);
}

std::string spell(int value) { return std::to_string(value); }
std::string spell(GridShape shape) { return fmt::format("{{{}, {}}}", shape.m, shape.n); }
std::string spell(TileShape shape) { return fmt::format("{{{}, {}, {}}}", shape.m, shape.n, shape.k); }

/// Calls `visit(name, field)` in the order of declaration.
template <class Visit>
void for_each_field(Config& config, Visit visit) {
#define KUKRI_X(Type, name, flag, meaning) visit(#name, config.name);
  KUKRI_KERNEL_FIELDS(KUKRI_X)
  KUKRI_LAUNCH_FIELDS(KUKRI_X)
#undef KUKRI_X
}

/// The values of an enumeration as flags spell them, such as "split_k".
template <class Enum>
std::vector<std::string> words_of(Enum value) {
  const Names names = names_of(value);
  std::vector<std::string> words;
  for (const std::string_view name : std::span(names).subspan(1)) {
    std::string& word = words.emplace_back();
    for (const char letter : name) {
      if (std::isupper(letter) != 0 && !word.empty()) word += '_';
      word += static_cast<char>(std::tolower(letter));
    }
  }
  if (std::is_same_v<Enum, Raster>) words[0] = "heuristic";
  return words;
}

std::vector<std::string> words_of(int /*value*/) { return {}; }

/// Adds the number or enumerator that a path of members leads to from a Config.
template <auto... kPath>
void add_scalar(std::vector<ConfigField>& fields, std::string flag, std::string help) {
  constexpr Config kAny{};
  using Value = std::remove_cvref_t<decltype((kAny.*....*kPath))>;
  fields.push_back({std::move(flag), std::move(help), words_of(Value{}),
                    [](const Config& config) { return static_cast<int>((config.*....*kPath)); },
                    [](Config& config, int value) { (config.*....*kPath) = static_cast<Value>(value); }});
}

template <class Type, Type Config::* kField>
void add_field(std::vector<ConfigField>& fields, const std::string& flag, const std::string& meaning) {
  if constexpr (std::is_class_v<Type>) {
    add_scalar<kField, &Type::m>(fields, flag + "_m", meaning + ": along M");
    add_scalar<kField, &Type::n>(fields, flag + "_n", "Along N");
    if constexpr (requires { &Type::k; }) add_scalar<kField, &Type::k>(fields, flag + "_k", "Along K");
  } else {
    add_scalar<kField>(fields, flag, meaning);
  }
}

// Each `take` removes a value from the front of the text, or returns false.

bool take_word(std::string_view& text, std::string_view word) {
  const bool found = text.starts_with(word);
  if (found) text.remove_prefix(word.size());
  return found;
}

bool take(std::string_view& text, int& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  text = {end, text.end()};
  return error == std::errc{};
}

bool take_list(std::string_view& text, std::initializer_list<int*> values) {
  bool more = take_word(text, "{");
  for (int* const value : values) {
    if (more && !take(text, *value)) return false;
    more = more && take_word(text, ",");
  }
  return take_word(text, "}");
}

bool take(std::string_view& text, GridShape& shape) { return take_list(text, {&shape.m, &shape.n}); }
bool take(std::string_view& text, TileShape& shape) { return take_list(text, {&shape.m, &shape.n, &shape.k}); }

template <class Enum>
bool take(std::string_view& text, Enum& value) {
  const std::string_view word = text.substr(0, text.find_first_of(",}"));
  for (int i = 0; !spell(static_cast<Enum>(i)).ends_with(')'); ++i) {
    value = static_cast<Enum>(i);
    if (spell(value) == word) return take_word(text, word);
  }
  return false;
}

/// Keeps the spaces that part two words or numbers, so that "1 28" is not read as 128.
std::string without_spacing(std::string_view text) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  std::string kept;
  bool after_space = false;
  for (const char letter : text) {
    const bool is_space = std::isspace(static_cast<unsigned char>(letter)) != 0;
    if (after_space && is_word(letter) && !kept.empty() && is_word(kept.back())) kept += ' ';
    if (!is_space) kept += letter;
    after_space = is_space;
  }
  return kept;
}

}  // namespace

std::string to_string(const Config& config) {
  std::vector<std::string> fields;
  Config copy = config;
  for_each_field(copy, [&](const char* name, auto value) {
    if (value != decltype(value){}) fields.push_back(fmt::format(".{} = {}", name, spell(value)));
  });
  return fmt::format("Config{{{}}}", fmt::join(fields, ", "));
}

Status parse_config(std::string text, Config& config) {
  if (text.find('\0') != std::string::npos) return {StatusCode::InvalidArgument, "a Config has a NUL character in it"};
  text = without_spacing(text);
  std::string_view rest = text;
  std::string_view field = rest;
  Config parsed;
  std::vector<std::string_view> seen;
  bool good = take_word(rest, "Config{");
  while (good && rest != "}") {
    field = rest;
    const std::string_view head = rest.substr(0, rest.find('='));
    if (std::ranges::count(seen, head) > 0)
      return {StatusCode::InvalidArgument, "a Config sets %s twice", std::string(head).c_str()};
    seen.push_back(head);
    good = false;
    for_each_field(parsed, [&](const char* name, auto& value) {
      if (head.starts_with('.') && head.substr(1) == name)
        good = take_word(rest, head) && take_word(rest, "=") && take(rest, value);
    });
    good = good && (rest == "}" || take_word(rest, ","));
  }
  if (!good) {
    return {StatusCode::InvalidArgument, "a Config is written \"Config{.tile = {128, 256}}\"; cannot read \"%s\"",
            std::string(field).c_str()};
  }
  config = parsed;
  return {};
}

std::string ConfigField::print(const Config& config) const {
  return words.empty() ? std::to_string(get(config)) : words.at(get(config));
}

bool ConfigField::parse(const std::string& text, Config& config) const {
  auto value = static_cast<int>(std::ranges::find(words, text) - words.begin());
  if (words.empty()) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size() || value < 0) return false;
  } else if (value == std::ssize(words)) {
    return false;
  }
  set(config, value);
  return true;
}

std::span<const ConfigField> config_fields() {
  static const std::vector<ConfigField> kFields = [] {
    std::vector<ConfigField> fields;
#define KUKRI_X(Type, name, flag, meaning) add_field<Type, &Config::name>(fields, flag, meaning);
    KUKRI_KERNEL_FIELDS(KUKRI_X)
    KUKRI_LAUNCH_FIELDS(KUKRI_X)
#undef KUKRI_X
    return fields;
  }();
  return kFields;
}

}  // namespace kukri::library
