#include "kernel_names.h"

#include <kukri/config/tiling.h>
#include <kukri/core/mma_operation.h>
#include <kukri/library/config_text.h>

#include <fmt/format.h>

#include <algorithm>

namespace kukri::profiler {
namespace {

bool matches(std::string_view pattern, std::string_view name) {
  while (!pattern.empty()) {
    const std::string_view part = pattern.substr(0, pattern.find('*'));
    pattern.remove_prefix(std::min(part.size() + 1, pattern.size()));
    const std::size_t at = name.find(part);
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + part.size());
  }
  return true;
}

}  // namespace

bool NameFilter::admits(std::string_view name) const {
  const auto fits = [&](const std::string& pattern) { return matches(pattern, name); };
  return (wanted.empty() || std::ranges::any_of(wanted, fits)) && std::ranges::none_of(ignored, fits);
}

std::string kernel_name(const Problem& problem, const Config& config) {
  const auto word = [&](std::string_view name) {
    return std::ranges::find(library::config_fields(), name, &library::ConfigField::name)->print(config);
  };
  const auto letter = [](const MatrixType& type) { return type.layout == RowMajor ? 't' : 'n'; };
  if (config.mainloop == Loop::Direct)
    return fmt::format("kukri_direct_fma_{}_{}{}_split_k", name_of(problem.a.element), letter(problem.a),
                       letter(problem.b));
  std::string name = fmt::format("kukri_{}_{}_{}_{}x{}_{}x{}_{}{}_warps{}x{}", word("copy"), word("instruction"),
                                 name_of(problem.a.element), config.tile.m, config.tile.n, config.tile.k, config.stages,
                                 letter(problem.a), letter(problem.b), config.warps.m, config.warps.n);
  if (const auto [m, n, k] = config.cluster; m * n * k > 1) name += fmt::format("_cluster{}x{}x{}", m, n, k);
  if (config.instruction == Instruction::Fma) name += fmt::format("_unroll{}", config.unroll);
  if (config.teams > 1) name += "_pingpong";
  if (config.swap == Toggle::On) name += "_swap";
  if (config.transpose > Transpose::None) name += "_transpose_" + word("transpose");
  if (config.swizzle == Swizzle::Linear) name += "_linear";
  if (config.width_step > 0) name += fmt::format("_elastic{}", config.width_step);
  // Patterns are not anchored, so a name ends in a part that no other continues.
  return fmt::format("{}_blocks{}_{}", name, config.blocks_per_sm, word("partition"));
}

TileShape instruction_shape(const Problem& problem, const Config& config) {
  if (config.instruction == Instruction::Fma) return {1, 1, 1};
  const int depth = MmaOperation{.a = problem.a.element, .sparse = problem.operation == OperationKind::Sparse}.k();
  if (config.instruction == Instruction::MmaSync) return {16, 8, depth};
  if (config.width > 0) return {64, config.width, depth};
  const int columns = detail::oriented(config.tile, config.swap).n / detail::oriented(config.warps, config.swap).n;
  return {64, columns / detail::WgmmaRules::sections(config, problem.a.element), depth};
}

}  // namespace kukri::profiler
