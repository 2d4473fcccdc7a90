#include "input/flags.h"

#include <kukri/library/config_text.h>

#include <CLI/CLI.hpp>

#include "input/conv_text.h"
#include "input/structure_text.h"
#include "input/words.h"

namespace kukri::profiler {
namespace {

constexpr const char* kIntroduction = R"(Examples:
  cutlass_profiler --m=4096 --n=4096 --k=4096 --A=bf16:row --B=bf16:column    the library's choice, beside cuBLAS
  cutlass_profiler --m=4096 --n=4096 --k=4096 --autotune                      the best kernel, as C++
  cutlass_profiler --m=256:4096:256 --epilogue=bias+gelu --report=sweep.html  a sweep, as a web page
  cutlass_profiler --functor=epilogue.h:BiasRelu --inputs=column:bf16         your own epilogue
  cutlass_profiler --cta_m=128 --cta_n=128,256 --mode=dry_run                 registers and spills, with no GPU
  cutlass_profiler --kernels='cutlass_tensorop_h16816gemm_256x128_32x3_*'     CUTLASS 2.x kernels by name
  cutlass_profiler --workloads=table.csv --output=results                     a table of problems
  cutlass_profiler --operation=conv2d --n=128 --h=28 --w=28 --c=128 --k=128   a convolution, beside cuDNN

Compiles Kukri's kernels, verifies them and times them beside cuBLAS. Problem and kernel flags take comma lists, and
all combinations run. An INT may be a range, start:end[:step]. A TYPE is type[:layout], with row or column and one of
f16 bf16 tf32 f32 f64 e4m3 e5m2 s8 u8 s16 s32 cf32 cf64, or s4 u4 e2m1 nf4 for weights. A STEP is one of gated bias
relu gelu gelu_tanh silu sigmoid swiglu geglu clamp residual quantize.
)";

struct Flag {
  std::string name;
  std::string value;  ///< What the help shows after the equals sign. Empty for a switch.
  std::string help;

