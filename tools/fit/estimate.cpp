// Gives the cost model's times for the launches in a file of samples, so that measure_gpu.py can fit its figures.
//
// It prints each figure's name, first guess, unit and meaning on a line, and then an empty line. It answers each line
// of figures on its input with a line of microseconds.
#include <fmt/format.h>
#include <kukri/choice/choose.h>
#include <kukri/config/complete.h>
#include <kukri/library/config_text.h>

#include <deque>
#include <iostream>

#include "input/table.h"
#include "input/words.h"
#include "run/operands.h"

namespace kukri::fit {
namespace {

using namespace detail;

struct Sample {
  const Call& call;
  Blueprint blueprint;
  LaunchPlan plan{};
};

Sample make_sample(const profiler::Settings& row, const Call& call) {
  Config config;
  for (const library::ConfigField& field : library::config_fields()) {
    if (!field.parse(row.at(field.name), config)) throw profiler::UsageError("a bad value of {}", field.name);
  }
  if (const Verdict verdict = check(config, *call.signature); !verdict.legal())
    throw profiler::UsageError("an illegal Config: {}", verdict.message());
  const Choice choice{
      .width = config.width, .cluster = config.launch_cluster, .stages = config.launch_stages, .spread = config.spread};
  Sample sample{call, as_chosen(make_blueprint(config, *call.signature), choice, call.shape())};
  const auto resident = static_cast<int>(profiler::parse_integer("resident_clusters", row.at("resident_clusters")));
  if (const Status status = make_plan(sample.blueprint, config.slices, call, {}, resident, sample.plan); !status.ok())
    throw profiler::UsageError("{}", status.message());
  return sample;
}

void serve(const std::string& path, const DeviceInfo& device) {
  const auto name_of = [](const std::string& heading) {
    const std::string known = profiler::problem_column(heading);
    return known.empty() ? heading : known;
  };
  std::deque<Call> calls;
  std::vector<Sample> samples;
  std::string problem;
  profiler::read_table(path, name_of, [&](const profiler::Settings& row) {
    if (std::exchange(problem, row.at("problem")) != row.at("problem"))
      calls.push_back(profiler::Operands(profiler::make_problem(row), 0).operation(0).call());
    samples.push_back(make_sample(row, calls.back()));
  });

#define KUKRI_X(name, guess, unit, meaning) fmt::print("{}\t{}\t{}\t{}\n", #name, guess, unit, meaning);
  KUKRI_GPU_FIGURES(KUKRI_X)
#undef KUKRI_X
  std::cout << std::endl;  // NOLINT(performance-avoid-endl): the other end waits for the line.
  GpuFigures gpu{.properties = device.gpu};
#define KUKRI_X(name, guess, unit, meaning) >> gpu.name
  while (std::cin KUKRI_GPU_FIGURES(KUKRI_X)) {
#undef KUKRI_X
    for (const auto& [call, blueprint, plan] : samples)
      fmt::print("{} ", Estimator(gpu, blueprint, plan, call, device).estimate().microseconds);
    std::cout << std::endl;  // NOLINT(performance-avoid-endl)
  }
}

}  // namespace
}  // namespace kukri::fit

int main(int count, char** arguments) {
  using namespace kukri;
  try {
    if (count != 5) throw std::runtime_error("give SAMPLES.csv SM_COUNT L2_BYTES MEGAHERTZ");
    const auto number = [&](const char* name, int i) {
      return static_cast<int>(profiler::parse_integer(name, arguments[i]));
    };
    detail::DeviceInfo device{.sm_count = number("SM_COUNT", 2), .l2_bytes = number("L2_BYTES", 3)};
    device.gpu.megahertz = number("MEGAHERTZ", 4);
    fit::serve(arguments[1], device);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kukri_estimate: %s\n", error.what());
    return 1;
  }
  return 0;
}
