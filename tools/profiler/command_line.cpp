#include "command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <functional>
#include <map>

#include "workloads.h"

namespace kukri::profiler {
namespace {

constexpr std::size_t kMostRuns = 100000;

constexpr const char* kDescription = R"(Compiles Kukri kernels, verifies them and times them beside cuBLAS.

  cutlass_profiler --m=4096 --n=4096 --k=4096 --A=bf16:row --B=bf16:column
  cutlass_profiler --m=4096 --n=4096 --k=4096 --cta_m=128 --cta_n=128,256 --cluster_m=1,2
  cutlass_profiler --workloads=tools/profiler/workloads.csv --output=report

A flag marked with ... takes a comma list, and all combinations are run.)";

/// The combinations of the values of some list flags, each of which sets a part of a `T`.
template <class T>
class Sweep {
 public:
  using Setter = std::function<void(T&, const std::string&)>;

  Sweep(CLI::App& app, std::string group) : app_(app), group_(std::move(group)) {}

  void add(const std::string& name, const std::string& kind, const std::string& help, Setter set) {
    CLI::Option* const option = app_.add_option(name, help)->group(group_)->type_name(kind);
    axes_.push_back({option->delimiter(',')->expected(1, -1)->allow_extra_args(false), std::move(set)});
  }

  /// `field(T&)` returns a reference to an integer.
  template <class Field>
  void add_integer(const std::string& name, const std::string& help, s64 least, Field field) {
    add(name, "INT", help, [=](T& item, const std::string& text) {
      field(item) = static_cast<std::remove_reference_t<decltype(field(item))>>(parse_integer(name, text, least));
    });
  }

  void exclude(CLI::Option* other) const {
    for (const Axis& axis : axes_) other->excludes(axis.option);
  }

  /// The flag that was added first varies fastest.
  std::vector<T> expand(const T& start) const {
    std::vector<T> items{start};
    for (const Axis& axis : axes_) {
      if (axis.option->count() == 0) continue;
      require_few(items.size() * axis.option->count());
      std::vector<T> longer;
      for (const std::string& value : axis.option->results()) {
        for (const T& item : items) axis.set(longer.emplace_back(item), value);
      }
      items = std::move(longer);
    }
    return items;
  }

  static void require_few(std::size_t runs) {
    if (runs > kMostRuns)
      throw UsageError(fmt::format("the sweep has more than {} runs, which is the limit", kMostRuns));
  }

 private:
  struct Axis {
    CLI::Option* option;
    Setter set;
  };

