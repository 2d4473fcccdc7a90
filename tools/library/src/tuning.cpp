#include <fcntl.h>
#include <fmt/format.h>
#include <kukri/library/config_text.h>
#include <kukri/library/tuning.h>
#include <kukri/util/files.h>
#include <sys/file.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "tuning_table.h"

namespace kukri::library {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kFormat = "kukri-tuning";
constexpr int kFormatVersion = 1;
constexpr std::uintmax_t kMostFileBytes = 64 << 20;

// These words are stored, so they never change.

std::string matrix_words(const MatrixType& type) {
  return fmt::format("{}:{}{}", name_of(type.element), type.layout == RowMajor ? "row" : "column",
                     type.conjugate ? " conjugate" : "");
}

std::string operand_words(const Signature& signature, Operand operand) {
  constexpr std::array kGroupings{"", " grouped_along_m", " grouped_along_k"};
  constexpr std::array kWeights{"", "s4", "u4", "s8", "u8", "e4m3", "e5m2"};
  const OperandForm& form = operand == Operand::A ? signature.a_form : signature.b_form;
  std::string words = matrix_words(operand == Operand::A ? signature.a : signature.b);
  words += kGroupings.at(static_cast<int>(form.grouping));
  if (form.gated) words += " gated";
  if (form.scaled) words += fmt::format(" scaled:{}", signature.scale_block(operand));
  if (const auto [type, group, zero_points] = form.weights; type != WeightType::None)
    words += fmt::format(" weights:{}:{}{}", kWeights.at(static_cast<int>(type)), group, zero_points ? ":zeros" : "");
  return words;
}

/// The functor is left out, so that an entry serves the same epilogue however it is written.
std::string port_words(const Signature& signature) {
  constexpr std::array kKinds{"per_matrix", "per_row", "per_column", "per_element", "", "seed", "store"};
  constexpr std::array kReductions{"", "sum_", "max_", "abs_max_"};
  std::vector<std::string> words;
  for (const PortType& port : std::span(signature.ports, signature.port_count)) {
    if (port.kind == PortKind::Coordinates) continue;
    words.push_back(fmt::format("{}{}:{}", kReductions.at(static_cast<int>(port.reduce)),
                                kKinds.at(static_cast<int>(port.kind)),
                                port.is_matrix() ? matrix_words(port.matrix) : name_of(port.matrix.element)));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

using Extents = std::array<s64, 4>;
using Types = std::array<std::string, 4>;
constexpr std::array kExtentNames{"m", "n", "k", "batch_count"};
constexpr std::array kTypeNames{"a", "b", "ports", "math"};

Extents extents_of(const detail::Call& call) {
  return {call.a.rows, call.b.columns, call.a.columns, call.batch_count()};
}

Types types_of(const Signature& signature, Math math) {
  return {operand_words(signature, Operand::A), operand_words(signature, Operand::B), port_words(signature),
          config_fields()[0].print({.math = math})};
}

template <class Values>
Values read_fields(const Json& entry, const std::array<const char*, 4>& names) {
  Values values;
  for (std::size_t i = 0; i < names.size(); ++i) entry.at(names[i]).get_to(values[i]);
  return values;
}

struct Table {
  int arch = 0;
  int sm_count = 0;
  std::map<Extents, std::map<Types, Config>> configs;
};

/// A file's contents, which are whole and for the current device.
struct Document {
  Json json;
  Table table;

  /// A file that is empty, or that is missing and need not exist, has no entries.
  Status read(const std::string& path, bool must_exist) {
    detail::DeviceInfo device;
    cudaDeviceProp properties{};
    KUKRI_TRY(detail::current_device(device));
    KUKRI_TRY(detail::cuda_status(cudaGetDeviceProperties(&properties, device.index), "query the GPU"));
    table = {device.arch, device.sm_count};
    const Json gpu{{"name", properties.name}, {"sm_count", device.sm_count}};
    json = {{"format", kFormat}, {"version", kFormatVersion}, {"gpu", gpu}, {"entries", Json::array()}};
    std::string fault;
    try {
      if (!must_exist && !std::filesystem::exists(path)) return {};
      if (std::filesystem::file_size(path) > kMostFileBytes) throw std::runtime_error("it exceeds the limit of 64 MiB");
      if (const std::string text = util::read_file(path); !text.empty()) json = Json::parse(text);
      fault = find_fault(gpu);
    } catch (const Json::exception& error) {
      fault = fmt::format("is damaged: {}", error.what());
    } catch (const std::system_error& error) {
      fault = "cannot be read: " + error.code().message();
    } catch (const std::runtime_error& error) {
      fault = fmt::format("cannot be used: {}", error.what());
    }
    if (fault.empty()) return {};
    return {StatusCode::InvalidArgument, "the tuning file %s %s", path.c_str(), fault.c_str()};
  }

  std::string find_fault(const Json& gpu) {
    if (!json.is_object() || json.value("format", Json()) != kFormat) return "is not one: it lacks the format's name";
    if (const int version = json.at("version"); version != kFormatVersion)
      return fmt::format("has format version {}, but this release reads only version {}", version, kFormatVersion);
    const Json& other = json.at("gpu");
    if (other.at("name") != gpu["name"] || other.at("sm_count") != gpu["sm_count"])
      return fmt::format("is for another GPU, {}, than this one, {}", other.dump(), gpu.dump());
    for (const Json& entry : json.at("entries").get_ref<const Json::array_t&>()) {
      Config& config = table.configs[read_fields<Extents>(entry, kExtentNames)][read_fields<Types>(entry, kTypeNames)];
      if (const Status status = parse_config(entry.at("config"), config); !status.ok())
        return fmt::format("is damaged: {}", status.message());
    }
    return {};
  }

  void set(const Extents& extents, const Types& types, const Config& config) {
    Json& entries = json["entries"];
    std::erase_if(entries.get_ref<Json::array_t&>(), [&](const Json& entry) {
      return read_fields<Extents>(entry, kExtentNames) == extents && read_fields<Types>(entry, kTypeNames) == types;
    });
    Json& entry = entries.emplace_back();
    for (std::size_t i = 0; i < extents.size(); ++i) entry[kExtentNames[i]] = extents[i];
    for (std::size_t i = 0; i < types.size(); ++i) entry[kTypeNames[i]] = types[i];
    entry["config"] = to_string(config);
  }
};

/// Files are replaced and not rewritten, so writers take turns by locking their folder.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& file)
      : folder_(open(folder_of(file).c_str(), O_RDONLY | O_CLOEXEC)) {
    flock(folder_, LOCK_EX);
  }
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock() { close(folder_); }

  static std::filesystem::path folder_of(const std::filesystem::path& file) {
    std::error_code unreadable;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(file, unreadable), unreadable).parent_path();
  }

 private:
  int folder_;
};

std::mutex table_mutex;
std::optional<Table> table_in_use;  ///< Unset until the environment has been consulted.

Status load_table(const std::string& path) {
  Document document;
  if (!path.empty()) KUKRI_TRY(document.read(path, true));
  table_in_use = std::move(document.table);
  return {};
}

}  // namespace

