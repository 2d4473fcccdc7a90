#include "input/named_files.h"

#include <kukri/util/files.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "input/problem_text.h"
#include "input/words.h"

namespace kukri::profiler {
namespace {

namespace fs = std::filesystem;

struct NamedFile {
  std::string source;  ///< The flag or the variable.
  std::string path;
};

std::vector<NamedFile> input_files(const Flags& flags) {
  std::vector<NamedFile> files;
  for (const std::string name : {"workloads", "kernels-file", "tuning-file"}) {
    if (const auto path = flags.get(name)) files.push_back({"--" + name, *path});
  }
  if (const auto functor = flags.get("functor")) files.push_back({"--functor", functor_header(*functor)});
  return files;
}

bool is_pipe(const std::string& path) {
  std::error_code missing;
  return fs::is_other(path, missing);
}

/// Neither need exist.
bool is_same_file(const std::string& first, const std::string& second) {
  try {
    std::error_code missing;
    return fs::equivalent(first, second, missing) || util::follow_links(first) == util::follow_links(second);
  } catch (const std::system_error&) {
    return false;  // Whatever opens the file says why it cannot.
  }
}

/// A file that `is_replaced` is written beside the old one first.
void check_writable(const std::string& path, bool is_replaced) {
  try {
    if (fs::is_directory(path)) throw UsageError("cannot write {}: it is a folder", path);
    if (is_replaced && is_pipe(path)) throw UsageError("cannot write {}: it is not an ordinary file", path);
    const bool exists = fs::exists(path);
    if ((exists && access(path.c_str(), W_OK) != 0) ||
        ((is_replaced || !exists) && access((util::follow_links(path).parent_path() / ".").c_str(), W_OK) != 0))
      throw UsageError("cannot write {}: {}", path, std::strerror(errno));
  } catch (const std::system_error& error) {
    throw UsageError("cannot write {}: {}", path, error.code().message());
  }
}

}  // namespace

bool reads_a_pipe(const Flags& flags) { return std::ranges::any_of(input_files(flags), is_pipe, &NamedFile::path); }

void check_outputs(const Flags& flags, const Job& job) {
  std::vector<NamedFile> taken = input_files(flags);
  const auto claim = [&](const NamedFile& output) {
    if (output.path.empty()) return;
    for (const auto& [source, path] : taken) {
      if (source != output.source && is_same_file(path, output.path))
        throw UsageError("{} would overwrite {}, which is the file of {}; name another", output.source, path, source);
    }
    check_writable(output.path, output.source != "--output");
    taken.push_back(output);
  };
  if (job.method.stores_tuning()) claim({"--tuning-file", job.method.tuning_file});
  if (const char* const path = std::getenv("KUKRI_TUNING_FILE")) taken.push_back({"KUKRI_TUNING_FILE", path});
  claim({"--output", job.outputs.csv});
  claim({"--json", job.outputs.json});
  claim({"--report", job.outputs.html});
  claim({"--junit-output", job.outputs.junit});
}

std::string rereadable(const std::string& path) {
  if (!is_pipe(path)) return path;
  const std::string text = read_text(path);
  std::string copy = fmt::format("/proc/self/fd/{}", memfd_create("copy", MFD_CLOEXEC));
  util::write_file(copy, text);
  return copy;
}

}  // namespace kukri::profiler
