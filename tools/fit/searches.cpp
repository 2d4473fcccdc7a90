#include "searches.h"

#include <kukri/config/budget.h>
#include <kukri/library/config_text.h>

#include <utility>

#include "input/table.h"
#include "input/words.h"
#include "run/operands.h"

namespace kukri::fit {
namespace {

void add_row(const profiler::Settings& row, Search& search) {
  Config config;
  for (const library::ConfigField& field : library::config_fields()) {
    if (!field.parse(row.at(field.name), config)) throw profiler::UsageError("a bad value of {}", field.name);
  }
  Measurement& measurement = search.measurements.emplace_back(make_blueprint(config, *search.call.signature));
  const auto resident = static_cast<int>(profiler::parse_integer("resident_clusters", row.at("resident_clusters")));
  detail::make_plan(measurement.blueprint, config.slices, search.call, {}, resident, measurement.plan);
  measurement.microseconds = 1000 * profiler::parse_real("Screened_Runtime", row.at("screened_runtime"));
}

}  // namespace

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

}  // namespace kukri::fit
