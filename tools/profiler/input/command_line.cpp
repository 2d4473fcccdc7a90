#include "input/command_line.h"

#include <kukri/library/config_text.h>

#include <set>

#include "foreign_names.h"
#include "input/cases.h"
#include "input/named_files.h"
#include "input/words.h"

namespace kukri::profiler {
namespace {

using Names = std::vector<std::string>;

Distribution parse_distribution(const std::string& text) {
  const Names parts = split(text, ',');
  const int kind = parse_word("--dist", parts[0], Names{"gaussian", "uniform", "sequential", "identity"});
  const Names keys = std::array{Names{"mean", "stddev", "scale"}, Names{"min", "max", "scale"},
                                Names{"start", "delta", "scale"}, Names{"scale"}}[kind];
  std::array values{0.0, 1.0, -1.0};
  for (const std::string& part : std::span(parts).subspan(1)) {
    const Names pair = split(part, ':');
    if (pair.size() != 2) throw UsageError("--dist: \"{}\" is not key:value", part);
    values[parse_word("--dist", pair[0], keys)] = parse_real("--dist", pair[1]);
  }
  const auto named = static_cast<Distribution::Kind>(kind + 1);
  return {named, values[0], values[1] - (named == Distribution::Kind::Uniform ? values[0] : 0),
          static_cast<int>(std::clamp(values[2], -1.0, 64.0))};
}

void read_patterns(const std::string& path, Names& patterns) {
  constexpr std::size_t kMostBytes = 1 << 20;
  constexpr std::size_t kMostPatterns = 10000;
  std::string text = read_text(path, kMostBytes);
  std::ranges::replace(text, '\r', '\n');
  for (const std::string& line : split(text, '\n')) {
    if (!line.empty() && line[0] != '#') patterns.emplace_back(line);
    if (patterns.size() > kMostPatterns)
      throw UsageError("--kernels-file: {} exceeds the limit of {} patterns", path, kMostPatterns);
  }
  if (patterns.empty()) throw UsageError("--kernels-file: {} names no kernel", path);
}

class FlagReader {
 public:
  FlagReader(const Flags& flags, Names& warnings) : flags_(flags), warnings_(warnings) {}

  Selection selection(std::string& description) const {
    Selection selection{
        .names = {words("kernels"), words("ignore-kernels")}, .table = text("workloads"), .rows = words("rows")};
    selection.operation = operation();
    add_problem_axes(selection);
    for (const library::ConfigField& field : library::config_fields().subspan(1)) {
      if (!numbers_problems(field.name)) add_axis(selection.kernel, field.name.c_str(), field.words.empty());
    }
    for (const char* name : {"inst_m", "inst_n", "inst_k"}) add_axis(selection.kernel, name, true);
    add_axis(selection.kernel, "op_class", false);
    if (const auto path = flags_.get("kernels-file")) read_patterns(*path, selection.names.wanted);
    require("inputs", flags_.get("functor").has_value(), "--functor");
    require("rows", !selection.table.empty(), "--workloads");
    if (const auto functor = flags_.get("functor"))
      selection.functor = read_functor(*functor, flags_.list("inputs").value_or(""));

    Names filters{"kernels", "kernels-file", "ignore-kernels", "A", "B", "C", "D", "accum", "math"};
    for (const char* name : kNumberedFlags) filters.emplace_back(name);
    for (const auto& [name, values] : selection.kernel) filters.push_back(name);
    for (const std::string& name : filters) {
      if (const auto value = flags_.list(name)) description += fmt::format(" --{}={}", name, *value);
    }
    return selection;
  }

  Method method() const {
    Method method{
        .mode = static_cast<Mode>(
            parse_word("--mode", text("mode", "profile"), Names{"profile", "dry_run", "enumerate", "trace"})),
        .device = integer("devices", 0),
        .options = options(),
        .uses_short_list = is_on("short-list"),
        .search = search(),
        .tuning_file = text("tuning-file"),
        .verifies = is_on("verification-enabled", true),
        .times = is_on("profiling-enabled", true),
        .epsilon = real("epsilon", 0),
        .floor = real("nonzero-floor", Method{}.floor),
        .pace = {integer("warmup-iterations", 0), integer("profiling-iterations", 0), real("profiling-duration", 0),
                 std::chrono::milliseconds(integer("sleep-duration", 8)), integer("workspace-count", 0)}};
    if (method.mode != Mode::Profile) method.verifies = method.times = false;
    if (const auto distribution = flags_.get("dist")) method.distribution = parse_distribution(*distribution);
    method.distribution.seed = integer("seed", 2019);
    if (flags_.get("providers")) {
      method.runs_kukri = provides("cutlass") || provides("kukri");
      method.runs_peer = provides(lower_case(peer_name(operation())));
    }
    if (method.search && (!method.times || !method.runs_kukri))
      throw UsageError("a search times the run-time library's kernels, which the other flags rule out");
    return method;
  }

  Outputs outputs() const {
    const bool finalists_only = is_on("enable-best-kernel-for-fixed-shape");
    const bool is_long = flags_.get("workloads") || search() || lower_case(text("mode")) == "enumerate";
    const bool brief = is_on("brief", is_long && !finalists_only);
    Outputs outputs{.operation = operation(),
                    .lists_peer = provides(lower_case(peer_name(operation()))),
                    .lists_screened = !finalists_only,
                    .verbosity = !is_on("verbose", true) ? Verbosity::Silent
                                 : brief                 ? Verbosity::Brief
                                                         : Verbosity::Full,
                    .csv = file_for("output", ".csv", ".csv"),
                    .appends = is_on("append"),
                    .sorts = is_on("sort-results-flops-per-sec"),
                    .json = text("json"),
                    .html = text("report"),
                    .junit = file_for("junit-output", ".xml", ".junit.xml")};
    for (const std::string& tag : words("tags")) {
      const std::size_t colon = tag.find(':');
      if (colon == 0 || colon == std::string::npos) throw UsageError("--tags: \"{}\" is not column:value", tag);
      outputs.tags.emplace_back(tag.substr(0, colon), tag.substr(colon + 1));
    }
    return outputs;
  }

