/// @file
/// Configs as text.
#pragma once

#include <kukri/core/config.h>
#include <kukri/core/status.h>

#include <span>
#include <string>
#include <vector>

namespace kukri::library {

/// The fields of a Config that are set, as C++: "Config{.tile = {128, 256, 64}, ...}".
std::string to_string(const Config& config);

/// Reads what `to_string()` writes, with any spacing and with the fields in any order.
Status parse_config(std::string text, Config& config);

/// One number or enumerator of a Config, as the profiler's flags and columns have it.
struct ConfigField {
  std::string name;
  std::string help;
  std::vector<std::string> words;  ///< An enumeration's values, in order. Empty for a number.
  int (*get)(const Config&);
  void (*set)(Config&, int);

  /// The field's value, as `parse()` reads it.
  std::string print(const Config& config) const;

  /// Returns false if `text` is not one of the words, or not a number from 0 up.
  bool parse(const std::string& text, Config& config) const;
};

/// Every field, in the order of the struct.
std::span<const ConfigField> config_fields();

}  // namespace kukri::library
