#include "input/workloads.h"

#include <algorithm>
#include <set>

#include "input/conv_text.h"
#include "input/table.h"
#include "input/words.h"

namespace kukri::profiler {
namespace {

std::string workload_column(const std::string& heading) {
  return heading == "operation_name" ? "kernel" : problem_column(heading);
}

/// The known column that is nearest to a heading, by spelling or by what other tools call it.
std::string nearest_column(const std::string& heading) {
  static const auto kMeanings = [] {
    std::map<std::string, std::string> meanings;
    for (const ProblemField& field : problem_fields()) meanings[lower_case(field.name)] = field.name;
    for (const auto& [column, others] : std::map<std::string, const char*>{
             {"A",
              "dtype type data_type in_dtype input_type precision layout a_t ta trans_a a_type a_dtype dtype_a "
              "a_layout layout_a lda"},
             {"B", "b_t tb trans_b b_type b_dtype dtype_b b_layout layout_b ldb w_dtype weight_type"},
             {"C", "c_t c_type c_dtype dtype_c c_layout layout_c ldc"},
             {"D", "out out_dtype out_type output_type d_type dtype_d d_layout layout_d ldd"},
             {"accum", "accumulator acc acc_type acc_dtype compute_type"},
             {"batch", "batch bs batch_size count l g groups experts"},
             {"epilogue", "bias activation act"},
             {"name", "name label layer id notes comment"},
             {"operation_name", "operation_name operation kernel"},
             {"suite", "suite model"},
             {"weight_group", "group_size"},
             {"zero_points", "zeros zp"}}) {
      for (const std::string& other : split(others, ' ')) meanings[other] = column;
    }
    return meanings;
  }();
  std::vector<std::string> spellings;
  spellings.reserve(kMeanings.size());
  for (const auto& [spelling, column] : kMeanings) spellings.push_back(spelling);
  return kMeanings.at(nearest(plain_heading(heading), spellings));
}

std::string nearest_field(OperationKind kind, const std::string& heading) {
  std::vector<std::string> names;
  for (const ProblemField& field : problem_fields(kind)) names.emplace_back(field.name);
  return nearest(plain_heading(heading), names);
}

Table open_table(const std::string& path, OperationKind kind) {
  if (kind == OperationKind::Gemm) return {path, workload_column};
  if (convolves(kind)) return {path, conv_column, {"c", "k"}};
  const auto fields = problem_fields(kind);
  const auto own_column = [&](const std::string& heading) {
    const std::string key = problem_column(heading).empty() ? heading : problem_column(heading);
    return key == "suite" || key == "name" || std::ranges::count(fields, key, &ProblemField::name) > 0 ? key : "";
  };
  std::vector<std::string> extents{"m", "n", "k"};
  std::erase_if(extents, [&](const std::string& name) { return own_column(name).empty(); });
  return {path, own_column, extents};
}

bool is_count(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

/// Whether a label is such as "Total:", "Grand total", "decode Total" or "Average (us)".
bool is_summary(const std::string& label, bool follows_summary) {
  static const std::set<std::string> kTotals{"total", "totals", "subtotal", "sub-total"};
  static const std::set<std::string> kMeans{"sum",     "average",        "avg",    "mean",    "geomean", "geo mean",
                                            "summary", "geometric mean", "median", "overall", "summe",   "gesamt"};
  // On their own, these are as likely to name a problem.
  static const std::set<std::string> kBounds{"min", "max", "minimum", "maximum", "count"};
  const std::string text = lower_case(std::string(trim(std::string_view(label).substr(0, label.find_first_of(":(.")))));
  return kTotals.contains(text.substr(0, text.find(' '))) || kTotals.contains(text.substr(text.rfind(' ') + 1)) ||
         kMeans.contains(text) || (follows_summary && kBounds.contains(text));
}

/// Goes through a table once before any problem is made of it, so that one that is too long is refused at once.
class WorkloadTable {
 public:
  WorkloadTable(const std::string& path, OperationKind kind, const std::vector<std::string>& wanted)
      : path_(path), kind_(kind), table_(open_table(path, kind)), wanted_(wanted.begin(), wanted.end()) {}

  void survey(std::vector<std::string>& warnings) {
    const std::vector<std::string>& headings = table_.header().cells;
    std::vector<bool> is_filled(headings.size());
    std::set<std::string> unseen = wanted_;
    bool has_rows = false;
    bool follows_summary = false;
    std::vector<std::string> summaries;
    table_.for_each_row([&](const TableRow& row) {
      const std::string label = summary_label(row, follows_summary);
      follows_summary = !label.empty();
      if (follows_summary) return summaries.push_back(fmt::format("line {} (\"{}\")", row.line, excerpt(label)));
      has_rows = true;
      for (std::size_t i = 0; i < std::min(headings.size(), row.cells.size()); ++i) {
        if (!row.cells[i].empty()) is_filled[i] = true;
      }
      if (first_b_.empty()) first_b_ = cell(row, "B");
      const std::array names{cell(row, "name"), cell(row, "suite")};
      if (!wanted_.empty() && !wanted_.contains(names[0]) && !wanted_.contains(names[1])) return;
      for (const std::string& name : names) unseen.erase(name);
      lines_.push_back(row.line);
      require_few(static_cast<double>(lines_.size()));
    });
    name_unused_columns(is_filled, warnings);
    if (!summaries.empty()) {
      constexpr std::size_t kMostNamed = 20;
      warnings.push_back(
          fmt::format("{}: {} row(s) that sum up others are passed over: {}", path_, summaries.size(),
                      fmt::join(std::span(summaries).first(std::min(summaries.size(), kMostNamed)), ", ")));
    }
    if (!has_rows) throw UsageError("{} has no rows below its header", path_);
    if (!unseen.empty()) throw UsageError("--rows: the table has no row or suite named \"{}\"", *unseen.begin());
  }

  void for_each_problem(const std::function<void(const Settings&)>& visit) const {
    // Beside an A, a number might as well be B's bits.
    const bool b_counts = is_count(first_b_.substr(0, first_b_.find('.'))) && !has("A") && !has("batch_count");
    table_.for_each_row([&](const TableRow& row) {
      if (!std::ranges::binary_search(lines_, row.line)) return;
      Settings settings = table_.settings_of(row);
      if (b_counts) settings["batch_count"] = std::exchange(settings["B"], "");
      if (is_count(settings["B"]))
        throw UsageError("B is a type, not \"{}\"; call the column batch if it counts the batch",
                         excerpt(settings["B"]));
      std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
      visit(settings);
    });
  }

 private:
  bool has(std::string_view key) const {
    return std::ranges::any_of(table_.keys(), [&](const auto& column) { return column.second == key; });
  }

  std::string cell(const TableRow& row, std::string_view key) const {
    for (const auto& [index, name] : table_.keys()) {
      if (name == key && index < row.cells.size()) return row.cells[index];
    }
    return {};
  }

  /// Nothing, if the row is a problem.
  std::string summary_label(const TableRow& row, bool follows_summary) const {
    for (const std::string& label :
         {*std::ranges::find_if_not(row.cells, &std::string::empty), cell(row, "name"), cell(row, "suite")}) {
      if (!label.empty() && is_summary(label, follows_summary)) return label;
    }
    return {};
  }

  void name_unused_columns(const std::vector<bool>& is_filled, std::vector<std::string>& warnings) const {
    for (std::size_t i = 0; i < is_filled.size(); ++i) {
      const std::string& heading = table_.header().cells[i];
      if (heading.empty() && is_filled[i]) {
        warnings.push_back(fmt::format("{}: column {} has no heading and is not used", path_, i + 1));
      } else if (!heading.empty() && !table_.keys().contains(i)) {
        warnings.push_back(
            fmt::format("{}: the column \"{}\" is not used; the nearest known one is {}", path_, excerpt(heading),
                        kind_ == OperationKind::Gemm ? nearest_column(heading) : nearest_field(kind_, heading)));
      }
    }
  }

  std::string path_;
  OperationKind kind_;
  Table table_;
  std::set<std::string> wanted_;
  std::vector<int> lines_;  ///< Of the rows to run.
  std::string first_b_;
};

}  // namespace

void read_workloads(const std::string& path, OperationKind kind, const std::vector<std::string>& wanted,
                    std::vector<std::string>& warnings, const std::function<void(const Settings&)>& visit) {
  WorkloadTable table(path, kind, wanted);
  table.survey(warnings);
  table.for_each_problem(visit);
}

}  // namespace kukri::profiler