Status use_tuning_file(const std::string& path) {
  const std::scoped_lock lock(table_mutex);
  return load_table(path);
}

Status check_tuning_file(const std::string& path) {
  if (access(FolderLock::folder_of(path).c_str(), W_OK) != 0)
    return {StatusCode::InvalidArgument, "the tuning file %s cannot be written: %s", path.c_str(),
            std::strerror(errno)};
  return Document().read(path, false);
}

Status store_tuning(const std::string& path, const Operation& operation, const Config& config) {
  const FolderLock lock(path);
  Document document;
  KUKRI_TRY(document.read(path, false));
  document.set(extents_of(operation.call()), types_of(operation.signature(), config.math), config);
  try {
    util::replace_file(path, document.json.dump(2) + "\n");
  } catch (const std::system_error& error) {
    return {StatusCode::InvalidArgument, "%s", error.what()};
  }
  return {};
}

std::optional<Config> internal::tuned_config(const detail::Call& call, Math math, const detail::DeviceInfo& device) {
  const std::scoped_lock lock(table_mutex);
  if (!table_in_use) {
    table_in_use.emplace();
    const char* const path = std::getenv("KUKRI_TUNING_FILE");
    if (const Status status = load_table(path != nullptr ? path : ""); !status.ok())
      fmt::print(stderr, "kukri: KUKRI_TUNING_FILE is ignored: {}\n", status.message());
  }
  if (table_in_use->arch != device.arch || table_in_use->sm_count != device.sm_count) return std::nullopt;
  const auto sized = table_in_use->configs.find(extents_of(call));
  if (sized == table_in_use->configs.end()) return std::nullopt;
  const auto typed = sized->second.find(types_of(call.signature, math));
  if (typed == sized->second.end()) return std::nullopt;
  return typed->second;
}

}  // namespace kukri::library
