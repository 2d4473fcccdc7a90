#include <fcntl.h>
#include <fmt/format.h>
#include <kukri/device/check_view.h>
#include <kukri/library/config_text.h>
#include <kukri/library/tuning.h>
#include <kukri/util/files.h>
#include <sys/file.h>
#include <unistd.h>

#include <cmath>
#include <map>
#include <mutex>

#include "candidates.h"
#include "descriptor.h"
#include "registry.h"
#include "tuning_json.h"
#include "tuning_table.h"
#include "tuning_words.h"

namespace kukri::library {
namespace {

using namespace internal::tuning;

constexpr const char* kFormat = "kukri-tuning";
constexpr int kFormatVersion = 1;
constexpr std::uintmax_t kMostFileBytes = 64 << 20;

using Extents = std::array<s64, 4>;
constexpr std::array kExtentNames{"m", "n", "k", "batch_count"};

Extents extents_of(const detail::Call& call) {
  using detail::Axis;
  return {call.extent(Axis::M), call.extent(Axis::N), call.extent(Axis::K), call.batch_count};
}

const Json& field_of(const Json& object, const char* name) {
  if (!object.contains(name)) throw Damage("the field \"{}\" is missing", name);
  return object[name];
}

s64 whole_field(const Json& object, const char* name) {
  const Json& field = field_of(object, name);
  if (field.is_string()) throw Damage("\"{}\" is {}; write a number, with no quotation marks", name, quote(field));
  const double value = field.is_number() ? field.get<double>() : -1;
  if (value < 0 || value > kMaxExtent || value != std::floor(value))
    throw Damage("\"{}\" is {}, which is not a whole number from 0 to {}", name, quote(field), kMaxExtent);
  return static_cast<s64>(value);
}

const std::string& text_field(const Json& object, const char* name) {
  const Json& field = field_of(object, name);
  if (!field.is_string()) throw Damage("\"{}\" is {}, which is not a string", name, quote(field));
  return field.get_ref<const std::string&>();
}

void print_notice(const std::string& path, const std::string& notice) {
  fmt::print(stderr, "kukri: in the tuning file {}, {}\n", path, notice);
}

struct Entry {
  std::size_t number = 0;  ///< In its file, from 1.
  Config config;
  mutable bool is_checked = false;  ///< Against the signature of a call. Use atomically.
};

struct Table {
  int arch = 0;
  int sm_count = 0;
  std::string path;
  std::map<Extents, std::map<Types, Entry>> entries;
};

/// A file's contents, which are whole and for the current device.
class Document {
 public:
  Json json;
  Table table;
  std::vector<std::string> notices;  ///< About what has no effect.

  /// A file that is empty, or that is missing and about to be written, has no entries.
  Status read(const std::string& path, bool is_to_be_written) {
    if (path.find('\0') != std::string::npos)
      return {StatusCode::InvalidArgument, "the name of the tuning file has a NUL character after %s", path.c_str()};
    detail::DeviceInfo device;
    cudaDeviceProp properties{};
    KUKRI_TRY(detail::current_device(device));
    KUKRI_TRY(detail::cuda_status(cudaGetDeviceProperties(&properties, device.index), "query the GPU"));
    table = {device.arch, properties.multiProcessorCount, path};
    const Json gpu{{"name", properties.name}, {"sm_count", table.sm_count}};
    json = {{"format", kFormat}, {"version", kFormatVersion}, {"gpu", gpu}, {"entries", Json::array()}};
    std::string fault;
    try {
      if (is_to_be_written && !std::filesystem::exists(path)) return {};
      if (is_to_be_written && !std::filesystem::is_regular_file(path))
        return {StatusCode::InvalidArgument, "the tuning file %s is not an ordinary file", path.c_str()};
      if (const std::string text = util::read_file(path, kMostFileBytes); !text.empty()) json = parse_json(text);
      fault = find_fault(gpu);
    } catch (const Damage& error) {
      fault = fmt::format("is damaged: {}", error.what());
    } catch (const std::system_error& error) {
      fault = error.code() == std::errc::file_too_large ? "cannot be used: it exceeds the limit of 64 MiB"
                                                        : "cannot be read: " + error.code().message();
    }
    if (fault.empty()) return {};
    return {StatusCode::InvalidArgument, "the tuning file %s %s", path.c_str(), fault.c_str()};
  }

