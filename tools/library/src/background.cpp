#include "background.h"

#include <fcntl.h>
#include <kukri/util/cores.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>
#include <iostream>
#include <vector>

#include "compiler.h"
#include "descriptor.h"
#include "library_path.h"

namespace kukri::library::internal {
namespace {

/// Where `kukri_compiler` finds the pipe that closes when the library's process ends.
constexpr int kLifeline = 3;

int spare_threads() {
  const char* const wanted = std::getenv("KUKRI_COMPILE_THREADS");
  if (wanted != nullptr) return static_cast<int>(std::clamp(std::strtol(wanted, nullptr, 10), 0L, 256L));
  return kLoadedCompiler.works_ahead ? util::count_cores() - 1 : 0;
}

/// The read end of a pipe whose other end this process holds until it ends.
int lifeline() {
  static const int kReadEnd = [] {
    int ends[2]{-1, -1};
    return pipe2(ends, O_CLOEXEC) == 0 ? ends[0] : -1;
  }();
  return kReadEnd;
}

/// The compiler's first process only starts the second, so nothing is left to be waited for later.
void spawn_compiler(const Descriptor& input, int arch, int threads) {
  std::string words[] = {library_path().parent_path() / "kukri_compiler", library_path(), std::to_string(arch),
                         std::to_string(threads)};
  char* const arguments[] = {words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, lifeline(), kLifeline);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  if (posix_spawn(&child, arguments[0], &actions, nullptr, arguments, environ) == 0) waitpid(child, nullptr, 0);
  posix_spawn_file_actions_destroy(&actions);
}

}  // namespace

Status compile_all(std::span<const Source> sources, int arch, int threads) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    Image image;
    for (std::size_t i = next++; i < sources.size(); i = next++)
      KUKRI_TRY(cached_image(kLoadedCompiler, sources[i], arch, image));
    return Status{};
  };
  std::vector<std::future<Status>> workers(std::min<std::size_t>(threads, sources.size()));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  for (auto& worker : workers) KUKRI_TRY(worker.get());
  return {};
}

void compile_in_background(std::span<const Source> sources, int arch) {
  const int threads = spare_threads();
  if (threads == 0) return;
  std::string text;
  for (const Source& source : sources) {
    if (cache_wants(kLoadedCompiler, source, arch)) text += source.kernel + '\0' + source.text + '\0';
  }
  if (text.empty()) return;
  const Descriptor input(memfd_create("kukri-sources", MFD_CLOEXEC));
  if (pwrite(input.get(), text.data(), text.size(), 0) == std::ssize(text)) spawn_compiler(input, arch, threads);
}

}  // namespace kukri::library::internal

int kukri_serve_compilation(int arch, int threads) {
  using namespace kukri::library::internal;
  std::thread([] {
    char none = 0;
    while (read(kLifeline, &none, 1) < 0 && errno == EINTR) continue;
    _exit(0);
  }).detach();
  std::vector<Source> sources;
  for (Source source; std::getline(std::cin, source.kernel, '\0') && std::getline(std::cin, source.text, '\0');)
    sources.push_back(source);
  return compile_all(sources, arch, threads).ok() ? 0 : 1;
}