 private:
  OperationKind operation() const {
    std::set<int> kinds;
    const std::map<std::string, std::string> others{
        {"sparsegemm", "spgemm"}, {"rankk", "rank_k"}, {"rank2k", "rank_2k"}};
    for (const std::string& word : words("operation")) {
      const auto other = others.find(lower_case(word));
      kinds.insert(parse_word("--operation", other != others.end() ? other->second : word, kOperationNames));
    }
    if (kinds.size() > 1) throw UsageError("--operation: one run profiles one of them");
    return static_cast<OperationKind>(kinds.empty() ? 0 : *kinds.begin());
  }

  bool provides(const std::string& name) const {
    const Names known{"cutlass", "kukri", "cublas", "cudnn", "cusparselt", "host", "device", "reference"};
    bool named = false;
    for (const std::string& provider : words("providers"))
      named = known[parse_word("--providers", provider.substr(0, provider.find('_')), known)] == name || named;
    return named;
  }

  void add_problem_axes(Selection& selection) const {
    const auto own = problem_fields(selection.operation);
    if (convolves(selection.operation) && !flags_.get("conv_kind"))
      selection.problem.push_back({"conv_kind", {"fprop", "dgrad", "wgrad"}});
    for (const ProblemField& field : own) {
      add_axis(selection.problem, field.name, field.value == std::string_view("INT"));
      if (field.name != std::string_view("beta")) continue;
      add_axis(selection.problem, "split_k_mode", false);
      add_axis(selection.problem, "split_k_slices", true);
    }
    add_axis(selection.problem, "raster_order", false);
    add_axis(selection.problem, "swizzle_size", true);

    std::set<std::string> seen;
    for (const ProblemField& field : own) seen.insert(field.name);
    for (std::size_t kind = 0; kind < kOperationNames.size(); ++kind) {
      for (const ProblemField& field : problem_fields(static_cast<OperationKind>(kind))) {
        if (flags_.get(field.name) && seen.insert(field.name).second)
          warnings_.push_back(
              fmt::format("--{} is ignored; it needs --operation={}", field.name, kOperationNames[kind]));
      }
    }
  }

  bool is_on(const char* name, bool unset = false) const { return flags_.is_on(name, unset); }

  std::string text(const char* name, const char* unset = "") const { return flags_.get(name).value_or(unset); }

  Names words(const char* name) const {
    Names list = split(flags_.list(name).value_or(""), ',');
    std::erase(list, "");
    return list;
  }

  int integer(const char* name, int unset, int least = 0) const {
    return flags_.get(name) ? static_cast<int>(parse_integer(fmt::format("--{}", name), text(name), least)) : unset;
  }

  double real(const char* name, double unset) const {
    const double value = flags_.get(name) ? parse_real(fmt::format("--{}", name), text(name)) : unset;
    if (value < 0) throw UsageError("--{}: {} is negative", name, value);
    return value;
  }

  void require(const char* name, bool satisfied, const char* other) const {
    if (flags_.get(name) && !satisfied) throw UsageError("--{} needs {}", name, other);
  }

  /// The name is cut at its last `extension`, unless that is a folder's.
  std::string file_for(const char* name, const char* extension, const char* ending) const {
    const std::string path = text(name);
    const std::size_t cut = path.rfind(extension);
    const std::string stem = path.substr(0, path.find('/', cut) == std::string::npos ? cut : path.size());
    return path.empty() ? path : fmt::format("{}.{}{}", stem, word_for(operation()), ending);
  }

  void add_axis(Axes& axes, const char* name, bool takes_ranges) const {
    if (const auto list = flags_.list(name))
      axes.emplace_back(name, takes_ranges ? expand_ranges(fmt::format("--{}", name), *list) : split(*list, ','));
  }

  Options options() const {
    const double bytes = real("max-workspace", 0x1p63);
    return {.max_workspace_bytes = static_cast<std::size_t>(std::min(bytes, 0x1p63)),
            .max_sms = integer("max-sms", 0),
            .batch_invariant = is_on("batch-invariant")};
  }

  std::optional<Search> search() const {
    const bool explores = is_on("autotune") || is_on("enable-best-kernel-for-fixed-shape");
    const bool searches = is_on("search") || explores;
    for (const char* name : {"budget", "search-size", "search-finalists"})
      require(name, searches, "--autotune or --search");
    if (!searches) return std::nullopt;
    return Search{explores, integer("search-size", explores ? Search{}.most_kernels : 64, 1),
                  real("budget", explores ? 40 : Search{}.seconds),
                  integer("search-finalists", explores ? 8 : 4, explores)};
  }

  const Flags& flags_;
  Names& warnings_;
};

}  // namespace

Job make_job(const Flags& flags, std::vector<std::string>& warnings) {
  const FlagReader reader(flags, warnings);
  Job job{.method = reader.method(), .outputs = reader.outputs(), .describes_device = flags.is_on("device-info")};
  if (job.describes_device) return job;
  check_outputs(flags, job);
  job.method.tuning_file = rereadable(job.method.tuning_file);
  const Selection selection = reader.selection(job.selection);
  job.cases = list_cases(selection, warnings);
  if (job.cases.empty()) throw UsageError("no kernel matches{}{}", job.selection, hint_for(selection.names));
  return job;
}

}  // namespace kukri::profiler
