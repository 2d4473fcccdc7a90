/// @file
/// Reads `--name=value` flags.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace cutlass {

struct CommandLine {
  std::vector<std::string> keys;
  std::vector<std::string> values;
  std::vector<std::string> args;  ///< The words that are not flags.

  CommandLine(int count, const char* const* words) {
    for (const std::string& word : std::vector<std::string>(words + (count > 0 ? 1 : 0), words + count)) {
      if (!word.starts_with("--")) {
        args.push_back(word);
        continue;
      }
      const std::size_t equals = word.find('=');
      keys.push_back(word.substr(2, equals - 2));
      values.push_back(equals == std::string::npos ? "" : word.substr(equals + 1));
    }
  }

  bool check_cmd_line_flag(const char* name) const { return find(name) != nullptr; }
  std::size_t num_naked_args() const { return args.size(); }

  /// The last of several counts. Throws if the text is no `T`.
  template <class T>
  void get_cmd_line_argument(const char* name, T& value, const std::type_identity_t<T>& otherwise) const {
    const std::string* const text = find(name);
    value = text != nullptr ? parse<T>(name, *text) : otherwise;
  }

  template <class T>
  void get_cmd_line_argument(const char* name, T& value) const {
    get_cmd_line_argument(name, value, value);
  }

  template <class T>
  void get_cmd_line_arguments(const char* name, std::vector<T>& list, char separator = ',') const {
    if (find(name) == nullptr) return;
    list.clear();
    std::istringstream stream(*find(name));
    for (std::string text; std::getline(stream, text, separator);) list.push_back(parse<T>(name, text));
  }

  /// Appends the parts of a text between `separator`s, each cut at its first `equals`.
  static void tokenize(std::vector<std::pair<std::string, std::string>>& tokens, const std::string& text,
                       char separator = ',', char equals = ':') {
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);) {
      const std::size_t cut = part.find(equals);
      tokens.emplace_back(part.substr(0, cut), cut == std::string::npos ? "" : part.substr(cut + 1));
    }
  }

  /// The same with only what precedes that.
  static void tokenize(std::vector<std::string>& tokens, const std::string& text, char separator = ',',
                       char equals = ':') {
    std::vector<std::pair<std::string, std::string>> pairs;
    tokenize(pairs, text, separator, equals);
    for (const auto& [key, value] : pairs) tokens.push_back(key);
  }

 private:
  const std::string* find(const char* name) const {
    for (std::size_t i = keys.size(); i-- > 0;) {
      if (keys[i] == name) return &values[i];
    }
    return nullptr;
  }

  template <class T>
  static T parse(const char* name, const std::string& text) {
    if constexpr (std::is_same_v<T, bool>) {
      return text != "0" && text != "false";
    } else if constexpr (std::is_same_v<T, std::string>) {
      return text;
    } else {
      // A half_t is read as a float.
      std::conditional_t<std::is_class_v<T> && std::is_convertible_v<T, float>, float, T> value{};
      std::istringstream stream(text);
      if (stream >> value && stream.peek() == std::istringstream::traits_type::eof()) return T(value);
      throw std::invalid_argument("--" + std::string(name) + " cannot be \"" + text + '"');
    }
  }
};

}  // namespace cutlass
