/// @file
/// Refuses recipes whose steps do not go together.
#pragma once

#include <kukri/library/recipe.h>

namespace kukri::library::internal {

/// Whether it has a D.
bool stores(const Recipe& recipe);

/// For one that is alpha A B + beta C and no more.
Status check_linear(const AnyOperand& a, const Recipe& recipe);

/// For any other.
Status check_recipe(const AnyOperand& a, const AnyOperand& b, const Recipe& recipe);

}  // namespace kukri::library::internal
