/// @file
/// Parses JSON from a file that may hold anything.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

namespace kukri::library::internal::tuning {

using Json = nlohmann::ordered_json;

/// What is wrong with the contents of a file.
struct Damage : std::runtime_error {
  template <class... Values>
  explicit Damage(fmt::format_string<Values...> format, Values&&... values)
      : std::runtime_error(fmt::format(format, std::forward<Values>(values)...)) {}
};

/// A value for a message: short, and with its control characters escaped.
inline std::string quote(const Json& value) { return fmt::format("{:.80}", value.dump(-1, ' ', true)); }

/// Sees a text before a tree is built of it. A tree is copied and printed by recursion, finds a key by a linear search,
/// and keeps only the last of two equal keys.
class ShapeCheck final : public Json::json_sax_t {
 public:
  bool null() override { return add_value(); }
  bool boolean(bool /*value*/) override { return add_value(); }
  bool number_integer(number_integer_t /*value*/) override { return add_value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return add_value(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return add_value(); }
  bool string(string_t& /*value*/) override { return add_value(); }
  bool binary(binary_t& /*value*/) override { return add_value(); }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) throw Damage("an object has the field {} twice", quote(name));
    if (keys_.back().size() > kMostKeys) throw Damage("an object has more than {} fields", kMostKeys);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    throw Damage("{}", error.what());
  }

 private:
  static constexpr std::size_t kMostDepth = 32;
  static constexpr std::size_t kMostKeys = 100;
  static constexpr std::size_t kMostValues = 4'000'000;  ///< More than 64 MiB of stored entries have.

  bool add_value() {
    if (++values_ > kMostValues) throw Damage("it has more than {} values", kMostValues);
    return true;
  }

  bool enter() {
    if (keys_.size() == kMostDepth) throw Damage("it is nested more than {} deep", kMostDepth);
    keys_.emplace_back();
    return add_value();
  }

  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;  ///< Of each object or array that is open.
  std::size_t values_ = 0;
};

/// Throws `Damage`.
inline Json parse_json(const std::string& text) {
  // The parser would take it for the end of the text.
  if (text.find('\0') != std::string::npos) throw Damage("it has a NUL byte; if it is UTF-16, save it as UTF-8");
  ShapeCheck check;
  Json::sax_parse(text, &check);
  return Json::parse(text);
}

}  // namespace kukri::library::internal::tuning
