// For the emulator, the host compiler makes a shared object of the source.
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <kukri/util/files.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "compiler.h"
#include "library_path.h"

namespace kukri::library::internal {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = fs::temp_directory_path() / "kukri-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category(), pattern);
    path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

std::vector<std::string> base_command() { return {KUKRI_HOST_COMPILER, KUKRI_HOST_FLAGS, "-shared"}; }

/// Returns whether the command succeeded.
bool run(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

std::string identity(int /*arch*/) {
  static const std::string headers = fingerprint(library_headers()) + fingerprint(emulator_headers());
  return fmt::format("{} {} {}", __VERSION__, fmt::join(base_command(), " "), headers);
}

Status compile(const Source& source, int /*arch*/, Image& image) {
  const TemporaryFolder folder;
  // The emulator's headers come second, and so replace their namesakes.
  for (const std::span<const Header> headers : {library_headers(), emulator_headers()}) {
    for (const Header& header : headers) {
      fs::create_directories((folder / header.path).parent_path());
      util::write_file(folder / header.path, header.text);
    }
  }
  util::write_file(folder / "kernel.cpp", fmt::format(R"({}
#include <kukri/arch/target.h>
extern "C" const void* kukri_entry() {{ return kukri::arch::kernel_entry<{}>(); }}
)",
                                                      source.text, source.kernel));
  std::vector<std::string> command = base_command();
  // GCC takes a precompiled header from the first folder, if that has one.
  command.insert(command.end(), {"-I", library_path().parent_path() / "precompiled", "-I", folder / ".",
                                 folder / "kernel.cpp", "-o", folder / "kernel.so"});
  if (!run(command, folder / "log")) return compile_error(util::read_file(folder / "log"));
  image.code = util::read_file(folder / "kernel.so");
  return {};
}

constexpr Compiler kHostCompiler{identity, compile, false};

}  // namespace

const Compiler& kLoadedCompiler = kHostCompiler;

Status load_kernel(const Source& source, int arch, const void*& entry) {
  Image image;
  KUKRI_TRY(cached_image(kHostCompiler, source, arch, image));
  // The loader knows objects by their paths, so none may come twice.
  static std::atomic<int> count;
  const TemporaryFolder folder;
  const fs::path path = folder / fmt::format("kernel-{}.so", count++);
  util::write_file(path, image.code);
  void* const object = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (object == nullptr) return {StatusCode::CompileError, "could not load the compiled kernel: %s", dlerror()};
  entry = reinterpret_cast<const void* (*)()>(dlsym(object, "kukri_entry"))();
  return {};
}

}  // namespace kukri::library::internal
