#include "report/documents.h"

#include <kukri/util/files.h>

#include "input/conv_text.h"
#include "input/words.h"

namespace kukri::profiler {
namespace {

constexpr int kResultsVersion = 1;

/// The rate of the fastest instruction that the problem allows. Only Hopper's are known.
Record peak_gflops(const Problem& problem, const Machine& machine) {
  if (machine.arch != 90 || machine.is_emulated()) return {};
  const DataType type = problem.a.element;
  const bool tensor = size_of(type) <= 2 ? type != DataType::S16 : problem.math != Math::Default;
  const double per_cycle = tensor ? 4096.0 / size_of(type) : type == DataType::S16 ? 64 : 128;
  return 2 * per_cycle * machine.sm_count * machine.hertz / 1e9;
}

std::string dump(const Record& json, int indent) {
  return json.dump(indent, ' ', false, Record::error_handler_t::replace);
}

std::string replace_all(std::string_view text, std::initializer_list<std::pair<char, const char*>> replacements) {
  std::string result;
  for (const char letter : text) {
    const auto* const found = std::ranges::find(replacements, letter, &std::pair<char, const char*>::first);
    found != replacements.end() ? result.append(found->second) : result.append(1, letter);
  }
  return result;
}

std::string html_of(const Record& results) {
  constexpr std::string_view kMark = "@RESULTS@";
  std::string page = report_template();
  // With no "<" in it, the text cannot end its script element.
  return page.replace(page.find(kMark), kMark.size(), replace_all(dump(results, -1), {{'<', "\\u003c"}}));
}

std::string junit_of(const std::string& kind, const Record& rows) {
  const auto attribute = [](const Record& value) {
    return replace_all(printable(to_text(value)), {{'<', "&lt;"}, {'&', "&amp;"}, {'"', "&quot;"}});
  };
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"" + kind + "\">\n";
  for (const Record& row : rows) {
    if (row["Provider"] != "CUTLASS") continue;
    xml += fmt::format(R"(<testcase classname="{}" name="{}_{}">)", kind, attribute(row["Operation"]),
                       to_text(row["Problem"]));
    const char* const element = row["Disposition"] == "incorrect" ? "failure"
                                : row["Disposition"] == "failed"  ? "error"
                                                                  : "skipped";
    if (!row["Reason"].is_null()) xml += fmt::format(R"(<{} message="{}"/>)", element, attribute(row["Reason"]));
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n</testsuites>\n";
}

}  // namespace

Documents::Documents(const Job& job, const Machine& machine)
    : job_(job),
      machine_(machine),
      results_{
          {"format", "kukri-profile"},
          {"version", kResultsVersion},
          {"command", job.command},
          {"device",
           {{"name", machine.name}, {"sm_count", machine.sm_count}, {"peak_gb_per_s", machine.bytes_per_second / 1e9}}},
          {"peer", peer_name(job.outputs.operation)},
          {"tags", Record::object()},
          {"rows", Record::array()}} {
  for (const auto& [column, value] : job.outputs.tags) results_["tags"][column] = value;
}

void Documents::add(const Row& row, Record record) {
  const Outputs& outputs = job_.outputs;
  if (outputs.json.empty() && outputs.html.empty() && outputs.junit.empty()) return;
  constexpr std::array kRoles{"plain", "peer", "screened", "default", "finalist"};
  record.update({{"Role", kRoles[static_cast<int>(row.role)]},
                 {"Config", row.planned() ? Record(library::to_string(row.plan.config)) : Record()},
                 {"Reason", row.reason.ok() ? Record() : Record(row.reason.message())},
                 {"Peak_GFLOPs", peak_gflops(job_.cases[row.case_index].problem, machine_)}});
  if (const Problem& problem = job_.cases[row.case_index].problem; problem.convolution)
    record["Shape"] = conv_title(problem);
  results_["rows"].push_back(std::move(record));
  if (std::chrono::steady_clock::now() >= next_save_) save();
}

void Documents::save() {
  if (results_["rows"].empty()) return;
  const auto start = std::chrono::steady_clock::now();
  const Outputs& outputs = job_.outputs;
  if (!outputs.json.empty()) util::replace_file(outputs.json, dump(results_, 1) + "\n");
  if (!outputs.html.empty()) util::replace_file(outputs.html, html_of(results_));
  if (!outputs.junit.empty())
    util::replace_file(outputs.junit, junit_of(word_for(outputs.operation), results_["rows"]));
  // However long the documents grow, saving takes a small share of the time.
  const auto end = std::chrono::steady_clock::now();
  next_save_ = end + std::chrono::seconds(2) + 50 * (end - start);
}

}  // namespace kukri::profiler
