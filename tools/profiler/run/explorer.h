/// @file
/// The order in which a search tries kernels.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/signature.h>

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace kukri::profiler {

struct Guess {
  Config config;
  int request = 0;  ///< The index of the request that it answers.
};

/// Starts with the cost model's best guesses. From then on, most of each batch differs in one respect from the fastest
/// kernel that has not been varied yet, so with time the search spreads over the legal space.
class Explorer {
 public:
  /// A variation agrees with its request, and leaves K whole if `keeps_k_whole`. With no requests, nothing is varied.
  Explorer(const Signature& signature, const std::vector<Guess>& ranked, std::vector<Config> requests,
           bool keeps_k_whole);

  /// Up to `count` Configs that have not come before. None means that the search is over.
  std::vector<Guess> next(std::size_t count);

  /// Tells the time of a complete Config.
  void record(const Guess& guess, double microseconds);

  bool has_timed(const Config& config) const;

 private:
  bool take(std::deque<Guess>& queue, std::vector<Guess>& batch);
  bool vary_fastest();

  Signature signature_;
  std::vector<Config> requests_;
  bool keeps_k_whole_;
  std::deque<Guess> ranked_;
  std::deque<Guess> variations_;
  std::multimap<double, Guess> unvaried_;
  std::set<std::string> given_;
  std::set<std::string> timed_;
};

/// A Config without the fields that `complete()` would derive as they are.
Config shortest_form(const Config& config, const Signature& signature);

}  // namespace kukri::profiler