  void set(const Extents& extents, const Types& types, const Config& config) {
    Json& entries = json["entries"];
    std::erase_if(entries.get_ref<Json::array_t&>(),
                  [&](const Json& entry) { return read_extents(entry) == extents && read_types(entry) == types; });
    Json& entry = entries.emplace_back();
    for (std::size_t i = 0; i < extents.size(); ++i) entry[kExtentNames[i]] = extents[i];
    for (std::size_t i = 0; i < types.size(); ++i) entry[kTypeNames[i]] = types[i];
    entry["config"] = to_string(config);
  }

 private:
  std::string find_fault(const Json& gpu) {
    if (!json.contains("format") || json["format"] != kFormat) return "is not one: it lacks the format's name";
    if (const s64 version = whole_field(json, "version"); version != kFormatVersion)
      return fmt::format("has format version {}, but this release reads only version {}", version, kFormatVersion);
    const Json& other = field_of(json, "gpu");
    if (field_of(other, "name") != gpu["name"] || whole_field(other, "sm_count") != table.sm_count)
      return fmt::format("is for another GPU, {}, than this one, {}", quote(other), gpu.dump());
    const Json& entries = field_of(json, "entries");
    if (!entries.is_array()) throw Damage("\"entries\" is not a list");
    for (std::size_t number = 1; number <= entries.size(); ++number) {
      try {
        add_entry(entries[number - 1], number);
      } catch (const Damage& error) {
        throw Damage("in entry {}, {}", number, error.what());
      }
    }
    return {};
  }

  static Extents read_extents(const Json& entry) {
    Extents extents{};
    for (std::size_t i = 0; i < extents.size(); ++i) extents[i] = whole_field(entry, kExtentNames[i]);
    return extents;
  }

  Types read_types(const Json& entry) {
    Types types;
    for (std::size_t i = 0; i < types.size(); ++i) {
      const std::string& text = text_field(entry, kTypeNames[i]);
      std::optional<std::string>& words = spellings_[i][text];
      if (!words) words = respell(i, text);
      constexpr std::array kExamples{"bf16:row", "bf16:column", "per_column:f32 store:bf16:row", "default"};
      if (!words)
        throw Damage(R"("{}" is {}, which no call has; an example is "{}")", kTypeNames[i], quote(text), kExamples[i]);
      types[i] = *words;
    }
    return types;
  }

  void add_entry(const Json& fields, std::size_t number) {
    const Extents extents = read_extents(fields);
    const Types types = read_types(fields);
    Config config;
    if (const Status status = parse_config(text_field(fields, "config"), config); !status.ok())
      throw Damage("{}", status.message());
    for (const auto& field : fields.items()) {
      const std::string& name = field.key();
      const bool is_known =
          name == "config" || std::ranges::count(kExtentNames, name) > 0 || std::ranges::count(kTypeNames, name) > 0;
      if (!is_known && unknown_fields_.insert(name).second)
        notices.push_back(fmt::format("the field {} of entry {} is unknown and has no effect", quote(name), number));
    }
    const ConfigField& math = config_fields()[0];
    if (config.math == Math::Default) math.parse(types.back(), config);
    if (math.print(config) != types.back()) {
      return notices.push_back(fmt::format("entry {} is passed over: its \"math\" is {}, but its Config's is {}",
                                           number, types.back(), math.print(config)));
    }
    if (const Entry old = std::exchange(table.entries[extents][types], {number, config}); old.number != 0)
      notices.push_back(fmt::format("entry {} is passed over: entry {} is for the same calls", old.number, number));
  }

