#include "input/cases.h"

#include <kukri/config/complete.h>
#include <kukri/library/config_text.h>

#include <set>

#include "foreign_names.h"
#include "input/words.h"
#include "input/workloads.h"
#include "kernel_names.h"

namespace kukri::profiler {
namespace {

double count_points(const Axes& axes) {
  double points = 1;
  for (const auto& [name, values] : axes) points *= static_cast<double>(values.size());
  return points;
}

std::vector<Settings> points_of(const Axes& axes) {
  std::vector<Settings> points(1);
  for (const auto& [name, values] : axes) {
    std::vector<Settings> longer;
    for (const std::string& value : values) {
      for (const Settings& point : points) longer.emplace_back(point)[name] = value;
    }
    points = std::move(longer);
  }
  return points;
}

/// One point of the kernel flags.
struct KernelFlags {
  Config config;
  bool needs_tensor_cores = false;
  bool is_contradictory = false;
  TileShape instruction;

  explicit KernelFlags(Settings settings) {
    for (const library::ConfigField& field : library::config_fields()) {
      if (!settings.contains(field.name)) continue;
      const std::string what = fmt::format("--{}", field.name);
      const std::string& text = settings[field.name];
      field.set(config, field.words.empty() ? static_cast<int>(parse_integer(what, text))
                                            : parse_word(what, text, field.words));
    }
    const auto extent = [&](const char* name) { return settings.contains(name) ? std::stoi(settings[name]) : 0; };
    instruction = {extent("inst_m"), extent("inst_n"), extent("inst_k")};
    if (!settings.contains("op_class")) return;
    needs_tensor_cores =
        parse_word("--op_class", settings["op_class"], std::vector<std::string>{"simt", "tensorop", "sptensorop"}) > 0;
    if (!needs_tensor_cores) is_contradictory = !merge(config, {.instruction = Instruction::Fma});
  }

  /// Lays the flags over a request, unless they rule it out.
  bool apply(const Problem& problem, Request& request) const {
    Config& own = request.config;
    own.math = problem.math;
    if (is_contradictory || !merge(own, config)) return false;
    if (instruction.m == 16) detail::set_default(own.instruction, Instruction::MmaSync);
    if (instruction.m == 1) detail::set_default(own.instruction, Instruction::Fma);
    if (!request.name.empty()) own = nearest_legal(own, problem);
    if (!needs_tensor_cores && instruction == TileShape{}) return true;
    TileShape shape = request.instruction;
    if (shape.m == 0) {
      const Config completed = complete(own, Signature{problem.a, problem.b});
      if (completed.warps.m <= 0 || completed.warps.n <= 0) return true;
      shape = instruction_shape(problem, completed);
    }
    const auto agrees = [](int asked, int found) { return asked == 0 || asked == found; };
    return agrees(instruction.m, shape.m) && agrees(instruction.n, shape.n) && agrees(instruction.k, shape.k) &&
           (!needs_tensor_cores || shape.m > 1);
  }
};

/// Gives a problem the types of a named kernel, unless it names others. It may choose the layouts of C and D.
bool adopt_types(const Settings& types, Settings& settings) {
  const Problem own = make_problem(types);
  for (const auto& [name, type] : {std::pair{"A", own.a}, {"B", own.b}, {"C", own.c}, {"D", own.d}}) {
    const TypeName asked(fmt::format("--{}", name), settings[name]);
    const MatrixType named = asked.over(type);
    if (named.element != type.element || (!asked.element && asked.weights != WeightType::None)) return false;
    if ((asked.is_tf32 && own.math != Math::Tf32) || (name[0] <= 'B' && named.layout != type.layout)) return false;
    if (!asked.layout) settings[name] = name[0] == 'D' && !types.contains("D") ? "" : print_field(own, name);
    if (asked.layout && !asked.element)
      settings[name] = name_of(type.element) + settings[name].substr(settings[name].find(':'));
  }
  if (TypeName("--accum", settings["accum"]).element.value_or(own.accumulator()) != own.accumulator()) return false;
  return lower_case(settings.try_emplace("math", types.at("math")).first->second) == types.at("math");
}

class CaseLister {
 public:
  CaseLister(const Selection& selection, std::vector<std::string>& warnings)
      : selection_(selection), warnings_(warnings) {
    require_few(count_points(selection.problem) * count_points(selection.kernel));
    for (const Settings& point : points_of(selection.kernel)) flags_.emplace_back(point);
  }

