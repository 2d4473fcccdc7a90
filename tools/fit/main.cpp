// Fits the constants of kukri/device/cost_constants.h to measurements. docs/kernel-choice.md has the procedure.
#include <fmt/format.h>
#include <kukri/device/cost_model.h>
#include <kukri/library/gemm.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <map>
#include <random>
#include <span>

#include "input/table.h"
#include "input/words.h"
#include "run/operands.h"
#include "sample.h"

namespace kukri::fit {
namespace {

using detail::CostModel;

/// One kernel on one problem.
struct Measurement {
  Blueprint blueprint;
  detail::LaunchPlan plan;
  double microseconds;
};

struct Search {
  detail::Call call;
  std::vector<Measurement> measurements;
};

void add_row(const profiler::Settings& row, Search& search) {
  Config config;
  for (const library::ConfigField& field : library::config_fields()) {
    if (!field.parse(row.at(field.name), config)) throw profiler::UsageError("a bad value of {}", field.name);
  }
  Measurement& measurement = search.measurements.emplace_back(make_blueprint(config, search.call.signature));
  const auto resident = static_cast<int>(profiler::parse_integer("resident_clusters", row.at("resident_clusters")));
  detail::make_plan(measurement.blueprint, config.slices, search.call, {}, resident, measurement.plan);
  measurement.microseconds = 1000 * profiler::parse_real("Screened_Runtime", row.at("screened_runtime"));
}

void read_searches(const std::string& path, std::vector<Search>& searches) {
  const auto name_of = [](const std::string& heading) {
    const std::string known = profiler::problem_column(heading);
    return known.empty() ? heading : known;
  };
  std::string problem;
  profiler::read_table(path, name_of, [&](const profiler::Settings& row) {
    if (row.at("screened_runtime").empty()) return;
    if (std::exchange(problem, row.at("problem")) != row.at("problem"))
      searches.push_back({profiler::Operands(profiler::make_problem(row), 0).operation(0).call()});
    add_row(row, searches.back());
  });
}

struct Score {
  double loss = 0;
  double excess = 0;  ///< The mean time of the model's choice over the best.
};

struct Error {
  double logarithm;
  double relevance;
};

/// What all of a problem's estimates are off by changes no choice, and so counts for less than the rest.
double error_loss(const std::vector<Error>& errors) {
  double total = 0;
  double common = 0;
  double spread = 0;
  for (const Error& error : errors) total += error.relevance;
  for (const Error& error : errors) common += error.logarithm * error.relevance / total;
  for (const Error& error : errors) spread += std::abs(error.logarithm - common) * error.relevance / total;
  return 0.1 * std::abs(common) + 0.4 * spread;
}

/// The loss is the logarithm of the time lost by a choice that is slightly random, which is smooth in the constants,
/// plus the error in the times of the fast kernels, which keeps the constants physical.
Score score(const CostModel& model, std::span<const Search> searches) {
  constexpr detail::DeviceInfo kH100{.sm_count = 132, .arch = 90, .shared_bytes = 227 << 10, .l2_bytes = 50 << 20};
  constexpr double kSharpness = 60;
  // Constants that the sample says little about stay near where they were.
  Score total;
#define KUKRI_X(name, value) total.loss += 0.00004 * std::pow(std::log(model.name / (value)), 2);
  KUKRI_COST_CONSTANTS(KUKRI_X)
#undef KUKRI_X
  for (const auto& [call, measurements] : searches) {
    const double best = std::ranges::min_element(measurements, {}, &Measurement::microseconds)->microseconds;
    // Long problems are timed most exactly, and their kernels lie closest together.
    const double importance = 1 + 2 * best / (best + 40);
    double weights = 0;
    double lost = 0;
    std::vector<Error> errors;
    std::pair<double, double> chosen{INFINITY, 0};
    for (const auto& [blueprint, plan, microseconds] : measurements) {
      const double estimate = detail::Estimator(model, blueprint, plan, call, kH100).estimate().microseconds;
      const double weight = std::exp(-kSharpness * std::clamp(std::log(estimate / best), -5.0, 5.0));
      weights += weight;
      lost += weight * std::log(microseconds / best);
      errors.push_back({std::log(estimate / microseconds), best / microseconds * best / microseconds});
      if (estimate < chosen.first) chosen = {estimate, microseconds};
    }
    total.loss += (importance * lost / weights + error_loss(errors)) / static_cast<double>(searches.size());
    total.excess += chosen.second / best / static_cast<double>(searches.size());
  }
  return total;
}

/// Descends the loss over the logarithms of the constants with Adam, on gradients from finite differences over a
/// random part of the searches.
void print_fit(std::vector<Search> searches, int rounds) {
#define KUKRI_X(name, value) {#name, &CostModel::name},
  const std::vector<std::pair<const char*, double CostModel::*>> constants = {KUKRI_COST_CONSTANTS(KUKRI_X)};
#undef KUKRI_X
  constexpr double kNudge = 1e-4;
  constexpr std::size_t kBatch = 128;
  std::mt19937 random(1);
  CostModel model;
  const double before = score(model, searches).excess;
  std::vector<double> means(constants.size());
  std::vector<double> squares(constants.size());
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(searches, random);
    const std::span<const Search> batch = std::span(searches).first(std::min(kBatch, searches.size()));
    const double loss = score(model, batch).loss;
    std::vector<std::future<double>> nudged;
    for (const auto& [name, member] : constants) {
      CostModel other = model;
      other.*member *= 1 + kNudge;
      nudged.push_back(std::async(std::launch::async, [batch, other] { return score(other, batch).loss; }));
    }
    for (std::size_t i = 0; i < constants.size(); ++i) {
      const double slope = (nudged[i].get() - loss) / kNudge;
      means[i] = std::lerp(means[i], slope, 0.1);
      squares[i] = std::lerp(squares[i], slope * slope, round == 0 ? 1 : 0.02);
      model.*constants[i].second *=
          std::exp(-0.08 * (rounds - round) / rounds * means[i] / (std::sqrt(squares[i]) + 1e-7));
    }
  }
  for (const auto& [name, member] : constants) fmt::print("  X({}, {:.3g}) \\\n", name, model.*member);
  fmt::print(stderr, "On {} problems, the choice took {:.3f}x the best time before and takes {:.3f}x now.\n",
             searches.size(), before, score(model, searches).excess);
}

}  // namespace
}  // namespace kukri::fit

int main(int count, char** arguments) {
  using namespace kukri;
  const std::vector<std::string> words(arguments + 1, arguments + count);
  try {
    if (words.size() == 3 && (words[0] == "uniform" || words[0] == "varied")) {
      (words[0] == "varied" ? fit::print_varied_sample : fit::print_uniform_sample)(
          profiler::parse_integer("COUNT", words[1]), profiler::parse_integer("SEED", words[2]));
    } else if (words.size() >= 3 && words[0] == "fit") {
      std::vector<fit::Search> searches;
      for (std::size_t i = 2; i < words.size(); ++i) fit::read_searches(words[i], searches);
      if (searches.empty()) throw std::runtime_error("the files hold no timed rows");
      fit::print_fit(searches, static_cast<int>(profiler::parse_integer("ROUNDS", words[1])));
    } else {
      throw std::runtime_error("use \"uniform COUNT SEED\", \"varied COUNT SEED\" or \"fit ROUNDS FILE.gemm.csv...\"");
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kukri_fit_cost_model: %s\n", error.what());
    return 1;
  }
  return 0;
}
