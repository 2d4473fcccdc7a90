/// @file
/// Tuning files: Configs that were measured to be the fastest for some problems on one kind of GPU.
/// docs/profiler.md describes the format.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/status.h>
#include <kukri/library/operation.h>

#include <string>

namespace kukri::library {

/// Makes `gemm()` and `prepare()` run the file's Configs where a request leaves the kernel to the library. An entry is
/// passed over if it has another `Math`, would change a batch-invariant or saturating sum, or does not fit the limits
/// on SMs and workspace.
///
/// The file must be for the current device's kind of GPU. It replaces the one before, unless the call fails, and an
/// empty path turns tuning off. Until the first call, the file is `$KUKRI_TUNING_FILE`.
Status use_tuning_file(const std::string& path);

/// Says why `store_tuning()` would refuse the file, if it would.
Status check_tuning_file(const std::string& path);

/// Sets the entry for an operation and `config.math` in a file, which is made if there is none. A file that is damaged,
/// for another GPU or of a newer format is left as it is. Several processes may store into one file at once.
Status store_tuning(const std::string& path, const Operation& operation, const Config& config);

}  // namespace kukri::library
