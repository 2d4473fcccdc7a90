#include "run/explorer.h"

#include <kukri/config/complete.h>
#include <kukri/library/config_text.h>

#include "input/cases.h"

namespace kukri::profiler {
namespace {

constexpr std::size_t kOpeningGuesses = 64;

template <class Enum>
Enum other_than(Enum value, Enum first, Enum second) {
  return value == first ? second : first;
}

/// These need no other kernel.
void vary_arguments(const Config& base, std::vector<Config>& all) {
  all.emplace_back(base).raster = other_than(base.raster, Raster::AlongM, Raster::AlongN);
  all.emplace_back(base).early_start = other_than(base.early_start, Toggle::On, Toggle::Off);
  if (base.band < 64) all.emplace_back(base).band *= 2;
  if (base.band > 1) all.emplace_back(base).band /= 2;
  for (const int step : {-1, 1}) {
    if (base.width > 0) all.emplace_back(base).launch_stages += step;
  }
  for (const int slices : {base.slices - 1, base.slices + 1, 2 * base.slices}) {
    if (base.partition != Partition::Whole && slices > 0) all.emplace_back(base).slices = slices;
  }
}

/// The kernel that has the shape of an elastic one's launch, and no other.
Config fixed_form(Config config) {
  if (config.width == 0) return config;
  (config.swap == Toggle::On ? config.tile.m : config.tile.n) = std::exchange(config.width, 0);
  config.cluster = std::exchange(config.launch_cluster, {});
  config.stages = std::exchange(config.launch_stages, 0);
  config.width_step = 0;
  return config;
}

void vary_structure(const Config& base, std::vector<Config>& all) {
  for (const int step : {-1, 1}) all.emplace_back(base).stages += step;
  for (const int step : {-1, 1}) all.emplace_back(base).unroll = step < 0 ? base.unroll / 2 : 2 * base.unroll;
  all.emplace_back(base).swizzle = other_than(base.swizzle, Swizzle::Banded, Swizzle::Linear);

  // What follows from a changed field is derived again.
  Config loose = base;
  loose.stages = loose.slices = loose.band = 0;
  loose.raster = Raster::Auto;
  for (const TileShape cluster : {TileShape{1, 1, 1}, {2, 1, 1}, {1, 2, 1}, {2, 2, 1}, {1, 1, 2}, {1, 1, 4}})
    all.emplace_back(loose).cluster = cluster;
  for (const Partition partition : {Partition::Whole, Partition::SplitK, Partition::StreamK})
    all.emplace_back(loose).partition = partition;
  for (const Transpose transpose : {Transpose::None, Transpose::A, Transpose::B}) {
    if (base.instruction == Instruction::Fma) all.emplace_back(loose).transpose = transpose;
  }
  loose.unroll = 0;
  loose.thread_tile = {};
  for (const GridShape warps : {GridShape{2 * base.warps.m, base.warps.n},
                                {base.warps.m, 2 * base.warps.n},
                                {base.warps.m / 2, 2 * base.warps.n},
                                {2 * base.warps.m, base.warps.n / 2}})
    all.emplace_back(loose).warps = warps;
  all.emplace_back(loose).tile.k *= 2;
  all.emplace_back(loose).tile.k /= 2;
  loose.warps = {};
  for (const int step : {-1, 1}) all.emplace_back(loose).blocks_per_sm += step;
  all.emplace_back(loose).teams = other_than(base.teams, 1, 2);
  for (const int step : {-64, -16, 16, 64}) {
    if (base.tile.m + step > 0) all.emplace_back(loose).tile.m += step;
    if (base.tile.n + step > 0) all.emplace_back(loose).tile.n += step;
  }
  loose.transpose = Transpose::Auto;
  all.emplace_back(loose).swap = other_than(base.swap, Toggle::On, Toggle::Off);
  Config& mirror = all.emplace_back(all.back());
  mirror.tile = {base.tile.n, base.tile.m, base.tile.k};
  mirror.cluster = {base.cluster.n, base.cluster.m, base.cluster.k};
}

}  // namespace

Explorer::Explorer(const Signature& signature, const std::vector<Guess>& ranked, std::vector<Config> requests,
                   bool keeps_k_whole)
    : signature_(signature),
      requests_(std::move(requests)),
      keeps_k_whole_(keeps_k_whole),
      ranked_(ranked.begin(), ranked.end()) {}

std::vector<Guess> Explorer::next(std::size_t count) {
  std::vector<Guess> batch;
  while (batch.size() < count) {
    const bool prefers_ranked = given_.size() < kOpeningGuesses || given_.size() % 3 == 0;
    if (prefers_ranked && take(ranked_, batch)) continue;
    if (!take(variations_, batch) && !vary_fastest() && !take(ranked_, batch)) break;
  }
  return batch;
}

bool Explorer::take(std::deque<Guess>& queue, std::vector<Guess>& batch) {
  for (; !queue.empty(); queue.pop_front()) {
    if (has_timed(queue.front().config) || !given_.insert(library::to_string(queue.front().config)).second) continue;
    batch.push_back(queue.front());
    return true;
  }
  return false;
}

bool Explorer::vary_fastest() {
  if (requests_.empty() || unvaried_.empty()) return false;
  const Guess base = unvaried_.extract(unvaried_.begin()).mapped();
  std::vector<Config> all;
  vary_arguments(base.config, all);
  vary_structure(fixed_form(base.config), all);
  for (Config& varied : all) {
    if (!merge(varied, requests_[base.request])) continue;
    const Config config = complete(varied, signature_);
    const bool splits = config.width > 0 ? config.launch_cluster.k > 1 || config.slices > 1
                                         : config.cluster.k > 1 || config.partition != Partition::Whole;
    if (check(config, signature_).legal() && !(splits && keeps_k_whole_)) variations_.push_back({config, base.request});
  }
  return true;
}

void Explorer::record(const Guess& guess, double microseconds) {
  if (timed_.insert(library::to_string(guess.config)).second) unvaried_.emplace(microseconds, guess);
}

bool Explorer::has_timed(const Config& config) const { return timed_.contains(library::to_string(config)); }

Config shortest_form(const Config& config, const Signature& signature) {
  Config shortest = config;
  const auto try_without = [&](auto Config::* field) {
    Config trial = shortest;
    trial.*field = {};
    if (complete(trial, signature) == config) shortest = trial;
  };
  std::apply([&](auto... fields) { (try_without(fields), ...); },
             std::tuple(&Config::copy, &Config::mainloop, &Config::instruction, &Config::cluster, &Config::warps,
                        &Config::thread_tile, &Config::unroll, &Config::teams, &Config::swap, &Config::transpose,
                        &Config::blocks_per_sm, &Config::partition, &Config::swizzle));
  if (config.partition == Partition::Whole) shortest.slices = 0;
  return shortest;
}

}  // namespace kukri::profiler
