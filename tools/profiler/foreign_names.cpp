#include "foreign_names.h"

#include <kukri/config/complete.h>

#include <regex>

#include "input/words.h"

namespace kukri::profiler {
namespace {

struct Family {
  const char* name;
  DataType input;
  const char* output;
  TileShape instruction{1, 1, 1};
  const char* math = "default";
  bool listed = true;
  Config largest{};  ///< The tile of NVIDIA's default build, if it is not among the usual ones.

  bool is_simt() const { return instruction.m == 1; }
  int alignment() const {
    return is_simt() || size_of(input) >= 8 || input == DataType::CF32 ? 1 : 16 / size_of(input);
  }
};

constexpr Config tile_of(int m, int n, int k, int stages) { return {.tile = {m, n, k}, .stages = stages}; }

using enum DataType;
constexpr const char* kPlain = "default";
constexpr const char* kHalfSums = "f16_accumulation";
constexpr const char* kClamps = "saturating";
constexpr Config kOldHalves = tile_of(256, 128, 32, 2);
constexpr Config kOldBytes = tile_of(256, 128, 64, 2);
constexpr Family kFamilies[] = {
    {"simt_sgemm", F32, "f32", {1, 1, 1}, kPlain, true, tile_of(256, 128, 8, 5)},
    {"simt_dgemm", F64, "f64", {1, 1, 1}, kPlain, true, tile_of(128, 128, 8, 2)},
    {"simt_hgemm", F16, "f16", {1, 1, 1}, kPlain, true, tile_of(256, 128, 8, 2)},
    {"simt_cgemm", CF32, "cf32", {1, 1, 1}, kPlain, true, tile_of(128, 128, 8, 5)},
    {"simt_zgemm", CF64, "cf64", {1, 1, 1}, kPlain, true, tile_of(128, 64, 8, 2)},
    {"simt_igemm_s8", S8, "s32", {1, 1, 4}},
    {"tensorop_h16816gemm", F16, "f16", {16, 8, 16}, kHalfSums},
    {"tensorop_s16816gemm_f16", F16, "f32", {16, 8, 16}},
    {"tensorop_f16_s16816gemm_f16", F16, "f16", {16, 8, 16}},
    {"tensorop_s16816gemm_bf16", BF16, "f32", {16, 8, 16}},
    {"tensorop_bf16_s16816gemm_bf16", BF16, "bf16", {16, 8, 16}},
    {"tensorop_s1688gemm_tf32", F32, "f32", {16, 8, 8}, "tf32"},
    {"tensorop_d884gemm", F64, "f64", {8, 8, 4}, kPlain, true, tile_of(128, 128, 16, 3)},
    {"tensorop_z884gemm", CF64, "cf64", {8, 8, 4}, kPlain, true, tile_of(128, 64, 8, 3)},
    {"tensorop_i16832gemm_s8", S8, "s32", {16, 8, 32}, kClamps},
    {"tensorop_s8_i16832gemm_s8", S8, "s8", {16, 8, 32}, kClamps},
    {"tensorop_i16832gemm_u8", U8, "s32", {16, 8, 32}, kClamps},
    {"simt_s8_igemm_s8", S8, "s8", {1, 1, 4}, kPlain, false},
    {"tensorop_u8_i16832gemm_u8", U8, "u8", {16, 8, 32}, kClamps, false},
    {"tensorop_s1688tf32gemm", F32, "f32", {16, 8, 8}, "tf32", false},
    {"tensorop_tf32_s1688gemm_tf32", F32, "f32", {16, 8, 8}, "tf32", false},
    {"tensorop_s1688f16gemm", F32, "f32", {16, 8, 8}, "tf32", false},
    {"tensorop_s1688bf16gemm", F32, "f32", {16, 8, 8}, "tf32", false},
    {"tensorop_s1688gemm", F32, "f32", {16, 8, 8}, kPlain, false, tile_of(128, 128, 16, 4)},
    {"tensorop_c1688gemm", CF32, "cf32", {16, 8, 8}, kPlain, false, tile_of(128, 64, 16, 3)},
    {"tensorop_c1688tf32gemm", CF32, "cf32", {16, 8, 8}, kPlain, false, tile_of(128, 128, 16, 4)},
    {"tensorop_gz884gemm", CF64, "cf64", {8, 8, 4}, kPlain, false, tile_of(64, 64, 8, 3)},
    {"tensorop_d1684gemm", F64, "f64", {16, 8, 4}, kPlain, false, tile_of(128, 128, 16, 3)},
    {"tensorop_z1684gemm", CF64, "cf64", {16, 8, 4}, kPlain, false, tile_of(128, 64, 8, 3)},
    {"tensorop_gz1684gemm", CF64, "cf64", {16, 8, 4}, kPlain, false, tile_of(64, 64, 8, 3)},
    {"tensorop_h1688gemm", F16, "f16", {16, 8, 8}, kHalfSums, false, kOldHalves},
    {"tensorop_s1688gemm_f16", F16, "f32", {16, 8, 8}, kPlain, false, kOldHalves},
    {"tensorop_f16_s1688gemm_f16", F16, "f16", {16, 8, 8}, kPlain, false, kOldHalves},
    {"tensorop_h884gemm", F16, "f16", {8, 8, 4}, kHalfSums, false, kOldHalves},
    {"tensorop_s884gemm_f16", F16, "f32", {8, 8, 4}, kPlain, false, kOldHalves},
    {"tensorop_f16_s884gemm_f16", F16, "f16", {8, 8, 4}, kPlain, false, kOldHalves},
    {"tensorop_i8816gemm_s8", S8, "s32", {8, 8, 16}, kClamps, false, kOldBytes},
    {"tensorop_s8_i8816gemm_s8", S8, "s8", {8, 8, 16}, kClamps, false, kOldBytes},
    {"tensorop_i8816gemm_u8", U8, "s32", {8, 8, 16}, kClamps, false, kOldBytes},
    {"tensorop_u8_i8816gemm_u8", U8, "u8", {8, 8, 16}, kClamps, false, kOldBytes},
    {"wmma_tensorop_h161616gemm", F16, "f16", {16, 16, 16}, kHalfSums, false, tile_of(128, 128, 32, 2)},
    {"wmma_tensorop_s161616gemm_f16", F16, "f32", {16, 16, 16}, kPlain, false, tile_of(128, 128, 32, 2)}};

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

std::vector<Config> listed_tiles(const Family& family) {
  const int bytes = size_of(family.input);
  const int depth = std::max(8, (family.is_simt() ? 32 : bytes == 8 ? 128 : 64) / bytes);
  const int stages = family.is_simt() ? 2 : 3;
  std::vector<Config> tiles;
  for (const auto [m, n] : {GridShape{256, 128}, {128, 256}, {128, 128}, {128, 64}, {64, 64}}) {
    const int most = (family.is_simt() ? 128 : 256) * 128 * 4 / std::max(4, bytes) / (bytes >= 8 ? 2 : 1);
    if (m * n <= std::max(most, 64 * 64)) tiles.push_back(tile_of(m, n, depth, stages));
  }
  if (family.largest != Config{}) add_new(tiles, family.largest);
  return tiles;
}

bool any_has(const std::vector<std::string>& patterns, std::string_view word) {
  return std::ranges::any_of(patterns, [&](const std::string& text) { return text.find(word) != std::string::npos; });
}

bool is_spelt_out(const Family& family, const NameFilter& filter) {
  std::string word;
  for (const std::string& part : split(family.name, '_')) word = part.ends_with("gemm") ? part : word;
  return any_has(filter.wanted, word);
}

void add_kernels(const Family& family, Config config, int alignment, const NameFilter& filter,
                 std::vector<NamedKernel>& kernels) {
  const bool is_exact = family.input == CF32 || (family.input == F32 && family.math == std::string_view(kPlain));
  config.mainloop = Loop::Multistage;
  config.instruction = family.is_simt() || is_exact ? Instruction::Fma : Instruction::MmaSync;
  for (const std::string layouts : {"nn", "nt", "tn", "tt"}) {
    const std::string name = fmt::format("cutlass_{}_{}x{}_{}x{}_{}_align{}", family.name, config.tile.m, config.tile.n,
                                         config.tile.k, config.stages, layouts, alignment);
    if (!filter.admits(name)) continue;
    kernels.push_back({{config, name, family.instruction},
                       {{"A", fmt::format("{}:{}", name_of(family.input), layouts[0])},
                        {"B", fmt::format("{}:{}", name_of(family.input), layouts[1])},
                        {"C", fmt::format("{}:n", family.output)},
                        {"math", family.math}}});
  }
}

/// A pattern of a 3.x name for Hopper. What it leaves open takes a few usual values.
class HopperPattern {
 public:
  explicit HopperPattern(const std::string& text) : text_(text) {}

