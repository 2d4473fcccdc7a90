#include "report/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "input/words.h"

namespace kukri::profiler {
namespace {

double mean_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

}  // namespace

void Summary::add(const Row& row) {
  // Some of cuBLAS's kernels miss the error bound, which is no failure of ours.
  if (row.role == Role::Peer && job_.method.runs_kukri) return;
  const bool is_wrong = row.disposition == Disposition::Incorrect || row.disposition == Disposition::Failed;
  sound_ += row.is_sound() ? 1 : 0;
  wrong_ += is_wrong ? 1 : 0;
  if (is_wrong || (!row.is_sound() && wrong_ == 0)) last_reason_ = row.reason;
  Outcome& outcome = outcomes_[row.case_index];
  if (row.role != Role::Finalist) outcome.ratio = std::max(outcome.ratio, row.ratio());
  if (row.role == Role::Choice) outcome.chosen_microseconds = row.microseconds;
  if (row.wins) outcome.least_microseconds = row.microseconds;
}

void Summary::print() const {
  std::vector<double> excesses;
  for (const auto& [index, outcome] : outcomes_) {
    if (outcome.least_microseconds > 0) excesses.push_back(outcome.chosen_microseconds / outcome.least_microseconds);
  }
  if (excesses.size() > 1) {
    fmt::print(
        "\nThe library's choice takes {:.3f}x the time of the best kernel found on average, and {:.3f}x at worst.\n",
        mean_of(excesses), std::ranges::max(excesses));
  }
  print_suites();
}

void Summary::print_suites() const {
  struct Suite {
    std::string name;
    int problems = 0;
    std::vector<double> logarithms;
  };
  std::vector<Suite> suites;
  std::map<std::string_view, std::size_t> places;
  for (const auto& [index, outcome] : outcomes_) {
    const std::string& name = job_.cases[index].problem.suite;
    if (name.empty()) continue;
    const auto [place, is_new] = places.try_emplace(name, suites.size());
    Suite& suite = is_new ? suites.emplace_back(name) : suites[place->second];
    ++suite.problems;
    if (outcome.ratio > 0) suite.logarithms.push_back(std::log(outcome.ratio));
  }
  if (std::ranges::all_of(suites, [](const Suite& suite) { return suite.logarithms.empty(); })) return;
  fmt::print("\n{:<12}{:>12}{:>16}{:>9}\n", "suite", "rows timed", "geometric mean", "lowest");
  for (const auto& [name, problems, logarithms] : suites) {
    fmt::print("{:<12}{:>12}", printable(name), fmt::format("{} of {}", logarithms.size(), problems));
    if (!logarithms.empty())
      fmt::print("{:>15.3f}x{:>8.3f}x", std::exp(mean_of(logarithms)), std::exp(std::ranges::min(logarithms)));
    fmt::print("\n");
  }
}

std::string Summary::failure() const {
  if (wrong_ > 0)
    return fmt::format("{} of the runs failed or gave a wrong result; the last: {}", wrong_, last_reason_.message());
  if (sound_ > 0) return {};
  if (!job_.method.runs_kukri) return "nothing ran: the providers cannot run these problems";
  if (last_reason_.ok()) return "no kernel matches" + job_.selection;
  return fmt::format("nothing ran{}{}: {}", job_.selection.empty() ? "" : " for", job_.selection,
                     last_reason_.message());
}

}  // namespace kukri::profiler
