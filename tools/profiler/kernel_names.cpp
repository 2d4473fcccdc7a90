#include "kernel_names.h"

#include <kukri/config/tiling.h>
#include <kukri/core/mma_operation.h>
#include <kukri/library/config_text.h>

#include <regex>

#include "input/words.h"

namespace kukri::profiler {
namespace {

struct Family {
  const char* name;
  DataType input;
  const char* output;
  const char* math = "default";
  bool listed = true;

  bool is_simt() const { return std::string_view(name).starts_with("simt"); }
  int alignment() const { return is_simt() || size_of(input) >= 8 ? 1 : 16 / size_of(input); }
};

using enum DataType;
constexpr const char* kHalfSums = "f16_accumulation";
constexpr Family kFamilies[] = {{"simt_sgemm", F32, "f32"},
                                {"simt_dgemm", F64, "f64"},
                                {"simt_hgemm", F16, "f16"},
                                {"simt_cgemm", CF32, "cf32"},
                                {"simt_zgemm", CF64, "cf64"},
                                {"simt_igemm_s8", S8, "s32"},
                                {"tensorop_h16816gemm", F16, "f16", kHalfSums},
                                {"tensorop_s16816gemm_f16", F16, "f32"},
                                {"tensorop_f16_s16816gemm_f16", F16, "f16"},
                                {"tensorop_s16816gemm_bf16", BF16, "f32"},
                                {"tensorop_bf16_s16816gemm_bf16", BF16, "bf16"},
                                {"tensorop_s1688gemm_tf32", F32, "f32", "tf32"},
                                {"tensorop_d884gemm", F64, "f64"},
                                {"tensorop_z884gemm", CF64, "cf64"},
                                {"tensorop_i16832gemm_s8", S8, "s32", "saturating"},
                                {"tensorop_s8_i16832gemm_s8", S8, "s8", "saturating"},
                                {"tensorop_i16832gemm_u8", U8, "s32", "saturating"},
                                {"tensorop_s1688tf32gemm", F32, "f32", "tf32", false},
                                {"tensorop_h1688gemm", F16, "f16", kHalfSums, false},
                                {"tensorop_s1688gemm_f16", F16, "f32", "default", false},
                                {"tensorop_f16_s1688gemm_f16", F16, "f16", "default", false},
                                {"tensorop_h884gemm", F16, "f16", kHalfSums, false},
                                {"tensorop_s884gemm_f16", F16, "f32", "default", false},
                                {"tensorop_f16_s884gemm_f16", F16, "f16", "default", false},
                                {"tensorop_i8816gemm_s8", S8, "s32", "saturating", false}};

std::vector<Config> listed_tiles(const Family& family) {
  const int bytes = size_of(family.input);
  const int depth = std::max(8, (family.is_simt() ? 32 : bytes == 8 ? 128 : 64) / bytes);
  const int stages = family.is_simt() ? 2 : 3;
  std::vector<Config> tiles;
  for (const auto [m, n] : {GridShape{256, 128}, {128, 256}, {128, 128}, {128, 64}, {64, 64}}) {
    const int most = (family.is_simt() ? 128 : 256) * 128 * 4 / std::max(4, bytes) / (bytes >= 8 ? 2 : 1);
    if (m * n <= std::max(most, 64 * 64)) tiles.push_back({.tile = {m, n, depth}, .stages = stages});
  }
  return tiles;
}

template <class T>
void add_new(std::vector<T>& values, const T& value) {
  if (std::ranges::count(values, value) == 0) values.push_back(value);
}

/// The different numbers that an expression finds in the patterns.
std::vector<std::vector<int>> numbers_in(const std::vector<std::string>& patterns, const std::regex& regex) {
  constexpr std::size_t kMostSpelt = 200;  // Each is tried in every family against every pattern.
  std::vector<std::vector<int>> found;
  for (const std::string& pattern : patterns) {
    std::smatch match;
    if (!std::regex_search(pattern, match, regex)) continue;
    std::vector<int> numbers;
    for (std::size_t i = 1; i < match.size(); ++i) numbers.push_back(std::stoi(match[i]));
    add_new(found, numbers);
    if (found.size() > kMostSpelt)
      throw UsageError("the kernel patterns spell out more than {} tiles, which is the limit", kMostSpelt);
  }
  return found;
}

bool is_spelt_out(const Family& family, const NameFilter& filter) {
  std::string word;
  for (const std::string& part : split(family.name, '_')) word = part.ends_with("gemm") ? part : word;
  return std::ranges::any_of(filter.wanted,
                             [&](const std::string& pattern) { return pattern.find(word) != std::string::npos; });
}

void add_kernels(const Family& family, Config config, int alignment, const NameFilter& filter,
                 std::vector<NamedKernel>& kernels) {
  config.mainloop = Loop::Multistage;
  config.instruction = family.is_simt() ? Instruction::Fma : Instruction::MmaSync;
  for (const std::string layouts : {"nn", "nt", "tn", "tt"}) {
    const std::string name = fmt::format("cutlass_{}_{}x{}_{}x{}_{}_align{}", family.name, config.tile.m, config.tile.n,
                                         config.tile.k, config.stages, layouts, alignment);
    if (!filter.admits(name)) continue;
    kernels.push_back({{config, name},
                       {{"A", fmt::format("{}:{}", name_of(family.input), layouts[0])},
                        {"B", fmt::format("{}:{}", name_of(family.input), layouts[1])},
                        {"C", fmt::format("{}:n", family.output)},
                        {"math", family.math}}});
  }
}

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

std::vector<NamedKernel> select_2x_kernels(const NameFilter& filter) {
  static const std::regex kTile(R"((\d{1,4})x(\d{1,4})_(\d{1,4})x(\d{1,2}))");
  static const std::regex kAlignment(R"(align(\d{1,2}))");
  const auto spelt_tiles = numbers_in(filter.wanted, kTile);
  const auto spelt_alignments = numbers_in(filter.wanted, kAlignment);
  std::vector<NamedKernel> kernels;
  for (const Family& family : kFamilies) {
    if (!family.listed && !is_spelt_out(family, filter)) continue;
    std::vector<Config> tiles = listed_tiles(family);
    for (const std::vector<int>& x : spelt_tiles) add_new(tiles, {.tile = {x[0], x[1], x[2]}, .stages = x[3]});
    std::vector<int> alignments{family.alignment()};
    for (const std::vector<int>& x : spelt_alignments) {
      if (x[0] > 0 && family.alignment() % x[0] == 0) add_new(alignments, x[0]);
    }
    for (const Config& tile : tiles) {
      for (const int alignment : alignments) add_kernels(family, tile, alignment, filter, kernels);
    }
  }
  return kernels;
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
  const int depth = MmaOperation{.a = problem.a.element}.k();
  if (config.instruction == Instruction::MmaSync) return {16, 8, depth};
  if (config.width > 0) return {64, config.width, depth};
  const int columns = detail::oriented(config.tile, config.swap).n / detail::oriented(config.warps, config.swap).n;
  return {64, columns / detail::WgmmaRules::sections(config, problem.a.element), depth};
}

}  // namespace kukri::profiler
