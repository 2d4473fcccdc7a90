#include "descent.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <valarray>

namespace kukri::fit {
namespace {

using detail::CostModel;
using Reals = std::valarray<double>;

constexpr std::size_t kCount = std::size(kConstants);

/// Of each of a search's kernels.
Reals log_estimates(const CostModel& model, const Search& search) {
  constexpr detail::DeviceInfo kH100{.sm_count = 132, .arch = 90, .shared_bytes = 227 << 10, .l2_bytes = 50 << 20};
  Reals estimates(search.measurements.size());
  std::ranges::transform(search.measurements, std::begin(estimates), [&](const Measurement& one) {
    return std::log(detail::Estimator(model, one.blueprint, one.plan, search.call, kH100).estimate().microseconds);
  });
  return estimates;
}

Reals log_times(const Search& search) {
  Reals times(search.measurements.size());
  std::ranges::transform(search.measurements, std::begin(times),
                         [](const Measurement& one) { return std::log(one.microseconds); });
  return times;
}

/// The present constants, each times the exponential of its shift.
CostModel shifted(const Reals& shifts) {
  CostModel model;
  for (std::size_t i = 0; i < kCount; ++i) model.*kConstants[i].member *= std::exp(shifts[i]);
  return model;
}

Reals normalized(const Reals& weights) { return weights / weights.sum(); }
double sign(double value) { return std::copysign(1, value); }

/// The slope of a search's loss in each estimate. Estimates and times are logarithms.
///
/// The loss is the time lost by a choice that is slightly random, which is smooth in the constants, plus the error in
/// the times of the fast kernels, which keeps the constants physical. What all estimates are off by changes no choice,
/// and so counts for less than the rest.
Reals loss_slopes(const Reals& estimates, const Reals& times) {
  constexpr double kSharpness = 60;
  constexpr double kCommonError = 0.1;
  constexpr double kOwnError = 0.4;
  // Long problems are timed most exactly, and their kernels lie closest together.
  const double importance = 1 + 2 / (1 + 40 / std::exp(times.min()));
  const Reals chances = normalized(std::exp(kSharpness * (estimates.min() - estimates)));
  const Reals relevance = normalized(std::exp(2.0 * (times.min() - times)));
  const double common = (relevance * (estimates - times)).sum();
  const Reals signs = (estimates - times - common).apply(sign);
  return importance * kSharpness * chances * ((chances * times).sum() - times) +
         relevance * (kCommonError * sign(common) + kOwnError * (signs - (relevance * signs).sum()));
}

/// A search whose estimates are linear in the shifts.
class Tangent {
 public:
  Tangent(const Search& search, const CostModel& model)
      : times_(log_times(search)), estimates_(log_estimates(model, search)) {
    constexpr double kNudge = 1e-4;
    for (std::size_t i = 0; i < kCount; ++i) {
      CostModel nudged = model;
      nudged.*kConstants[i].member *= 1 + kNudge;
      const Reals slopes = (log_estimates(nudged, search) - estimates_) / kNudge;
      if (std::abs(slopes).max() > 0) slopes_.emplace_back(i, slopes);
    }
  }

  /// Adds the gradient of the loss, after a `step` from the shifts at which the tangent was taken.
  void add_gradient(const Reals& step, Reals& gradient) const {
    Reals estimates = estimates_;
    for (const auto& [constant, slopes] : slopes_) estimates += step[constant] * slopes;
    const Reals outer = loss_slopes(estimates, times_);
    for (const auto& [constant, slopes] : slopes_) gradient[constant] += (outer * slopes).sum();
  }

 private:
  Reals times_;
  Reals estimates_;
  std::vector<std::pair<std::size_t, Reals>> slopes_;  ///< In each constant that matters.
};

std::vector<Tangent> take_tangents(std::span<const Search> searches, const CostModel& model) {
  const auto take = [&](std::span<const Search> part) {
    std::vector<Tangent> tangents;
    for (const Search& search : part) tangents.emplace_back(search, model);
    return tangents;
  };
  auto second_half = std::async(std::launch::async, take, searches.subspan(searches.size() / 2));
  std::vector<Tangent> tangents = take(searches.first(searches.size() / 2));
  std::ranges::move(second_half.get(), std::back_inserter(tangents));
  return tangents;
}

/// Adam. No shift changes by much more than `reach`, beyond which the tangents would mislead.
Reals descend(const std::vector<Tangent>& tangents, const Reals& shifts, double reach) {
  constexpr int kSteps = 40;
  // Constants that the sample says little about stay near where they were.
  constexpr double kInertia = 0.0002;
  Reals step(kCount);
  Reals means(kCount);
  Reals squares(kCount);
  for (int i = 0; i < kSteps; ++i) {
    Reals gradient(kCount);
    for (const Tangent& tangent : tangents) tangent.add_gradient(step, gradient);
    gradient = gradient / static_cast<double>(tangents.size()) + kInertia * (shifts + step);
    means += 0.2 * (gradient - means);
    squares += std::max(0.05, 1.0 / (i + 1)) * (gradient * gradient - squares);
    step -= 2 * reach / kSteps * (kSteps - i) / kSteps * means / (std::sqrt(squares) + 1e-7);
  }
  return step;
}

}  // namespace

double mean_excess(const CostModel& model, std::span<const Search> searches) {
  const double sum = std::accumulate(searches.begin(), searches.end(), 0.0, [&](double before, const Search& search) {
    const Reals estimates = log_estimates(model, search);
    const Reals times = log_times(search);
    return before + std::exp(times[std::ranges::min_element(estimates) - std::begin(estimates)] - times.min());
  });
  return sum / static_cast<double>(searches.size());
}

CostModel fit_constants(std::span<const Search> searches, int rounds) {
  Reals shifts(kCount);
  for (int round = 0; round < rounds; ++round)
    shifts += descend(take_tangents(searches, shifted(shifts)), shifts, 0.6 * (rounds - round) / rounds);
  return shifted(shifts);
}

}  // namespace kukri::fit
