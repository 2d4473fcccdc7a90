#include <kukri/device/choose.h>
#include <kukri/device/launch.h>
#include <kukri/library/gemm.h>

#include <exception>
#include <regex>
#include <tuple>

#include "candidates.h"
#include "compiler.h"
#include "registry.h"

namespace kukri::library {
namespace {

using namespace internal;
using detail::DeviceInfo;

/// A Config without the fields that are kernel arguments.
Config compiled_part(Config config) {
  config.raster = Raster::Auto;
  config.band = 0;
  return config;
}

Status choose_config(const detail::Call& call, const Options& options, const DeviceInfo& device, Config& config) {
  static Registry<std::tuple<Config, Signature>, std::vector<Config>> lists;
  std::vector<Config>* candidates = nullptr;
  KUKRI_TRY(lists.get(std::tie(config, call.signature), candidates, [&](auto& list) {
    std::vector<Config> found;
    KUKRI_TRY(list_candidates(config, call.signature, found));
    list = std::move(found);
    return Status{};
  }));
  const auto config_of = [&](int i) { return (*candidates)[i]; };
  config = config_of(detail::choose(static_cast<int>(candidates->size()), config_of, call.shape(),
                                    detail::usable_sms(device, options)));
  return {};
}

Status find_kernel(const Operation& operation, const Config& complete_config, int arch, detail::KernelHandle*& kernel) {
  using Key = std::tuple<Config, Signature, int, std::size_t, std::string, std::string>;
  static Registry<Key, detail::KernelHandle> kernels;
  const Config config = compiled_part(complete_config);
  const std::size_t bytes = operation.functor_bytes();
  const auto key =
      std::tie(config, operation.signature(), arch, bytes, operation.functor().type, operation.functor().code);
  return kernels.get(key, kernel, [&](auto& handle) {
    const void* entry = nullptr;
    KUKRI_TRY(load_kernel(gemm_source(operation, config), arch, entry));
    handle.emplace(entry, make_blueprint(config, operation.signature()));
    return Status{};
  });
}

/// Turns what the file system or the allocator throws into a Status.
template <class Body>
Status guarded(Body body) {
  try {
    return body();
  } catch (const std::exception& error) {
    return {StatusCode::CompileError, "could not build the kernel: %s", error.what()};
  }
}

Status run(const Operation& operation, const Options& options, Config& config, bool launch) {
  const detail::Call call = operation.call();
  KUKRI_TRY(detail::check_call(call, options));
  if (launch && call.d().empty()) return {};
  DeviceInfo device;
  KUKRI_TRY(detail::current_device(device));
  KUKRI_TRY(choose_config(call, options, device, config));
  detail::KernelHandle* kernel = nullptr;
  KUKRI_TRY(find_kernel(operation, config, device.arch, kernel));
  return launch ? detail::launch(*kernel, config, call, options, device) : kernel->prepare(device);
}

int number_before(const std::string& log, const std::string& words) {
  std::smatch match;
  return std::regex_search(log, match, std::regex("(\\d+) " + words)) ? std::stoi(match[1]) : 0;
}

}  // namespace

Status gemm(const Operation& operation, const Options& options, const Config& config) {
  Config chosen = config;
  return guarded([&] { return run(operation, options, chosen, true); });
}

Status prepare(const Operation& operation, const Options& options, Config& config) {
  return guarded([&] { return run(operation, options, config, false); });
}

Status inspect(const Operation& operation, const Config& config, Resources& resources) {
  return guarded([&] {
    std::vector<Config> candidates;
    KUKRI_TRY(list_candidates(config, operation.signature(), candidates));
    Image image;
    KUKRI_TRY(cached_image(kNvrtc, gemm_source(operation, compiled_part(candidates[0])), 90, image));
    resources = {.registers = number_before(image.log, "registers"),
                 .spilled_bytes = number_before(image.log, "bytes spill stores"),
                 .shared_bytes = make_blueprint(candidates[0], operation.signature()).shared_bytes,
                 .serialized = image.log.find("Potential Performance Loss") != std::string::npos};
    return Status{};
  });
}

}  // namespace kukri::library
