#include <fmt/format.h>
#include <kukri/library/gemm.h>

#include <array>
#include <vector>

namespace kukri::library {
namespace {

template <class Enum, class... Names>
std::string spell(Enum value, const char* type, Names... names) {
  const std::array list{names...};
  const auto index = static_cast<std::size_t>(value);
  return index < list.size() ? fmt::format("{}::{}", type, list[index]) : fmt::format("{}({})", type, index);
}

std::string qualified_name(Toggle value) { return spell(value, "Toggle", "Auto", "Off", "On"); }
std::string qualified_name(Swizzle value) { return spell(value, "Swizzle", "Auto", "Linear", "Banded"); }
std::string qualified_name(Raster value) { return spell(value, "Raster", "Auto", "AlongM", "AlongN"); }

}  // namespace

std::string to_string(const Config& config) {
  std::vector<std::string> fields;
  const auto number = [&](const char* name, int value) {
    if (value != 0) fields.push_back(fmt::format(".{} = {}", name, value));
  };
  const auto grid = [&](const char* name, GridShape shape) {
    if (shape != GridShape{}) fields.push_back(fmt::format(".{} = {{{}, {}}}", name, shape.m, shape.n));
  };
  const auto choice = [&](const char* name, auto value) {
    if (value != decltype(value){}) fields.push_back(fmt::format(".{} = {}", name, qualified_name(value)));
  };
  const auto [m, n, k] = config.tile;
  if (config.tile != TileShape{}) fields.push_back(fmt::format(".tile = {{{}, {}, {}}}", m, n, k));
  grid("cluster", config.cluster);
  number("stages", config.stages);
  grid("warps", config.warps);
  number("teams", config.teams);
  choice("swap", config.swap);
  number("blocks_per_sm", config.blocks_per_sm);
  choice("swizzle", config.swizzle);
  choice("raster", config.raster);
  number("band", config.band);
  return fmt::format("Config{{{}}}", fmt::join(fields, ", "));
}

}  // namespace kukri::library
