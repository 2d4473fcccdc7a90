#include <fmt/core.h>

#include <optional>

#include "command_line.h"
#include "console.h"
#include "csv_report.h"
#include "platform.h"

namespace kukri::profiler {
namespace {

/// Returns the exit status.
int run(const Job& job) {
  std::optional<CsvReport> csv;
  if (!job.output.empty()) csv.emplace(job.output);
  Console console(job.method.chooser == Chooser::Search);
  int passed = 0;
  int wrong = 0;
  for (const Problem& problem : job.problems) {
    const std::vector<Result> results = profile(problem, job.configs, job.method);
    console.print(problem, results);
    if (csv) csv->write(problem, results);
    for (const Result& result : results) {
      passed += result.disposition == Disposition::Passed ? 1 : 0;
      wrong += result.disposition == Disposition::Incorrect || result.disposition == Disposition::Failed ? 1 : 0;
    }
  }
  console.print_summary();
  if (wrong > 0) throw std::runtime_error(fmt::format("{} of the runs failed or gave a wrong result", wrong));
  if (passed == 0) throw std::runtime_error("nothing ran");
  return 0;
}

}  // namespace
}  // namespace kukri::profiler

int main(int count, char** arguments) {
  using namespace kukri::profiler;
  try {
    const std::optional<Job> job = parse_command_line(count, arguments);
    if (!job) return 0;
    fmt::print("{}\n", open_platform(arguments));
    return run(*job);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "cutlass_profiler: %s\n", error.what());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