  void add_kernels(const NameFilter& filter, std::vector<NamedKernel>& kernels) const {
    const bool is_other = has("sm1") || has("spgemm") || has("conv") || has("grouped") || has("blockwise");
    if (is_other || !(has("cutlass3x") || has("sm90_tensorop") || has("warpspecialized"))) return;
    for (const std::vector<std::string>& types : type_lists()) {
      for (const std::string& layouts : layout_lists()) {
        for (const int teams : {1, 2}) {
          if (!has(teams == 1 ? "pingpong" : "cooperative") &&
              (teams == 1 || has("pingpong") || !has("warpspecialized")))
            add_kernel(types, layouts, teams, filter, kernels);
        }
      }
    }
  }

 private:
  bool has(std::string_view word) const { return text_.find(word) != std::string::npos; }

  /// The groups of the first match, or nothing.
  std::vector<std::string> find(const std::regex& regex) const {
    std::smatch match;
    if (!std::regex_search(text_, match, regex)) return {};
    return {match.begin() + 1, match.end()};
  }

  /// Of A, B, the sums, C and D.
  std::vector<std::vector<std::string>> type_lists() const {
    static const std::regex kTypes(R"((?:gemm_|\*)((?:(?:f16|bf16|tf32|f32|e4m3|e5m2|s8|u8|s32|void)_?){1,5}))");
    const auto found = find(kTypes);
    std::vector<std::vector<std::string>> lists;
    for (const std::string& start : found.empty() ? split("f16 bf16 tf32 e4m3 s8", ' ') : found) {
      std::vector<std::string>& types = lists.emplace_back(split(start, '_'));
      std::erase(types, "");
      const bool whole = types[0] == "s8" || types[0] == "u8";
      const std::string output = whole ? "s32" : types[0][0] == 'e' ? "bf16" : types[0] == "tf32" ? "f32" : types[0];
      const std::array<std::string, 4> usual{types[0], types[0], whole ? "s32" : "f32", output};
      while (types.size() < usual.size()) types.push_back(usual.at(types.size()));
      if (types.size() < 5) types.push_back(types[3] == "void" ? output : types[3]);
    }
    return lists;
  }

