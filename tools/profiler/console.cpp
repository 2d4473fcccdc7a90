#include "console.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kukri::profiler {
namespace {

std::string speed(const Problem& problem, double microseconds) {
  return fmt::format("{:9.2f} us {:7.1f} TFLOP/s {:5.0f} GB/s", microseconds, problem.flops() / microseconds * 1e-6,
                     problem.bytes() / microseconds * 1e-3);
}

std::string outcome(const Problem& problem, const Result& result) {
  switch (result.disposition) {
    case Disposition::Incorrect:
      return "INCORRECT: " + result.reason;
    case Disposition::Failed:
      return "FAILED: " + result.reason;
    case Disposition::NotSupported:
      return "skipped: " + result.reason;
    case Disposition::Passed:
      break;
  }
  const auto [registers, spilled, shared, serialized] = result.resources;
  return fmt::format("passed {}{}{} registers, {} B shared{}{}",
                     result.microseconds > 0 ? speed(problem, result.microseconds) + "  " : "",
                     result.ratio() > 0 ? fmt::format("{:.3f}x  ", result.ratio()) : "", registers, shared,
                     spilled > 0 ? fmt::format(", {} B spilled", spilled) : "", serialized ? ", wgmma serialised" : "");
}

}  // namespace

void Console::print(const Problem& problem, const std::vector<Result>& results) {
  fmt::print("\n{}{} x {} x {}{}  A={} B={} D={}\n", problem.name.empty() ? "" : problem.name + ": ", problem.m,
             problem.n, problem.k, problem.batch_count > 1 ? fmt::format(", batch of {}", problem.batch_count) : "",
             to_string(problem.a), to_string(problem.b), to_string(problem.d));
  const Result& best = *std::ranges::max_element(results, {}, &Result::ratio);
  if (best.ratio() > 0) fmt::print("  cuBLAS {}\n", speed(problem, best.peer_microseconds));
  if (results[0].disposition == Disposition::Passed && (searching_ || results.size() == 1))
    fmt::print("  {}\n", results[0].plan.explanation);
  double least = results[0].microseconds;
  for (const Result& result : results) {
    if (result.microseconds > 0) least = std::min(least, result.microseconds);
    if (result.screened_microseconds > 0 && result.microseconds == 0) continue;
    fmt::print("  {}  {}\n", outcome(problem, result),
               result.plan.config != Config{} ? library::to_string(result.plan.config) : "");
  }
  std::fflush(stdout);
  if (searching_ && least > 0) excesses_.push_back(results[0].microseconds / least);

  if (problem.suite.empty()) return;
  auto suite = std::ranges::find(suites_, problem.suite, &Suite::name);
  if (suite == suites_.end()) suite = suites_.insert(suite, {.name = problem.suite});
  ++suite->rows;
  if (best.ratio() > 0) suite->ratios.push_back(best.ratio());
}

void Console::print_summary() const {
  if (!excesses_.empty()) {
    fmt::print(
        "\nThe library's choice takes {:.3f}x the time of the best kernel found on average, and {:.3f}x at worst.\n",
        std::reduce(excesses_.begin(), excesses_.end()) / static_cast<double>(excesses_.size()),
        std::ranges::max(excesses_));
  }
  if (std::ranges::all_of(suites_, [](const Suite& suite) { return suite.ratios.empty(); })) return;
  fmt::print("\n{:<12}{:>12}{:>16}{:>9}\n", "suite", "rows timed", "geometric mean", "lowest");
  for (const auto& [name, rows, ratios] : suites_) {
    fmt::print("{:<12}{:>12}", name, fmt::format("{} of {}", ratios.size(), rows));
    if (!ratios.empty()) {
      const double logs = std::transform_reduce(ratios.begin(), ratios.end(), 0.0, std::plus<>(),
                                                [](double ratio) { return std::log(ratio); });
      fmt::print("{:>15.3f}x{:>8.3f}x", std::exp(logs / static_cast<double>(ratios.size())), std::ranges::min(ratios));
    }
    fmt::print("\n");
  }
}

}  // namespace kukri::profiler
