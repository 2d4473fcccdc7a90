/// @file
/// The entries of the tuning file in use.
#pragma once

#include <kukri/core/config.h>
#include <kukri/library/operation.h>

#include <optional>

namespace kukri::library::internal {

/// The Config that the file has for a call, which has passed `check_call()`.
std::optional<Config> tuned_config(const OperationKind& kind, const detail::Call& call, Math math,
                                   const detail::DeviceInfo& device);

}  // namespace kukri::library::internal
