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

}  // namespace

std::string to_string(const Config& config) {
  std::vector<std::string> fields;
  const auto add = [&](const char* name, auto value) {
    if (value != decltype(value){}) fields.push_back(fmt::format(".{} = {}", name, spell(value)));
  };
  add("math", config.math);
  add("mainloop", config.mainloop);
  add("instruction", config.instruction);
  add("copy", config.copy);
  add("tile", config.tile);
  add("cluster", config.cluster);
  add("stages", config.stages);
  add("warps", config.warps);
  add("thread_tile", config.thread_tile);
  add("unroll", config.unroll);
  add("teams", config.teams);
  add("swap", config.swap);
  add("transpose", config.transpose);
  add("blocks_per_sm", config.blocks_per_sm);
  add("partition", config.partition);
  add("swizzle", config.swizzle);
  add("slices", config.slices);
  add("raster", config.raster);
  add("band", config.band);
  add("early_start", config.early_start);
  return fmt::format("Config{{{}}}", fmt::join(fields, ", "));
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
