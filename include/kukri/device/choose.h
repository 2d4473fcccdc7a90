/// @file
/// Picks a Config for a problem.
#pragma once

#include <kukri/core/complete.h>
#include <kukri/device/call.h>
#include <kukri/device/device_info.h>

namespace kukri::detail {

/// Roughly how many cycles a complete Config takes: waves of tiles, each as slow as the tensor cores or L2 make it.
constexpr double estimate_cycles(const Config& config, const ProblemShape& problem, int sm_count) {
  constexpr double kMultiplyAddsPerCycle = 4096;
  constexpr double kL2BytesPerCycle = 40;
  const auto [m, n, k] = config.tile;
  const int resident = sm_count / (config.cluster.m * config.cluster.n);
  if (resident == 0) return 1e300;
  const double units =
      1.0 * ceil_div(problem.m, m * config.cluster.m) * ceil_div(problem.n, n * config.cluster.n) * problem.batch_count;
  const auto waves = static_cast<double>(ceil_div<s64>(static_cast<s64>(smaller(units, 1e18)), resident));
  const double loaded_bytes = 2.0 * m / config.cluster.n + 2.0 * n / config.cluster.m;
  const double per_k = larger(m * n / kMultiplyAddsPerCycle, loaded_bytes / kL2BytesPerCycle);
  return waves * (per_k * round_up(problem.k, k) + m * n / 16.0);
}

inline int usable_sms(const DeviceInfo& device, const Options& options) {
  return options.max_sms > 0 ? smaller(options.max_sms, device.sm_count) : device.sm_count;
}

/// The index of the fastest of the complete Configs `config_of(0)` to `config_of(count - 1)`.
template <class ConfigOf>
int choose(int count, ConfigOf config_of, const ProblemShape& problem, int sm_count) {
  int best = 0;
  double least = 0;
  for (int i = 0; i < count; ++i) {
    const double cycles = estimate_cycles(config_of(i), problem, sm_count);
    if (i == 0 || cycles < least) {
      best = i;
      least = cycles;
    }
  }
  return best;
}

inline constexpr int kShortListSize = 3;

/// The few Configs that `gemm()` compiles.
constexpr Array<Config, kShortListSize> short_list(const Signature& signature) {
  const Toggle swap = signature.d().layout == ColumnMajor ? Toggle::On : Toggle::Off;
  const auto make = [&](GridShape tile, GridShape cluster) {
    const auto [m, n] = oriented(tile, swap);
    return complete({.tile = {m, n}, .cluster = oriented(cluster, swap), .swap = swap}, signature);
  };
  return {{make({128, 256}, {2, 1}), make({128, 128}, {1, 1}), make({64, 64}, {1, 1})}};
}

}  // namespace kukri::detail
