// Fits the constants of kukri/choice/cost_constants.h to measurements. docs/kernel-choice.md has the procedure.
#include <fmt/format.h>

#include "descent.h"
#include "input/words.h"
#include "sample.h"

namespace kukri::fit {
namespace {

void print_fit(std::span<const Search> searches, int rounds) {
  const detail::CostModel model = fit_constants(searches, rounds);
  for (const auto& [name, member] : kConstants) fmt::print("  X({}, {:.3g}) \\\n", name, model.*member);
  fmt::print(stderr, "On {} problems, the choice took {:.3f}x the best time before and takes {:.3f}x now.\n",
             searches.size(), mean_excess({}, searches), mean_excess(model, searches));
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