  /// A row of a table may name its own kernel.
  void add_point(const Settings& settings, const std::string& prefix) {
    require_few(static_cast<double>(++number_) * static_cast<double>(flags_.size()));
    const auto own = settings.find("kernel");
    const bool has_own = own != settings.end() && !own->second.empty();
    const NameFilter own_names = has_own ? NameFilter{{own->second}, selection_.names.ignored} : NameFilter{};
    const NameFilter& names = has_own ? own_names : selection_.names;
    const auto is_ours = [](const std::string& pattern) { return pattern.starts_with("kukri"); };
    const bool is_gemm = selection_.operation == OperationKind::Gemm;
    if (names.wanted.empty() || std::ranges::any_of(names.wanted, is_ours)) {
      add({number_, make_problem(selection_.operation, settings, prefix), {}, !names.wanted.empty(), names},
          {Request{}}, settings);
    }

    if (names.wanted.empty() || !is_gemm) return;
    const auto [named, is_new] = named_.try_emplace(has_own ? own->second : "");
    auto& by_types = named->second;
    for (const NamedKernel& kernel : is_new ? select_foreign_kernels(names) : std::vector<NamedKernel>{})
      by_types[kernel.types].push_back(kernel.request);
    if (has_own && is_new && by_types.empty() && !is_ours(own->second))
      warnings_.push_back(fmt::format("{}: no kernel matches \"{}\", so its rows are passed over", selection_.table,
                                      excerpt(own->second)));
    for (const auto& [types, requests] : by_types) {
      if (Settings typed = settings; adopt_types(types, typed))
        add({number_, make_problem(typed, prefix)}, requests, settings);
    }
  }

  std::vector<Case> take() { return std::move(cases_); }

 private:
  void add(Case entry, const std::vector<Request>& requests, const Settings& settings) {
    entry.problem.functor = selection_.functor;
    Settings numbered;
    std::ranges::copy_if(settings, std::inserter(numbered, numbered.end()),
                         [](const auto& setting) { return numbers_problems(setting.first); });
    const Config of_problem = KernelFlags(numbered).config;
    if (const auto mode = settings.find("split_k_mode"); mode != settings.end()) {
      const std::vector<std::string> modes{"serial", "parallel", "none"};
      entry.split_k_mode = modes[parse_word("--split_k_mode", mode->second, modes)];
    }
    // As in CUTLASS, f32 on the tensor cores means tf32.
    if (entry.problem.a.element == DataType::F32 && entry.problem.math == Math::Default && requests[0].name.empty() &&
        std::ranges::all_of(flags_, &KernelFlags::needs_tensor_cores))
      entry.problem.math = Math::Tf32;
    for (const Request& request : requests) {
      for (const KernelFlags& flags : flags_) {
        if (Request merged = request; merge(merged.config, of_problem) && flags.apply(entry.problem, merged))
          entry.requests.push_back(merged);
      }
    }
    require_few(runs_ += static_cast<double>(entry.requests.size()));
    if (!entry.requests.empty()) cases_.push_back(std::move(entry));
  }

  const Selection& selection_;
  std::vector<std::string>& warnings_;
  std::vector<KernelFlags> flags_;
  /// The foreign kernels of each name in a table, by their types. Those of the flags have no name.
  std::map<std::string, std::map<Settings, std::vector<Request>>> named_;
  std::vector<Case> cases_;
  int number_ = 0;
  double runs_ = 0;
};

void add_table(const Selection& selection, CaseLister& lister, std::vector<std::string>& warnings) {
  read_workloads(selection.table, selection.operation, selection.rows, warnings, [&](const Settings& row) {
    Axes open;
    std::ranges::copy_if(selection.problem, std::back_inserter(open),
                         [&](const auto& axis) { return !row.contains(axis.first); });
    std::set<Settings> distinct;
    for (Settings& point : points_of(open)) {
      if (!distinct.insert(point).second) continue;
      point.insert(row.begin(), row.end());
      lister.add_point(point, "");
    }
  });
}

}  // namespace

std::vector<Case> list_cases(const Selection& selection, std::vector<std::string>& warnings) {
  CaseLister lister(selection, warnings);
  if (selection.table.empty()) {
    for (const Settings& point : points_of(selection.problem)) lister.add_point(point, "--");
  } else {
    add_table(selection, lister, warnings);
  }
  return lister.take();
}

bool merge(Config& config, const Config& other) {
  for (const library::ConfigField& field : library::config_fields()) {
    if (field.get(other) == 0) continue;
    if (field.get(config) != 0 && field.get(config) != field.get(other)) return false;
    field.set(config, field.get(other));
  }
  return true;
}

}  // namespace kukri::profiler