  std::string usage() const { return "--" + name + (value.empty() ? "" : "=" + value); }
};

struct Section {
  const char* title;
  std::vector<Flag> flags;
  bool is_brief = true;  ///< Whether the short help lists it.
};

Section problem_section() {
  Section section{"Problem"};
  for (const auto& [name, value, help] : problem_fields())
    section.flags.push_back({name, value == std::string_view("BOOL") ? "" : value, help});
  section.flags.insert(section.flags.end(),
                       {{"functor", "FILE:NAME", "An epilogue functor of your own, from a header"},
                        {"inputs", "KIND[:TYPE],...", "Its inputs: scalar, row, column, element or index"},
                        {"workloads", "FILE", "A CSV table of problems, with these flags as its columns"},
                        {"rows", "NAME,...", "Only these rows or suites of it"}});
  return section;
}

/// Its other fields are flags of a GEMM too.
Section conv_section() {
  Section section{"Convolutions, in which n counts the images and k the filters",
                  {{"operation", "gemm|conv2d|conv3d|spgemm|rank_k|rank_2k|trmm|symm", "What is profiled (gemm)"}}};
  for (const auto& [name, value, help] : conv_fields()) {
    if (std::ranges::count(problem_fields(), std::string_view(name), &ProblemField::name) == 0)
      section.flags.push_back({name, value, help});
  }
  return section;
}

Section structure_section() {
  Section section{"Sparse, symmetric and triangular products"};
  for (const OperationKind kind : {OperationKind::Trmm, OperationKind::RankK}) {
    for (const auto& [name, value, help] : structure_fields(kind)) {
      if (std::ranges::count(problem_fields(), std::string_view(name), &ProblemField::name) == 0 &&
          std::ranges::count(section.flags, name, &Flag::name) == 0)
        section.flags.push_back({name, value == std::string_view("BOOL") ? "" : value, help});
    }
  }
  return section;
}

Section kernel_section() {
  Section section{
      "Kernel (the library chooses what is not set)",
      {{"kernels", "PATTERN,...", "Names, as parts between *; those that start with kukri are the library's"},
       {"ignore-kernels", "PATTERN,...", "Names to leave out"},
       {"kernels-file", "FILE", "Patterns, one on each line"},
       {"op_class", "simt|tensorop|sptensorop", "FMA or tensor cores"}}};
  // The first field is the arithmetic, which belongs to the problem.
  for (const library::ConfigField& field : library::config_fields().subspan(1)) {
    const auto words = std::span(field.words).subspan(field.words.empty() ? 0 : 1);
    section.flags.push_back({field.name, words.empty() ? "INT" : fmt::format("{}", fmt::join(words, "|")), field.help});
  }
  return section;
}

Section search_section() {
  return {"Search and limits",
          {{"autotune", "", "Searches the legal kernels, best guesses first, and prints the winner"},
           {"budget", "SECONDS", "The time for that, for each problem (40)"},
           {"tuning-file", "FILE", "Stores the winners; without --autotune, the library reads it"},
           {"search", "", "Searches only the library's own candidates"},
           {"search-size", "INT", "The most kernels that a search screens (64 for --search)"},
           {"search-finalists", "INT", "Those that it times in full, with the library's choice (4; 8 for --autotune)"},
           {"short-list", "", "Keeps to the kernels of the header-only gemm(), in a search too"},
           {"max-sms", "INT", "Limits the blocks that run at once"},
           {"max-workspace", "BYTES", "Limits the workspace"},
           {"batch-invariant", "", "Keeps a row's bits independent of M"}}};
}

Section method_section() {
  return {"Method",
          {{"mode", "profile|dry_run|enumerate|trace",
            "dry_run only compiles; enumerate, every candidate; trace runs once"},
           {"providers", "cutlass,cublas,cudnn,cusparselt", "Who is timed and gets rows; cutlass stands for Kukri"},
           {"verification-enabled", "", "Compares with a float64 reference (true)"},
           {"profiling-enabled", "", "Times the kernels (true)"},
           {"warmup-iterations", "INT", "Calls before the timing"},
           {"profiling-iterations", "INT", "The least number of calls to time"},
           {"workspace-count", "INT", "Operand sets to rotate through; 1 keeps the cache warm (three times L2)"},
           {"dist", "NAME,KEY:VALUE,...",
            "uniform,min:,max:,scale:  gaussian,mean:,stddev:  sequential,start:,delta:  identity"},
           {"seed", "INT", "Of the operands (2019)"},
           {"devices", "INT", "The GPU (0)"}}};
}

Section output_section() {
  return {"Output",
          {{"output", "NAME", "Writes NAME.gemm.csv, or the same with another operation"},
           {"append", "", "Adds to that file"},
           {"report", "FILE.html", "Writes a self-contained page"},
           {"json", "FILE", "Writes every row, the skipped ones too"},
           {"junit-output", "NAME", "Writes NAME.gemm.junit.xml"},
           {"tags", "COLUMN:VALUE,...", "Columns to put before the others"},
           {"verbose", "", "Prints the results (true)"},
           {"brief", "", "Prints a line for each (true for tables and searches)"},
           {"device-info", "", "Describes the GPU"},
           {"version", "", "Prints the version"},
           {"help", "", "Prints the short help"},
           {"help-all", "", "Explains every flag"}}};
}

Section rare_section() {
  return {
      "Rarely needed",
      {{"inst_m", "INT", "Keeps kernels whose instruction has these rows: 1, 16 or 64"},
       {"inst_n", "INT", "Its columns"},
       {"inst_k", "INT", "Its depth"},
       {"split_k_mode", "serial|parallel", "Only labels the rows: slices are always added up by a second kernel"},
       {"enable-best-kernel-for-fixed-shape", "", "As --autotune, with a full report of each finalist and no other"},
       {"profiling-duration", "MILLISECONDS", "The least time for which a kernel is timed"},
       {"sleep-duration", "MILLISECONDS", "The rest before each replay (8)"},
       {"epsilon", "REAL", "A relative error to allow beyond the computed bound (0)"},
       {"nonzero-floor", "REAL", "The least magnitude that it is relative to (1/256)"},
       {"sort-results-flops-per-sec", "", "Sorts the CSV on the console, fastest first"}},
      false};
}

Section idle_section() {
  Section section{"Accepted for CUTLASS's scripts, with no effect", {}, false};
  for (const char* name :
       {"gemm_kind", "rank_k_kind", "trmm_kind", "symm_kind", "E", "iterator_algorithm", "eq_gemm_provider", "warps_k",
        "min_cc", "max_cc", "cluster_m_fallback", "cluster_n_fallback", "cluster_k_fallback",
        "runtime_input_datatype_a", "runtime_input_datatype_b", "verification-providers", "save-workspace"})
    section.flags.push_back({name, "TEXT"});
  for (const char* name : {"use_pdl", "enable_sm90_mixed_dtype_shuffle_test", "use-cuda-graphs", "error-on-no-match",
                           "error-if-nothing-is-profiled", "verification-required"})
    section.flags.push_back({name});
  return section;
}

const std::vector<Section>& sections() {
  static const std::vector<Section> kSections{problem_section(), conv_section(),   structure_section(),
                                              kernel_section(),  search_section(), method_section(),
                                              output_section(),  rare_section(),   idle_section()};
  return kSections;
}

/// Every flag under its name and its aliases.
const std::map<std::string, const Flag*>& spellings() {
  static const auto kSpellings = [] {
    std::map<std::string, const Flag*> all;
    for (const Section& section : sections()) {
      for (const Flag& flag : section.flags) all[flag.name] = &flag;
    }
    for (const std::string side : {"m", "n", "k"}) {
      all["problem-size::" + side] = all[side];
      all["threadblock-shape::" + side] = all["cta_" + side];
      all["cluster-shape::" + side] = all["cluster_" + side];
      all["warp-count::" + side] = all["warps_" + side];
      all["instruction-shape::" + side] = all["inst_" + side];
    }
    for (const auto& [alias, name] : std::map<std::string, std::string>{{"function", "operation"},
                                                                        {"operation_names", "kernels"},
                                                                        {"accumulator-type", "accum"},
                                                                        {"opcode-class", "op_class"},
                                                                        {"epilogue::alpha", "alpha"},
                                                                        {"epilogue::beta", "beta"},
                                                                        {"batch-count", "batch_count"},
                                                                        {"split-k-slices", "split_k_slices"},
                                                                        {"split-k-mode", "split_k_mode"},
                                                                        {"raster-order", "raster_order"},
                                                                        {"swizzle-size", "swizzle_size"},
                                                                        {"threadblock-stages", "stages"},
                                                                        {"device", "devices"},
                                                                        {"testlist-file", "workloads"},
                                                                        {"iterator_algo", "iterator_algorithm"},
                                                                        {"eq-gemm-provider", "eq_gemm_provider"}})
      all[alias] = all[name];
    for (const auto& [alias, name] : conv_aliases()) all[alias] = all[name];
    return all;
  }();
  return kSpellings;
}

std::string nearest_flag(const std::string& name) {
  std::vector<std::string> names;
  for (const auto& [spelling, flag] : spellings()) names.push_back(spelling);
  return nearest(name, names);
}

}  // namespace

