// The process in which the library compiles kernels ahead of their use; see background.h.
#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <vector>

#include <cstdio>
#include <string>

namespace {

/// All but the first four. glibc has no `closefrom()` before 2.34.
void close_inherited_files() {
  std::vector<int> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
    files.push_back(std::stoi(entry.path().filename()));
  for (const int file : files) {
    if (file >= 4) close(file);
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) {
    std::fputs("kukri_compiler is started by Kukri's run-time library, and has no use on its own\n", stderr);
    return 2;
  }
  if (fork() != 0) return 0;
  // It must not keep the files and sockets of the program open, nor take cores that the program wants.
  close_inherited_files();
  [[maybe_unused]] const int priority = nice(5);
  void* const library = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
  const auto serve = reinterpret_cast<int (*)(int, int)>(dlsym(library, "kukri_serve_compilation"));
  return serve != nullptr ? serve(std::stoi(arguments[2]), std::stoi(arguments[3])) : 1;
}
