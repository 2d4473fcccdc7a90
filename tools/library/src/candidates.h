/// @file
/// The Configs among which the library chooses.
#pragma once

#include <kukri/library/gemm.h>

#include <vector>

namespace kukri::library::internal {

/// Lists the complete, legal Configs that a request stands for, or says why there is none.
Status list_candidates(const Config& request, const Signature& signature, Breadth breadth,
                       std::vector<Config>& candidates);

}  // namespace kukri::library::internal