  std::array<std::map<std::string, std::optional<std::string>>, 4> spellings_;  ///< Entries share a few.
  std::set<std::string> unknown_fields_;
};

/// Files are replaced and not rewritten, so writers take turns by locking their folder.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& file)
      : folder_(open(folder_of(file).c_str(), O_RDONLY | O_CLOEXEC)) {
    flock(folder_.get(), LOCK_EX);
  }

  static std::filesystem::path folder_of(const std::filesystem::path& file) {
    try {
      return util::follow_links(file).parent_path();
    } catch (const std::system_error&) {
      return file.parent_path();  // Reading or writing the file says what is wrong.
    }
  }

 private:
  internal::Descriptor folder_;
};

std::mutex table_mutex;
std::shared_ptr<const Table> table_in_use;  ///< Null until the environment has been consulted.
std::atomic<int> tables_loaded;

Status load_table(const std::string& path) {
  Document document;
  if (!path.empty()) KUKRI_TRY(document.read(path, false));
  constexpr std::size_t kMostNotices = 20;
  if (const std::size_t count = document.notices.size(); count > kMostNotices) {
    document.notices.resize(kMostNotices);
    document.notices.push_back(fmt::format("{} more entries or fields have no effect", count - kMostNotices));
  }
  for (const std::string& notice : document.notices) print_notice(path, notice);
  table_in_use = std::make_shared<const Table>(std::move(document.table));
  ++tables_loaded;
  return {};
}

/// Each thread keeps the table that it last saw, so that it takes the lock only when there is a new one.
const Table& current_table() {
  thread_local std::shared_ptr<const Table> table;
  thread_local int seen = -1;
  if (seen == tables_loaded) return *table;
  const std::scoped_lock lock(table_mutex);
  if (!table_in_use) {
    table_in_use = std::make_shared<const Table>();
    const char* const path = std::getenv("KUKRI_TUNING_FILE");
    if (const Status status = load_table(path != nullptr ? path : ""); !status.ok())
      fmt::print(stderr, "kukri: KUKRI_TUNING_FILE is ignored: {}\n", status.message());
  }
  table = table_in_use;
  seen = tables_loaded;
  return *table;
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
  return Document().read(path, true);
}

Status store_tuning(const std::string& path, const Operation& operation, const Config& config) {
  const FolderLock lock(path);
  Document document;
  KUKRI_TRY(document.read(path, true));
  document.set(extents_of(operation.call()), types_of(operation.kind(), config.math), config);
  const std::string text = document.json.dump(2) + "\n";
  if (text.size() > kMostFileBytes)
    return {StatusCode::InvalidArgument, "the tuning file %s would exceed the limit of 64 MiB", path.c_str()};
  try {
    util::replace_file(path, text);
  } catch (const std::system_error& error) {
    return {StatusCode::InvalidArgument, "%s", error.what()};
  }
  return {};
}

std::optional<Config> internal::tuned_config(const OperationKind& kind, const detail::Call& call, Math math,
                                             const detail::DeviceInfo& device) {
  const Table& table = current_table();
  if (table.arch != device.arch || table.sm_count != device.sm_count) return std::nullopt;
  const auto sized = table.entries.find(extents_of(call));
  if (sized == table.entries.end()) return std::nullopt;
  static Registry<std::pair<const OperationKind*, Math>, Types> words;
  const auto typed =
      sized->second.find(words.get(hash_of(&kind), std::pair(&kind, math), [&] { return types_of(kind, math); }));
  if (typed == sized->second.end()) return std::nullopt;
  // Whether a Config is legal depends on a signature, which only a call brings.
  const Entry& entry = typed->second;
  if (const std::atomic_ref is_checked(entry.is_checked); !is_checked && !is_checked.exchange(true)) {
    std::vector<Config> candidates;
    if (const Status status = list_candidates(entry.config, kind.signature, Breadth::ShortList, candidates);
        !status.ok())
      print_notice(table.path, fmt::format("entry {} is passed over: {}", entry.number, status.message()));
  }
  return entry.config;
}

}  // namespace kukri::library