  std::vector<std::string> layout_lists() const {
    static const std::regex kLayouts(R"([_*]([nt]{3})(?:[_*]|$))");
    return find(kLayouts).empty() ? split("tnn ttn nnn ntn", ' ') : find(kLayouts);
  }

  void add_kernel(const std::vector<std::string>& types, const std::string& layouts, int teams,
                  const NameFilter& filter, std::vector<NamedKernel>& kernels) const {
    static const std::regex kTile(R"([_*](\d{2,3})x(\d{1,3})x(\d{2,3})(?:[_*]|$))");
    static const std::regex kCluster(R"([_*](\d)x(\d)x(\d)(?:_(\d{1,2})_)?)");
    const int bytes = size_of(TypeName("--kernels", types[0]).over({DataType::F16}).element);
    Config config{
        .mainloop = Loop::WarpSpecialized, .tile = {128, 128, 128 / bytes}, .cluster = {2, 1, 1}, .teams = teams};
    if (const auto x = find(kTile); !x.empty()) config.tile = {std::stoi(x[0]), std::stoi(x[1]), std::stoi(x[2])};
    if (const auto x = find(kCluster); !x.empty()) {
      config.cluster = {std::stoi(x[0]), std::stoi(x[1]), std::stoi(x[2])};
      config.stages = x[3].empty() ? 0 : std::stoi(x[3]);
    }
    if (has("stream_k")) config.partition = Partition::StreamK;
    const auto [m, n, k] = config.tile;
    const std::string made =
        fmt::format("cutlass3x_sm90_tensorop_gemm_{}_{}x{}x{}_{}x{}x{}_{}_{}_align{}{}_warpspecialized_{}{}_epi_tma",
                    fmt::join(types, "_"), m, n, k, config.cluster.m, config.cluster.n, config.cluster.k, config.stages,
                    layouts, 16 / bytes, has("stream_k") ? "_stream_k" : "", teams > 1 ? "pingpong" : "cooperative",
                    has("fastaccum") ? "_fp8_fastaccum" : "");
    const bool is_whole = !has("*") && text_.starts_with("cutlass3x") && has("_align");
    const std::string& name = is_whole ? text_ : made;
    if (!NameFilter{{}, filter.ignored}.admits(name) ||
        std::ranges::count(kernels, name, [](const NamedKernel& kernel) { return kernel.request.name; }) > 0)
      return;
    const char* const math = bytes == 4                        ? "tf32"
                             : types[2] == "f16" && bytes == 2 ? kHalfSums
                             : has("fastaccum")                ? "fast_accumulation"
                                                               : kPlain;
    const auto with = [&](const std::string& type, int operand) { return type + ':' + layouts[operand]; };
    kernels.push_back({{config, name},
                       {{"A", with(types[0], 0)},
                        {"B", with(types[1], 1)},
                        {"C", with(types[3] == "void" ? types[4] : types[3], 2)},
                        {"D", with(types[4], 2)},
                        {"math", math}}});
  }