Flags::Flags(int count, const char* const* arguments) {
  CLI::App app;
  app.set_help_flag();
  for (const Section& section : sections()) {
    for (const Flag& flag : section.flags) app.add_option("--" + flag.name)->take_all();
  }
  try {
    std::vector<std::string> words = normalize({arguments + 1, arguments + count});
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", error.what());
  }
  for (const CLI::Option* option : app.parse_order()) values_[option->get_single_name()] = option->results();
}

/// Gives each known flag as "--name=value".
std::vector<std::string> Flags::normalize(std::vector<std::string> words) {
  std::vector<std::string> known;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_value = word + 1 != words.end() && !word[1].starts_with("-");
    if (*word == "-h" || (*word == "--h" && !has_value)) *word = "--help";
    const std::size_t equals = word->find('=');
    const std::string head = word->substr(0, equals);
    const auto start = std::ranges::find_if(head, [](unsigned char letter) { return std::isalnum(letter); });
    const std::string name(start, head.end());
    if (start == head.begin() && equals == std::string::npos)
      throw UsageError("\"{}\" is not a flag; flags are written --name=value", *word);
    if (head != "--" + name || !spellings().contains(name)) {
      warnings_.push_back(fmt::format("{} is ignored; did you mean --{}?", *word, nearest_flag(name)));
      continue;
    }
    const Flag& flag = *spellings().at(name);
    const bool is_followed = word + 1 != words.end() && !word[1].starts_with("--");
    std::string value = equals != std::string::npos ? word->substr(equals + 1) : flag.value.empty() ? "true" : "";
    if (equals == std::string::npos && is_followed && (value.empty() || switch_value(word[1]).has_value()))
      value = *++word;
    if (value.empty()) {
      warnings_.push_back(fmt::format("{} has no value and is ignored; did you mean {}?", head, flag.usage()));
    } else {
      known.push_back(fmt::format("--{}={}", flag.name, value));
    }
  }
  return known;
}

std::optional<std::string> Flags::get(const std::string& name) const {
  return values_.contains(name) ? std::optional(values_.at(name).back()) : std::nullopt;
}

bool Flags::is_on(const std::string& name, bool unset) const {
  const std::optional<std::string> value = get(name);
  return value ? parse_switch("--" + name, *value) : unset;
}

std::optional<std::string> Flags::list(const std::string& name) const {
  return values_.contains(name) ? std::optional(fmt::format("{}", fmt::join(values_.at(name), ","))) : std::nullopt;
}

std::string help_text(bool in_full) {
  constexpr std::size_t kWidth = 118;
  std::string text = kIntroduction;
  for (const Section& section : sections()) {
    if (!in_full && !section.is_brief) continue;
    text += fmt::format("\n{}:\n", section.title);
    for (const Flag& flag : section.flags) {
      const bool has_line = in_full && !flag.help.empty();
      if (has_line && text.back() != '\n') text += '\n';
      if (text.back() != '\n' && text.size() - text.rfind('\n') + flag.usage().size() >= kWidth) text += '\n';
      text += has_line ? fmt::format("  {:<30}  {}\n", flag.usage(), flag.help) : "  " + flag.usage();
    }
    if (text.back() != '\n') text += '\n';
  }
  return text;
}

}  // namespace kukri::profiler
