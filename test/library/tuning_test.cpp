#include <fmt/format.h>
#include <gmock/gmock.h>
#include <kukri/library/gemm.h>
#include <kukri/util/device_buffer.h>
#include <kukri/util/files.h>

#include <regex>
#include <thread>

#include "support/matrix.h"
#include "support/temporary_folder.h"

namespace kukri::test::tuning_test {
namespace {

using testing::HasSubstr;

class Tuning : public InTemporaryFolder {
 protected:
  void TearDown() override {
    EXPECT_TRUE(succeeded(library::use_tuning_file("")));
    InTemporaryFolder::TearDown();
  }

  library::Operation operation(s64 m = 64, DataType type = DataType::F32) const {
    const auto view = [&](DataType element, int index, s64 rows) {
      return AnyView{{element}, memory.data() + index * 512 * 512, rows, 512, 512};
    };
    return library::make_operation(view(type, 0, m), view(type, 1, 512), view(sum_type(type), 2, m));
  }

  void tune(const library::Operation& tuned, const Config& config) const {
    ASSERT_TRUE(succeeded(library::store_tuning(path, tuned, config)));
    ASSERT_TRUE(succeeded(library::use_tuning_file(path)));
  }

  /// No kernel of the library's own has this band.
  static bool is_tuned(const library::Operation& planned, const Options& options = {}, const Config& request = {}) {
    Plan plan;
    EXPECT_TRUE(succeeded(library::plan_gemm(planned, options, request, plan)));
    return plan.config.band == kSplit.band;
  }

  static constexpr Config kSplit{.tile = {64, 64}, .cluster = {2, 1}, .slices = 2, .band = 77};
  util::DeviceBuffer<f32> memory{std::size_t{3} * 512 * 512};
  std::string path = folder / "tuning.json";
};

TEST_F(Tuning, ServesItsProblemsWithinTheCallersLimits) {
  tune(operation(), kSplit);
  EXPECT_TRUE(is_tuned(operation()));
  EXPECT_FALSE(is_tuned(operation(65)));
  EXPECT_FALSE(is_tuned(operation(64, DataType::F16)));
  EXPECT_FALSE(is_tuned(operation(), {}, {.math = Math::Tf32}));
  EXPECT_FALSE(is_tuned(operation(), {}, {.stages = 3}));
  EXPECT_FALSE(is_tuned(operation(), {.batch_invariant = true}));
  EXPECT_FALSE(is_tuned(operation(), {.max_workspace_bytes = 0}));
  EXPECT_FALSE(is_tuned(operation(), {.max_sms = 1}));
}

TEST_F(Tuning, NeverChangesTheArithmetic) {
  Config config = kSplit;
  config.math = Math::Tf32;
  tune(operation(), config);
  util::write_file(path, std::regex_replace(util::read_file(path), std::regex("\"tf32\""), "\"default\""));
  config.math = Math::Saturating;
  tune(operation(64, DataType::S8), config);
  EXPECT_FALSE(is_tuned(operation()));
  EXPECT_FALSE(is_tuned(operation(64, DataType::S8), {}, {.math = Math::Saturating}));
}

TEST_F(Tuning, OpensFormatVersion1) {
  cudaDeviceProp gpu{};
  ASSERT_EQ(cudaGetDeviceProperties(&gpu, 0), cudaSuccess);
  util::write_file(path, fmt::format("\xEF\xBB\xBF"
                                     R"({{"format": "kukri-tuning", "version": 1, "note": "mine",
      "gpu": {{"name": "{}", "sm_count": {}}},
      "entries": [{{"m": 64, "n": 512, "k": 512, "batch_count": 1, "a": "f32:row", "b": "f32:row",
                   "ports": "store:f32:row", "math": "default", "config": "Config{{.tile = {{64, 64}}, .band = 77}}"}}]}})",
                                     gpu.name, gpu.multiProcessorCount));
  tune(operation(8), {});
  EXPECT_TRUE(is_tuned(operation()));
  EXPECT_THAT(util::read_file(path), HasSubstr("mine"));
}

TEST_F(Tuning, NamesAFileThatItCannotUseAndLeavesItAlone) {
  tune(operation(), kSplit);
  const std::string good = util::read_file(path);
  const auto edited = [&](const char* from, const char* to) { return std::regex_replace(good, std::regex(from), to); };
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {good.substr(0, good.size() / 2), "is damaged"},
           {edited("\"m\": 64", "\"m\": null"), "is damaged"},
           {edited("\\.tile", ".tyle"), "is damaged"},
           {"[1, 2]", "is not one"},
           {edited("\"version\": 1", "\"version\": 2"), "has format version 2"},
           {edited("\"name\": \"", "\"name\": \"Other "), "is for another GPU"}}) {
    util::write_file(path, text);
    EXPECT_THAT(library::use_tuning_file(path).message(), HasSubstr(path + " " + cause));
    EXPECT_THAT(library::store_tuning(path, operation(), kSplit).message(), HasSubstr(path + " " + cause));
    EXPECT_EQ(util::read_file(path), text);
  }
  EXPECT_TRUE(is_tuned(operation()));
}

TEST_F(Tuning, KeepsTheEntriesOfConcurrentWriters) {
  std::vector<std::jthread> writers(8);
  for (s64 m = 0; std::jthread & writer : writers)
    writer = std::jthread([&, m = ++m] { EXPECT_TRUE(succeeded(library::store_tuning(path, operation(m), kSplit))); });
  writers.clear();
  ASSERT_TRUE(succeeded(library::use_tuning_file(path)));
  for (s64 m = 1; m <= 8; ++m) EXPECT_TRUE(is_tuned(operation(m)));
}

}  // namespace
}  // namespace kukri::test::tuning_test
