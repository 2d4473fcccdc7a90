#include <fmt/format.h>

#include <filesystem>
#include <memory>
#include <vector>

#include "compiler.h"
#include "nvrtc_library.h"

namespace kukri::library::internal {
namespace {

std::vector<std::string> options_for(int arch) {
  return {"--std=c++20", "--device-as-default-execution-space", "--ptxas-options=-v",
          fmt::format("--gpu-architecture=sm_{}{}", arch, arch == 90 ? "a" : "")};
}

std::string identity(int arch) {
  static const std::string headers = fingerprint(library_headers());
  // NVRTC does not tell its patch level, which the size of its file stands in for.
  return fmt::format("nvrtc {}.{} {} {} {}", nvrtc().major, nvrtc().minor, std::filesystem::file_size(nvrtc().path),
                     fmt::join(options_for(arch), " "), headers);
}

Status nvrtc_status(nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return {};
  return {StatusCode::CompileError, "NVRTC failed: %s", nvrtc().nvrtcGetErrorString(result)};
}

using Program =
    std::unique_ptr<_nvrtcProgram, decltype([](nvrtcProgram program) { nvrtc().nvrtcDestroyProgram(&program); })>;

Status create_program(const Source& source, Program& program) {
  std::vector<const char*> paths;
  std::vector<const char*> texts;
  for (const Header& header : library_headers()) {
    paths.push_back(header.path);
    texts.push_back(header.text);
  }
  nvrtcProgram created = nullptr;
  KUKRI_TRY(nvrtc_status(nvrtc().nvrtcCreateProgram(&created, source.text.c_str(), "kernel.cu",
                                                    static_cast<int>(paths.size()), texts.data(), paths.data())));
  program.reset(created);
  return nvrtc_status(nvrtc().nvrtcAddNameExpression(created, source.kernel.c_str()));
}

Status fetch(const Program& program, decltype(&nvrtcGetCUBINSize) get_size, decltype(&nvrtcGetCUBIN) get,
             std::string& bytes) {
  std::size_t size = 0;
  KUKRI_TRY(nvrtc_status(get_size(program.get(), &size)));
  bytes.resize(size);
  return nvrtc_status(get(program.get(), bytes.data()));
}

Status compile(const Source& source, int arch, Image& image) {
  Program program;
  KUKRI_TRY(create_program(source, program));
  std::vector<std::string> options = options_for(arch);
  // The toolkit's headers are beside NVRTC, except where a distribution has split the toolkit up.
  options.push_back("--include-path=" + (nvrtc().path.parent_path().parent_path() / "include").string());
  options.emplace_back("--include-path=" KUKRI_TOOLKIT_INCLUDE_DIR);
  std::vector<const char*> pointers(options.size());
  std::ranges::transform(options, pointers.begin(), &std::string::c_str);
  const nvrtcResult result =
      nvrtc().nvrtcCompileProgram(program.get(), static_cast<int>(pointers.size()), pointers.data());
  KUKRI_TRY(fetch(program, nvrtc().nvrtcGetProgramLogSize, nvrtc().nvrtcGetProgramLog, image.log));
  std::erase(image.log, '\0');
  if (result != NVRTC_SUCCESS) return image.log.empty() ? nvrtc_status(result) : compile_error(image.log);
  return fetch(program, nvrtc().nvrtcGetCUBINSize, nvrtc().nvrtcGetCUBIN, image.code);
}

}  // namespace

const Compiler kNvrtc{identity, compile, true};

}  // namespace kukri::library::internal