  const std::string& text_;
};

}  // namespace

std::vector<NamedKernel> select_foreign_kernels(const NameFilter& filter) {
  static const std::regex kTile(R"((\d{1,4})x(\d{1,4})_(\d{1,4})x(\d{1,2}))");
  static const std::regex kAlignment(R"(align(\d{1,2}))");
  NameFilter older{{}, filter.ignored};
  std::vector<NamedKernel> kernels;
  for (const std::string& pattern : filter.wanted) {
    HopperPattern(pattern).add_kernels(filter, kernels);
    if (!pattern.starts_with("cutlass3x")) older.wanted.push_back(pattern);
  }
  if (older.wanted.empty() && !filter.wanted.empty()) return kernels;
  const auto spelt_tiles = numbers_in(older.wanted, kTile);
  const auto spelt_alignments = numbers_in(older.wanted, kAlignment);
  for (const Family& family : kFamilies) {
    if (!family.listed && !is_spelt_out(family, older)) continue;
    std::vector<Config> tiles = listed_tiles(family);
    for (const std::vector<int>& x : spelt_tiles) add_new(tiles, tile_of(x[0], x[1], x[2], x[3]));
    std::vector<int> alignments{family.alignment()};
    for (const std::vector<int>& x : spelt_alignments) {
      if (x[0] > 0 && family.alignment() % x[0] == 0) add_new(alignments, x[0]);
    }
    for (const Config& tile : tiles) {
      for (const int alignment : alignments) add_kernels(family, tile, alignment, older, kernels);
    }
  }
  return kernels;
}

Config nearest_legal(const Config& named, const Problem& problem) {
  const Signature signature{.a = problem.a, .b = problem.b, .port_count = 1, .ports = {{PortKind::Store, problem.d}}};
  Config config = named;
  config.tile.k = detail::round_up(config.tile.k, std::max(8, 32 / size_of(problem.a.element)));
  // What is too large for an H100, or makes no sense, stays as it is and is refused with its reason.
  for (int halvings = 0; halvings <= 2; ++halvings) {
    const Rule broken = check(complete(config, signature), signature).broken;
    if (broken == Rule::None) return config;
    if (broken != Rule::Registers || named.tile.m * named.tile.n > 256 * 128) break;
    (config.tile.m > config.tile.n ? config.tile.m : config.tile.n) /= 2;
  }
  return named;
}

std::string hint_for(const NameFilter& filter) {
  if (filter.wanted.empty()) return "";
  for (const char* word : {"_s4", "_u4", "_b1", "planar_complex", "sm1"}) {
    if (any_has(filter.wanted, word))
      return "; Kukri has no kernels with 4-bit or 1-bit sums of products, for planar complex matrices or for "
             "Blackwell";
  }
  return "; patterns take names such as cutlass_tensorop_h16816gemm_256x128_32x3_nn_align8 or "
         "cutlass3x_sm90_tensorop_gemm_f16_f16_f32_f16_f16_128x128x64_2x1x1_0_tnn, and --mode=enumerate lists Kukri's "
         "own";
}

}  // namespace kukri::profiler
