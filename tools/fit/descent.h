/// @file
/// Fits the constants of the cost model to searches.
#pragma once

#include <span>

#include "searches.h"

namespace kukri::fit {

struct Constant {
  const char* name;
  double detail::CostModel::* member;
};

#define KUKRI_X(name, value) {#name, &detail::CostModel::name},
inline constexpr Constant kConstants[] = {KUKRI_COST_CONSTANTS(KUKRI_X)};
#undef KUKRI_X

/// The mean time of the model's choice over that of the best kernel.
double mean_excess(const detail::CostModel& model, std::span<const Search> searches);

/// Starts from the present constants. Each round linearises the estimates in the constants' logarithms, and descends
/// the loss of that stand-in, which is far cheaper than the model.
detail::CostModel fit_constants(std::span<const Search> searches, int rounds);

}  // namespace kukri::fit
