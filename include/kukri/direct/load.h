/// @file
/// Counts the work of a direct kernel's launch, for the cost model to put times to.
#pragma once

#include <kukri/choice/launch_load.h>
#include <kukri/direct/rules.h>

namespace kukri::detail {

/// Calls `visit(number, spread)` for the spreads that give every thread something to do, or else for the Config's.
template <class Visit>
Status for_each_spread(const Config& config, const ProblemShape& problem, bool keeps_k_whole, Visit visit) {
  const int side = config.thread_tile.m;
  if (config.spread != 0) return visit(config.spread, DirectRules::spread(config.spread, side, problem));
  for (int number = 1; number <= DirectRules::kSpreads; ++number) {
    const Spread spread = DirectRules::spread(number, side, problem);
    if (spread.k.count > (keeps_k_whole ? 1 : larger(1, problem.k))) break;
    const bool is_padded = (spread.each.m > 1 && problem.m == 1) || (spread.each.n > 1 && problem.n == 1);
    // The order of a digit that is always 0 makes no difference.
    const bool m_first = ((number - 1) & 4) != 0;
    const bool k_first = ((number - 1) & 8) != 0;
    const bool repeats = (k_first && spread.k.count == 1) || (m_first && (problem.m == 1 || problem.n == 1));
    if (!is_padded && !repeats) KUKRI_TRY(visit(number, spread));
  }
  return {};
}

/// What a warp does for one item. Operands are taken to be packed, so that a choice does not depend on their strides.
struct DirectLoad {
  double instructions;
  double touches;          ///< The cache lines of all its loads, and the sectors of its stores.
  double trips;            ///< Its waits, in round trips to memory.
  double finishing_trips;  ///< Those of the kernel that adds up slices.

  DirectLoad(const Blueprint& blueprint, const Schedule& schedule, int functor_cost) {
    const Spread& spread = blueprint.spread;
    const Signature& signature = blueprint.signature;
    const auto [m, n, k, batch_count] = schedule.problem;
    const int depth = DirectRules::depth(spread.each);
    const double steps = ceil_div(schedule.k_steps, schedule.slices);
    const int outputs = spread.each.m * spread.each.n;
    const DataType element = signature.a.element;
    const int slots = (is_complex(element) ? 4 : 1) * (element == DataType::F64 || element == DataType::CF64 ? 2 : 1);
    instructions = kPerItem + steps * depth * (kPerLoad * (spread.each.m + spread.each.n) + slots * outputs) +
                   outputs * (kPerOutput + functor_cost + kPerRound * spread.k_bits);

    const auto touched = [&](Side rows, Side columns, const MatrixType& type, int unit) {
      const bool by_rows = type.layout == RowMajor;
      return units(by_rows ? columns : rows, by_rows ? rows : columns, spread.batch, size_of(type.element), unit);
    };
    const double terms = smaller(steps * depth, ceil(1.0 * k / spread.k.count));
    const double lines = terms * (spread.each.m * touched({spread.m, m}, {spread.k, k}, signature.a, 128) +
                                  spread.each.n * touched({spread.k, k}, {spread.n, n}, signature.b, 128));
    const double sectors = smaller(spread.each.m, m) * smaller(spread.each.n, n) *
                           touched({spread.m, m}, {spread.n, n}, signature.d(), 32) * in_warp(spread.k) /
                           spread.k.count;
    touches = lines + sectors;
    trips = steps + spread.k_bits / kRoundsInTrip + touches / kTouchesInTrip;
    finishing_trips = (schedule.slices - 1) / kSlicesInTrip;
  }

 private:
  // The kernel's instructions, roughly.
  static constexpr int kPerItem = 170;
  static constexpr int kPerLoad = 3;
  static constexpr int kPerOutput = 7;
  static constexpr int kPerRound = 2;  // Of adding along K.

  // What takes about as long as a round trip to memory.
  static constexpr double kRoundsInTrip = 4;
  static constexpr double kTouchesInTrip = 128;
  static constexpr double kSlicesInTrip = 64;

  struct Side {
    Spread::Digit threads;
    int extent;
  };

  /// How many values of a digit the threads of one warp have.
  static double in_warp(const Spread::Digit& digit) {
    return smaller<double>(digit.count, larger(1.0, 32.0 / digit.stride));
  }

  /// The pieces of `unit` bytes that a warp touches with one element for each thread.
  static double units(Side along, Side across, const Spread::Digit& batch, int bytes, int unit) {
    const double counts[] = {in_warp(along.threads), in_warp(across.threads), in_warp(batch)};
    const double strides[] = {1.0 * bytes, 1.0 * bytes * along.extent, 1.0 * bytes * along.extent * across.extent};
    double run = bytes;
    double runs = 1;
    for (int i = 0; i < 3; ++i) {
      if (strides[i] - run < unit) {
        run += (counts[i] - 1) * strides[i];
      } else {
        runs *= counts[i];
      }
    }
    return runs * (1 + (run - bytes) / unit);
  }
};

}  // namespace kukri::detail
