// Libraries that instantiate the same templates for different architectures, in one process on an H100.
#include <dlfcn.h>
#include <gmock/gmock.h>

#include <filesystem>

namespace kukri::test::builds_test {
namespace {

std::string report_of(const std::string& build, bool named) {
  const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("libones_" + build + ".so");
  // Globally, so that each library's symbols are on offer to those loaded later.
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) return dlerror();
  char report[600];
  reinterpret_cast<void (*)(bool, char(&)[600])>(dlsym(library, "multiply_ones"))(named, report);
  return report;
}

TEST(Builds, EachRunsItsOwnBestKernelOrSaysWhatIsMissing) {
  for (const std::string build : {"ptx", "hopper", "plain", "fat", "ada"}) {
    const bool has_wgmma = build == "hopper" || build == "fat";
    const std::string refusal = "right: this kernel was not compiled for sm_90a";
    const std::string chosen = has_wgmma ? "right: specialized" : build == "ada" ? refusal : "right: multistage";
    EXPECT_THAT(report_of(build, false), testing::StartsWith(chosen)) << build;
    EXPECT_THAT(report_of(build, true), testing::StartsWith(has_wgmma ? chosen : refusal)) << build;
  }
}

}  // namespace
}  // namespace kukri::test::builds_test
