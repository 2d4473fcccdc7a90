#include <fmt/format.h>
#include <kukri/library/config_text.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace kukri::library {
namespace {

template <class Enum, class... Names>
std::string spell(Enum value, const char* type, Names... names) {
  const std::array list{names...};
  const auto index = static_cast<std::size_t>(value);
  return index < list.size() ? fmt::format("{}::{}", type, list[index]) : fmt::format("{}({})", type, index);
}

std::string spell(int value) { return std::to_string(value); }
std::string spell(GridShape shape) { return fmt::format("{{{}, {}}}", shape.m, shape.n); }
std::string spell(TileShape shape) { return fmt::format("{{{}, {}, {}}}", shape.m, shape.n, shape.k); }
std::string spell(Toggle value) { return spell(value, "Toggle", "Auto", "Off", "On"); }
std::string spell(Loop value) { return spell(value, "Loop", "Auto", "Multistage", "WarpSpecialized"); }
std::string spell(Instruction value) { return spell(value, "Instruction", "Auto", "Fma", "MmaSync", "Wgmma"); }
std::string spell(Copy value) { return spell(value, "Copy", "Auto", "Tma", "Async", "Registers"); }
std::string spell(Transpose value) { return spell(value, "Transpose", "Auto", "None", "A", "B", "Both"); }
std::string spell(Partition value) { return spell(value, "Partition", "Auto", "Whole", "SplitK", "StreamK"); }
std::string spell(Swizzle value) { return spell(value, "Swizzle", "Auto", "Linear", "Banded"); }
std::string spell(Raster value) { return spell(value, "Raster", "Auto", "AlongM", "AlongN"); }

std::string spell(Math value) {
  return spell(value, "Math", "Default", "Tf32", "SplitF32", "F16Accumulation", "FastAccumulation", "Saturating");
}

/// Calls `visit(name, field)` in the order of declaration.
template <class Visit>
void for_each_field(Config& config, Visit visit) {
  visit("math", config.math);
  visit("mainloop", config.mainloop);
  visit("instruction", config.instruction);
  visit("copy", config.copy);
  visit("tile", config.tile);
  visit("cluster", config.cluster);
  visit("stages", config.stages);
  visit("warps", config.warps);
  visit("thread_tile", config.thread_tile);
  visit("unroll", config.unroll);
  visit("teams", config.teams);
  visit("swap", config.swap);
  visit("transpose", config.transpose);
  visit("blocks_per_sm", config.blocks_per_sm);
  visit("partition", config.partition);
  visit("swizzle", config.swizzle);
  visit("slices", config.slices);
  visit("raster", config.raster);
  visit("band", config.band);
  visit("early_start", config.early_start);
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
#define KUKRI_ACCESS(member)                                            \
  [](const Config& config) { return static_cast<int>(config.member); }, \
      [](Config& config, int value) { config.member = static_cast<decltype(config.member)>(value); }
  static const std::vector<ConfigField> kFields = {
      {"math",
       "Arithmetic",
       {"default", "tf32", "split_f32", "f16_accumulation", "fast_accumulation", "saturating"},
       KUKRI_ACCESS(math)},
      {"mainloop", "Mainloop", {"auto", "multistage", "warp_specialized"}, KUKRI_ACCESS(mainloop)},
      {"instruction", "Instruction", {"auto", "fma", "mma_sync", "wgmma"}, KUKRI_ACCESS(instruction)},
      {"copy", "Way into shared memory", {"auto", "tma", "async", "registers"}, KUKRI_ACCESS(copy)},
      {"cta_m", "Rows of a tile", {}, KUKRI_ACCESS(tile.m)},
      {"cta_n", "Columns of a tile", {}, KUKRI_ACCESS(tile.n)},
      {"cta_k", "Depth of a stage", {}, KUKRI_ACCESS(tile.k)},
      {"cluster_m", "Blocks of a cluster along M", {}, KUKRI_ACCESS(cluster.m)},
      {"cluster_n", "Along N", {}, KUKRI_ACCESS(cluster.n)},
      {"cluster_k", "Along K", {}, KUKRI_ACCESS(cluster.k)},
      {"stages", "Pipeline stages", {}, KUKRI_ACCESS(stages)},
      {"warps_m", "Warps of a team along M", {}, KUKRI_ACCESS(warps.m)},
      {"warps_n", "Along N", {}, KUKRI_ACCESS(warps.n)},
      {"thread_m", "Rows of a thread, for FMA", {}, KUKRI_ACCESS(thread_tile.m)},
      {"thread_n", "Its columns", {}, KUKRI_ACCESS(thread_tile.n)},
      {"unroll", "Unroll factor of its inner loop", {}, KUKRI_ACCESS(unroll)},
      {"teams", "1 is cooperative and 2 ping-pong", {}, KUKRI_ACCESS(teams)},
      {"swap", "Swaps A and B", {"auto", "off", "on"}, KUKRI_ACCESS(swap)},
      {"transpose", "Operands to transpose first", {"auto", "none", "a", "b", "both"}, KUKRI_ACCESS(transpose)},
      {"blocks_per_sm", "Blocks that share an SM", {}, KUKRI_ACCESS(blocks_per_sm)},
      {"partition", "K partition", {"auto", "whole", "split_k", "stream_k"}, KUKRI_ACCESS(partition)},
      {"swizzle", "Tile order", {"auto", "linear", "banded"}, KUKRI_ACCESS(swizzle)},
      {"split_k_slices", "Slices of the K partition", {}, KUKRI_ACCESS(slices)},
      {"raster_order", "Direction of the tile order", {"heuristic", "along_m", "along_n"}, KUKRI_ACCESS(raster)},
      {"swizzle_size", "Tiles across a band", {}, KUKRI_ACCESS(band)},
      {"early_start", "Dependent launch", {"auto", "off", "on"}, KUKRI_ACCESS(early_start)}};
#undef KUKRI_ACCESS
  return kFields;
}

}  // namespace kukri::library