  CLI::App& app_;
  std::string group_;
  std::vector<Axis> axes_;
};

struct Draft {
  Problem problem{.m = 1024, .n = 1024, .k = 1024};
  TypeNames types;
};

double parse_scalar(const char* what, const std::string& text) {
  double value = 0;
  if (!CLI::detail::lexical_cast(text, value) || !std::isfinite(value)) {
    throw UsageError(fmt::format("{}: \"{}\" is not a finite number", what, text));
  }
  return value;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): `path` is a member access.
#define KUKRI_FIELD(path) [](auto& item) -> auto& { return item.path; }

void add_problem_flags(Sweep<Draft>& sweep) {
  sweep.add_integer("--m", "Rows of D (1024)", 1, KUKRI_FIELD(problem.m));
  sweep.add_integer("--n", "Columns of D (1024)", 1, KUKRI_FIELD(problem.n));
  sweep.add_integer("--k", "Length of each sum (1024)", 0, KUKRI_FIELD(problem.k));
  const auto add_type = [&](const char* name, const char* help, std::string TypeNames::* field) {
    sweep.add(name, "TYPE", help, [=](Draft& draft, const std::string& text) { draft.types.*field = text; });
  };
  add_type("--A", "Type and layout of A (bf16:row)", &TypeNames::a);
  add_type("--B", "Of B (A's type:column)", &TypeNames::b);
  add_type("--C", "Of C (as D)", &TypeNames::c);
  add_type("--D", "Of D (as C, or the usual type for A:row)", &TypeNames::d);
  add_type("--accum", "Type of the sums", &TypeNames::accumulator);
  add_type("--math", "tf32, split_f32, f16_accumulation, fast_accumulation or saturating", &TypeNames::math);
  sweep.add("--alpha", "REAL", "Factor of A B (1)",
            [](Draft& draft, const std::string& text) { draft.problem.alpha = parse_scalar("--alpha", text); });
  sweep.add("--beta", "REAL", "Factor of C (0)",
            [](Draft& draft, const std::string& text) { draft.problem.beta = parse_scalar("--beta", text); });
  sweep.add_integer("--batch_count", "Matrices (1)", 1, KUKRI_FIELD(problem.batch_count));
}

/// The first field is the arithmetic, which belongs to the problem.
void add_config_flags(Sweep<Config>& sweep) {
  for (const library::ConfigField& field : library::config_fields().subspan(1)) {
    const std::string words = fmt::format("{}", fmt::join(field.words, ", "));
    sweep.add(fmt::format("--{}", field.name), words.empty() ? "INT" : "WORD",
              field.help + (words.empty() ? "" : ": " + words),
              [&field, words](Config& config, const std::string& text) {
                if (field.parse(text, config)) return;
                throw UsageError(fmt::format("--{}: \"{}\" is not {}", field.name, text,
                                             words.empty() ? "a whole number" : "one of " + words));
              });
  }
}

void add_method_flags(CLI::App& app, Method& method) {
  CLI::Option* const search = app.add_flag_callback(
      "--search", [&] { method.chooser = Chooser::Search; },
      "Screens the most promising kernels, and times the best beside the library's choice");
  app.add_option("--search-size", method.searched, "How many it screens (64)")
      ->check(CLI::PositiveNumber)
      ->needs(search);
  app.add_option("--search-finalists", method.finalists, "How many it times in full (4)")
      ->check(CLI::NonNegativeNumber)
      ->needs(search);
  app.add_flag_callback(
         "--short-list", [&] { method.chooser = Chooser::ShortList; }, "Chooses as the header-only gemm() does")
      ->excludes(search);
  app.add_option("--max-sms", method.options.max_sms, "Limits the blocks that run at once")
      ->check(CLI::NonNegativeNumber);
  app.add_option("--max-workspace", method.options.max_workspace_bytes, "Limits the workspace, in bytes")
      ->check(CLI::NonNegativeNumber);
  app.add_flag("--batch-invariant", method.options.batch_invariant, "Keeps a row's bits independent of M");
}

#undef KUKRI_FIELD

/// The arguments as CLI11 takes them: last first, and without aliases, whose colons it does not allow.
std::vector<std::string> normalize(int count, const char* const* arguments) {
  static const std::map<std::string, std::string> kAliases = {{"--problem-size::m", "--m"},
                                                              {"--problem-size::n", "--n"},
                                                              {"--problem-size::k", "--k"},
                                                              {"--threadblock-shape::m", "--cta_m"},
                                                              {"--threadblock-shape::n", "--cta_n"},
                                                              {"--threadblock-shape::k", "--cta_k"},
                                                              {"--epilogue::alpha", "--alpha"},
                                                              {"--epilogue::beta", "--beta"},
                                                              {"--accumulator-type", "--accum"},
                                                              {"--batch-count", "--batch_count"},
                                                              {"--split-k-slices", "--split_k_slices"}};
  std::vector<std::string> words;
  for (int i = count - 1; i > 0; --i) {
    std::string& word = words.emplace_back(arguments[i]);
    const std::string flag = word.substr(0, word.find('='));
    if (kAliases.contains(flag)) word.replace(0, flag.size(), kAliases.at(flag));
  }
  return words;
}

/// Keeps the rows whose name or suite is among `names`.
void select_rows(std::vector<Problem>& rows, const std::vector<std::string>& names) {
  const auto is_named = [](const Problem& row, const std::string& name) {
    return row.name == name || row.suite == name;
  };
  for (const std::string& name : names) {
    if (std::ranges::none_of(rows, [&](const Problem& row) { return is_named(row, name); })) {
      throw UsageError(fmt::format("--rows: the table has no row or suite named \"{}\"", name));
    }
  }
  std::erase_if(rows, [&](const Problem& row) {
    return !names.empty() && std::ranges::none_of(names, [&](const std::string& name) { return is_named(row, name); });
  });
}

}  // namespace

std::optional<Job> parse_command_line(int count, const char* const* arguments) {
  CLI::App app(kDescription, "cutlass_profiler");
  app.get_formatter()->column_width(48);
  Job job;
  std::string workloads;
  std::vector<std::string> rows;
  CLI::Option* const table = app.add_option("--workloads", workloads, "Runs the problems of a CSV table");
  app.add_option("--rows", rows, "Only these rows or suites of it")->delimiter(',')->needs(table);
  app.add_option("--output", job.output, "Writes the results to TEXT.gemm.csv");
  add_method_flags(app, job.method);
  Sweep<Draft> problems(app, "Problem");
  add_problem_flags(problems);
  problems.exclude(table);
  Sweep<Config> configs(app, "Kernel (the library chooses what is not set)");
  add_config_flags(configs);
  try {
    app.parse(normalize(count, arguments));
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }

  if (table->count() > 0) {
    job.problems = read_workloads(workloads);
    select_rows(job.problems, rows);
  } else {
    for (Draft& draft : problems.expand({})) {
      set_types(draft.problem, draft.types);
      job.problems.push_back(draft.problem);
    }
  }
  job.configs = configs.expand({});
  Sweep<Config>::require_few(job.problems.size() * job.configs.size());
  return job;
}

}  // namespace kukri::profiler
