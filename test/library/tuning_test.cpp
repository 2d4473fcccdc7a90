#include <fmt/format.h>
#include <gmock/gmock.h>
#include <kukri/library/gemm.h>
#include <kukri/util/device_buffer.h>
#include <kukri/util/files.h>
#include <sys/stat.h>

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
    return library::make_operation(view(type, 0, m), view(type, 1, 512), view(detail::sum_type(type), 2, m));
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

  /// Puts a file in use that has one entry, edited. Returns what is printed by then and by two calls.
  std::string use_edited(const char* from, const char* to, const Config& request = {}) const {
    std::filesystem::remove(path);
    tune(operation(), kSplit);
    util::write_file(path, std::regex_replace(util::read_file(path), std::regex(from), to));
    testing::internal::CaptureStderr();
    EXPECT_TRUE(succeeded(library::use_tuning_file(path)));
    for (int call = 0; call < 2; ++call) is_tuned(operation(), {}, request);
    return testing::internal::GetCapturedStderr();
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
  std::string wide = "{";
  for (int i = 0; i < 1000; ++i) wide += fmt::format("\"{}\": 0,", i);
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {good.substr(0, good.size() / 2), "is damaged"},
           {edited("\"m\": 64", "\"m\": null"), "is damaged"},
           {edited("\\.tile", ".tyle"), "is damaged"},
           {edited("\"m\": 64", "\"m\": 64.5"), "is damaged: in entry 1, \"m\" is 64.5"},
           {edited("\"n\": 512", "\"n\": -512"), "is damaged: in entry 1, \"n\" is -512"},
           {edited("\"k\": 512", "\"k\": 1e30"), "is damaged: in entry 1, \"k\" is 1e+30"},
           {edited("count\": 1,", "count\": true,"), "is damaged: in entry 1, \"batch_count\" is true"},
           {edited("\"m\": 64", "\"M\": 64"), "is damaged: in entry 1, the field \"m\" is missing"},
           {edited("\"m\": 64", "\"m\": 64, \"m\": 8"), "is damaged: an object has the field \"m\" twice"},
           {edited("\"a\": \"f32", "\"a\": \"fp32"), "is damaged: in entry 1, \"a\" is \"fp32:row\""},
           {edited("\"b\": \"f32:row", "\"b\": \"f32"), "is damaged: in entry 1, \"b\" is \"f32\""},
           {edited("store:", "stor:"), "is damaged: in entry 1, \"ports\" is \"stor:"},
           {edited("default", "default\\u0000x"), "is damaged: in entry 1, \"math\" is \"default\\u0000x\""},
           {edited("77\\}", "77}\\u0000"), "is damaged: in entry 1, a Config has a NUL"},
           {edited("77\\}", "77, .band = 1}"), "is damaged: in entry 1, a Config sets .band twice"},
           {edited("77\\}", "7 7}"), "is damaged: in entry 1, a Config is written"},
           {edited("\"version\": 1", "\"version\": 1.5"), "is damaged: \"version\" is 1.5"},
           {good + '\0' + "more", "is damaged: it has a NUL byte"},
           {std::string(200000, '['), "is damaged: it is nested"},
           {"{\"note\": " + std::string(200000, '[') + std::string(200000, ']') + "," + good.substr(1),
            "is damaged: it is nested"},
           {wide + good.substr(1), "is damaged: an object has more than 100 fields"},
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

TEST_F(Tuning, MatchesAnEntryHoweverItIsTyped) {
  for (const auto& [from, to] :
       {std::pair{"default", "Default"}, {"f32:row", "F32:Row "}, {"store", " STORE"}, {"\"m\": 64", "\"m\": 64.0"}}) {
    EXPECT_EQ(use_edited(from, to), "");
    EXPECT_TRUE(is_tuned(operation())) << to;
    tune(operation(), {});
    EXPECT_THAT(util::read_file(path), testing::Not(HasSubstr("77"))) << to;
  }
  EXPECT_EQ(use_edited("default", "TF32", {.math = Math::Tf32}), "");
  EXPECT_TRUE(is_tuned(operation(), {}, {.math = Math::Tf32}));
}

TEST_F(Tuning, NamesOnceWhatHasNoEffect) {
  for (const auto& [from, to, notice, serves] :
       {std::tuple{"\"m\":", "\"beta\": 1, \"m\":", "the field \"beta\" of entry 1 is unknown", true},
        {"\\.band", ".math = Math::Tf32, .band", "entry 1 is passed over: its \"math\" is default", false},
        {"\\.band", ".stages = 99, .band", "entry 1 is passed over: stages must be", false},
        {R"(\[([^]*)\])", "[$1, $1]", "entry 1 is passed over: entry 2 is for the same calls", true}}) {
    const std::string printed = use_edited(from, to);
    EXPECT_THAT(printed, HasSubstr(path + ", " + notice));
    EXPECT_EQ(std::ranges::count(printed, '\n'), 1) << printed;
    EXPECT_EQ(is_tuned(operation()), serves) << to;
  }
}

TEST_F(Tuning, ReadsEveryWordThatItWrites) {
  const MatrixType complex{DataType::CF64, ColumnMajor, true};
  AnyOperand left({complex}, {.grouping = Grouping::AlongK, .scaled = true, .gather = Gather::AlongK});
  left.convert_to(DataType::E5M2);
  const AnyOperand right(
      {}, {.grouping = Grouping::AlongM, .gated = true, .scaled = true, .weights = {WeightType::E5M2, 0, true}});
  const Identity functor;
  detail::AnyEpilogue epilogue{.functor = &functor};
  const auto store = [&] {
    return library::store_tuning(path, {left, right, epilogue, {"Identity", ""}, sizeof functor},
                                 {.math = Math::F16Accumulation});
  };
  ASSERT_TRUE(succeeded(store()));
  for (const PortKind kind : {PortKind::PerMatrix, PortKind::PerRow, PortKind::PerColumn}) {
    for (const Reduce reduce : {Reduce::None, Reduce::Sum, Reduce::Max, Reduce::AbsMax})
      epilogue.add_port({kind, {DataType::BF16}, reduce}, {});
  }
  for (const PortKind kind : {PortKind::PerElement, PortKind::Coordinates, PortKind::Seed, PortKind::Store})
    epilogue.add_port({kind, complex}, {});
  ASSERT_TRUE(succeeded(store()));
  epilogue.port_count = 0;
  epilogue.add_port({PortKind::Lookup}, {});
  for (const Reduce reduce :
       {Reduce::Min, Reduce::ArgMax, Reduce::ArgMin, Reduce::LogSumExp, Reduce::Pick, Reduce::Own})
    epilogue.add_port({PortKind::PerRow, {DataType::S32}, reduce}, {});
  epilogue.add_port({.kind = PortKind::PerBlock, .block = 32}, {});
  ASSERT_TRUE(succeeded(store()));
  EXPECT_TRUE(succeeded(library::use_tuning_file(path)));
  EXPECT_THAT(util::read_file(path), HasSubstr("f32:row grouped_along_m gated scaled:128 weights:e5m2:0:zeros"));
}

TEST_F(Tuning, ReadsAPipeWithinTheLimitAndStoresIntoNone) {
  tune(operation(), kSplit);
  ASSERT_TRUE(succeeded(library::use_tuning_file("")));
  const std::string pipe = folder / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const std::jthread writer([&] { util::write_file(pipe, util::read_file(path)); });
  EXPECT_TRUE(succeeded(library::use_tuning_file(pipe)));
  EXPECT_TRUE(is_tuned(operation()));
  EXPECT_THAT(library::check_tuning_file(pipe).message(), HasSubstr("is not an ordinary file"));
  EXPECT_THAT(library::use_tuning_file("/dev/zero").message(), HasSubstr("exceeds the limit of 64 MiB"));
}

TEST_F(Tuning, RefusesANameWithANul) {
  EXPECT_THAT(library::store_tuning(path + '\0' + "x", operation(), kSplit).message(), HasSubstr("NUL"));
  EXPECT_FALSE(std::filesystem::exists(path));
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
