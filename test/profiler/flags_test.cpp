// What each flag of the help asks for.
#include <gmock/gmock.h>
#include <kukri/util/files.h>

#include <regex>
#include <set>

#include "input/command_line.h"
#include "input/words.h"
#include "support/temporary_folder.h"

namespace kukri::test::flags_test {
namespace {

using namespace profiler;

/// A command line, and what is true of its job only because of its last flag.
struct Effect {
  const char* command;
  bool (*holds)(const Job&);
};

#define KUKRI_JOB(...) [](const Job& job) -> bool { return __VA_ARGS__; }
#define KUKRI_PROBLEM(...) KUKRI_JOB(job.cases[0].problem.__VA_ARGS__)
#define KUKRI_CONV(...) KUKRI_PROBLEM(convolution->__VA_ARGS__)
#define KUKRI_CONFIG(...) KUKRI_JOB(job.cases[0].requests[0].config.__VA_ARGS__)

const Effect kEffects[] = {
    {"--m=3", KUKRI_PROBLEM(m == 3)},
    {"--n=3", KUKRI_PROBLEM(n == 3)},
    {"--k=3", KUKRI_PROBLEM(k == 3)},
    {"--A=f16:column", KUKRI_PROBLEM(a == MatrixType{DataType::F16, ColumnMajor})},
    {"--B=f16:row", KUKRI_PROBLEM(b == MatrixType{DataType::F16, RowMajor})},
    {"--D=f16 --C=f32", KUKRI_PROBLEM(c.element == DataType::F32)},
    {"--C=f16 --D=f32", KUKRI_PROBLEM(d.element == DataType::F32)},
    {"--alpha=0.5", KUKRI_PROBLEM(alpha == 0.5)},
    {"--beta=-2", KUKRI_PROBLEM(beta == -2)},
    {"--batch_count=3", KUKRI_PROBLEM(batch_count == 3)},
    {"--A=f16 --accum=f16", KUKRI_PROBLEM(math == Math::F16Accumulation)},
    {"--A=f32 --math=split_f32", KUKRI_CONFIG(math == Math::SplitF32)},
    {"--kernels=s1688gemm_tf32 --math=TF32 --m=3", KUKRI_PROBLEM(m == 3)},
    {"--batching=array", KUKRI_PROBLEM(batching == Batching::Array)},
    {"--scaling=rows", KUKRI_PROBLEM(scaling == Scaling::Rows)},
    {"--B=s4 --weight_group=64", KUKRI_PROBLEM(weights.group == 64)},
    {"--B=s4 --zero_points", KUKRI_PROBLEM(weights.zero_points)},
    {"--epilogue=bias+relu", KUKRI_PROBLEM(steps == Steps{.bias = true, .activation = library::Activation::Relu})},
    {"--prologue=gather_b_k+scale_b",
     KUKRI_PROBLEM(prologue[1] == OperandSteps{.gather = Gather::AlongK, .scales_k = true})},
    {"--index_range=3", KUKRI_PROBLEM(index_range == 3)},
    {"--functor=f.h:F", KUKRI_PROBLEM(functor&& job.cases[0].problem.functor->source.code == "struct F;")},
    {"--functor=f.h:F --inputs=row,scalar", KUKRI_PROBLEM(functor->inputs.size() == 2)},
    {"--workloads=t.csv", KUKRI_JOB(job.cases.size() == 2)},
    {"--workloads=t.csv --rows=second", KUKRI_PROBLEM(m == 4)},

    {"--operation=SparseGemm", KUKRI_PROBLEM(operation == OperationKind::Sparse)},
    {"--operation=symm --side_mode=right", KUKRI_PROBLEM(structure.side == Operand::B)},
    {"--operation=Rank2K --fill_mode=upper", KUKRI_PROBLEM(structure.uplo == Uplo::Upper)},
    {"--operation=trmm --diag_type=unit", KUKRI_PROBLEM(structure.diag == Diag::Unit)},
    {"--operation=rank_k --blas_mode=hermitian", KUKRI_PROBLEM(b.conjugate)},
    {"--operation=rank_k --mirror", KUKRI_PROBLEM(structure.mirrored)},

    {"--operation=conv2d --conv_kind=wgrad", KUKRI_JOB(job.cases.size() == 1)},
    {"--operation=conv3d --d=3", KUKRI_CONV(x.extent[0] == 3)},
    {"--operation=conv3d --h=3", KUKRI_CONV(x.extent[1] == 3)},
    {"--operation=conv3d --w=3", KUKRI_CONV(x.extent[2] == 3)},
    {"--operation=conv3d --c=3", KUKRI_CONV(x.channels == 3)},
    {"--operation=conv3d --t=2", KUKRI_CONV(f.extent[0] == 2)},
    {"--operation=conv3d --r=2", KUKRI_CONV(f.extent[1] == 2)},
    {"--operation=conv3d --s=2", KUKRI_CONV(f.extent[2] == 2)},
    {"--operation=conv3d --z=20", KUKRI_CONV(y.extent[0] == 20)},
    {"--operation=conv3d --p=20", KUKRI_CONV(y.extent[1] == 20)},
    {"--operation=conv3d --q=20", KUKRI_CONV(y.extent[2] == 20)},
    {"--operation=conv3d --g=2", KUKRI_CONV(geometry.groups == 2)},
    {"--operation=conv3d --pad_d=2", KUKRI_CONV(geometry.padding[0] == 2)},
    {"--operation=conv3d --pad_h=2", KUKRI_CONV(geometry.padding[1] == 2)},
    {"--operation=conv3d --pad_w=2", KUKRI_CONV(geometry.padding[2] == 2)},
    {"--operation=conv3d --stride_d=2", KUKRI_CONV(geometry.stride[0] == 2)},
    {"--operation=conv3d --stride_h=2", KUKRI_CONV(geometry.stride[1] == 2)},
    {"--operation=conv3d --stride_w=2", KUKRI_CONV(geometry.stride[2] == 2)},
    {"--operation=conv3d --dilation_d=2", KUKRI_CONV(geometry.dilation[0] == 2)},
    {"--operation=conv3d --dilation_h=2", KUKRI_CONV(geometry.dilation[1] == 2)},
    {"--operation=conv3d --dilation_w=2", KUKRI_CONV(geometry.dilation[2] == 2)},
    {"--operation=conv2d --filter_size=2", KUKRI_CONV(f.area() == 4)},
    {"--operation=conv2d --padding=2", KUKRI_CONV(geometry.padding[1] == 2)},
    {"--operation=conv2d --stride=2", KUKRI_CONV(geometry.stride[1] == 2)},
    {"--operation=conv2d --dilation=2", KUKRI_CONV(geometry.dilation[1] == 2)},
    {"--operation=conv2d --Activation=f16:nhwc", KUKRI_PROBLEM(a.element == DataType::F16)},
    {"--operation=conv2d --Activation=e4m3 --Filter=e5m2", KUKRI_PROBLEM(b.element == DataType::E5M2)},
    {"--operation=conv2d --Activation=f16 --Output=f32", KUKRI_PROBLEM(d.element == DataType::F32)},

    {"--kernels=dgemm", KUKRI_PROBLEM(a.element == DataType::F64)},
    {"--kernels=simt_sgemm,dgemm --ignore-kernels=sgemm", KUKRI_PROBLEM(a.element == DataType::F64)},
    {"--kernels-file=k.txt", KUKRI_PROBLEM(a.element == DataType::F64)},
    {"--op_class=simt", KUKRI_CONFIG(instruction == Instruction::Fma)},
    {"--A=f32 --op_class=tensorop", KUKRI_PROBLEM(math == Math::Tf32)},
    {"--instruction=wgmma,fma --op_class=simt", KUKRI_JOB(job.cases[0].requests.size() == 1)},
    {"--mainloop=multistage", KUKRI_CONFIG(mainloop == Loop::Multistage)},
    {"--instruction=wgmma", KUKRI_CONFIG(instruction == Instruction::Wgmma)},
    {"--copy=async", KUKRI_CONFIG(copy == Copy::Async)},
    {"--cta_m=64", KUKRI_CONFIG(tile.m == 64)},
    {"--cta_n=64", KUKRI_CONFIG(tile.n == 64)},
    {"--cta_k=64", KUKRI_CONFIG(tile.k == 64)},
    {"--cluster_m=2", KUKRI_CONFIG(cluster.m == 2)},
    {"--cluster_n=2", KUKRI_CONFIG(cluster.n == 2)},
    {"--cluster_k=2", KUKRI_CONFIG(cluster.k == 2)},
    {"--stages=3", KUKRI_CONFIG(stages == 3)},
    {"--warps_m=2", KUKRI_CONFIG(warps.m == 2)},
    {"--warps_n=2", KUKRI_CONFIG(warps.n == 2)},
    {"--thread_m=4", KUKRI_CONFIG(thread_tile.m == 4)},
    {"--thread_n=4", KUKRI_CONFIG(thread_tile.n == 4)},
    {"--unroll=4", KUKRI_CONFIG(unroll == 4)},
    {"--teams=2", KUKRI_CONFIG(teams == 2)},
    {"--swap=on", KUKRI_CONFIG(swap == Toggle::On)},
    {"--transpose=b", KUKRI_CONFIG(transpose == Transpose::B)},
    {"--blocks_per_sm=2", KUKRI_CONFIG(blocks_per_sm == 2)},
    {"--partition=stream_k", KUKRI_CONFIG(partition == Partition::StreamK)},
    {"--swizzle=linear", KUKRI_CONFIG(swizzle == Swizzle::Linear)},
    {"--split_k_slices=3", KUKRI_CONFIG(slices == 3)},
    {"--raster_order=along_n", KUKRI_CONFIG(raster == Raster::AlongN)},
    {"--swizzle_size=4", KUKRI_CONFIG(band == 4)},
    {"--early_start=off", KUKRI_CONFIG(early_start == Toggle::Off)},
    {"--width_step=16", KUKRI_CONFIG(width_step == 16)},
    {"--width=48", KUKRI_CONFIG(width == 48)},
    {"--launch_cluster_m=2", KUKRI_CONFIG(launch_cluster.m == 2)},
    {"--launch_cluster_n=2", KUKRI_CONFIG(launch_cluster.n == 2)},
    {"--launch_cluster_k=2", KUKRI_CONFIG(launch_cluster.k == 2)},
    {"--launch_stages=3", KUKRI_CONFIG(launch_stages == 3)},
    {"--spread=2", KUKRI_CONFIG(spread == 2)},
    {"--inst_m=16", KUKRI_CONFIG(instruction == Instruction::MmaSync)},
    {"--instruction=fma,mma_sync --inst_n=8", KUKRI_CONFIG(instruction == Instruction::MmaSync)},
    {"--instruction=fma,mma_sync --inst_k=16", KUKRI_CONFIG(instruction == Instruction::MmaSync)},

    {"--split_k_mode=parallel,serial", KUKRI_JOB(job.cases.size() == 2 && job.cases[1].split_k_mode == "serial")},
    {"--enable-best-kernel-for-fixed-shape", KUKRI_JOB(job.method.stores_tuning() && !job.outputs.lists_screened)},
    {"--autotune", KUKRI_JOB(job.method.stores_tuning())},
    {"--autotune --budget=2.5", KUKRI_JOB(job.method.search->seconds == 2.5)},
    {"--tuning-file=t.json", KUKRI_JOB(job.method.tuning_file == "t.json")},
    {"--search", KUKRI_JOB(job.method.search && !job.method.search->explores)},
    {"--search --search-size=5", KUKRI_JOB(job.method.search->most_kernels == 5)},
    {"--search --search-finalists=0", KUKRI_JOB(job.method.search->finalists == 0)},
    {"--short-list", KUKRI_JOB(job.method.uses_short_list)},
    {"--max-sms=3", KUKRI_JOB(job.method.options.max_sms == 3)},
    {"--max-workspace=1e3", KUKRI_JOB(job.method.options.max_workspace_bytes == 1000)},
    {"--batch-invariant", KUKRI_JOB(job.method.options.batch_invariant)},

    {"--mode=trace", KUKRI_JOB(job.method.mode == Mode::Trace)},
    {"--mode=Enumerate", KUKRI_JOB(job.outputs.verbosity == Verbosity::Brief)},
    {"--providers=cublas", KUKRI_JOB(job.method.runs_peer && !job.method.runs_kukri)},
    {"--providers=cutlass,cublas", KUKRI_JOB(job.outputs.lists_peer)},
    {"--verification-enabled=no", KUKRI_JOB(!job.method.verifies)},
    {"--profiling-enabled=off", KUKRI_JOB(!job.method.times)},
    {"--warmup-iterations=3", KUKRI_JOB(job.method.pace.warmups == 3)},
    {"--profiling-iterations=3", KUKRI_JOB(job.method.pace.calls == 3)},
    {"--profiling-duration=3", KUKRI_JOB(job.method.pace.milliseconds == 3)},
    {"--sleep-duration=3", KUKRI_JOB(job.method.pace.rest.count() == 3)},
    {"--workspace-count=3", KUKRI_JOB(job.method.pace.operand_sets == 3)},
    {"--dist=uniform,min:-1,max:2", KUKRI_JOB(job.method.distribution.spread == 3)},
    {"--seed=3", KUKRI_JOB(job.method.distribution.seed == 3)},
    {"--devices=3", KUKRI_JOB(job.method.device == 3)},
    {"--epsilon=0.5", KUKRI_JOB(job.method.epsilon == 0.5)},
    {"--nonzero-floor=0.5", KUKRI_JOB(job.method.floor == 0.5)},

    {"--output=r", KUKRI_JOB(job.outputs.csv == "r.gemm.csv")},
    {"--append", KUKRI_JOB(job.outputs.appends)},
    {"--report=r.html", KUKRI_JOB(job.outputs.html == "r.html")},
    {"--json=r.json", KUKRI_JOB(job.outputs.json == "r.json")},
    {"--junit-output=r", KUKRI_JOB(job.outputs.junit == "r.gemm.junit.xml")},
    {"--tags=a:b,c:d", KUKRI_JOB(job.outputs.tags.size() == 2 && job.outputs.tags[1].second == "d")},
    {"--verbose=false", KUKRI_JOB(job.outputs.verbosity == Verbosity::Silent)},
    {"--brief", KUKRI_JOB(job.outputs.verbosity == Verbosity::Brief)},
    {"--sort-results-flops-per-sec", KUKRI_JOB(job.outputs.sorts)},
    {"--device-info", KUKRI_JOB(job.describes_device)}};

#undef KUKRI_CONFIG
#undef KUKRI_CONV
#undef KUKRI_PROBLEM
#undef KUKRI_JOB

/// They change nothing.
constexpr const char* kAccepted =
    "--operation=Gemm --gemm_kind=universal --rank_k_kind=universal --trmm_kind=universal --symm_kind=universal "
    "--E=u16 "
    "--iterator_algorithm=optimized --eq_gemm_provider=none --split_k_mode=serial --warps_k=1 --min_cc=80 --max_cc=90 "
    "--cluster_m_fallback=1 --cluster_n_fallback=1 --cluster_k_fallback=1 --runtime_input_datatype_a=invalid "
    "--runtime_input_datatype_b=invalid --verification-providers=cublas --save-workspace=never --use_pdl "
    "--enable_sm90_mixed_dtype_shuffle_test --use-cuda-graphs --error-on-no-match --error-if-nothing-is-profiled "
    "--verification-required";

/// They make no job, or none but with their default. test_command.py and test_convolutions.py read what they print.
constexpr const char* kPrinting = "--help --help-all --version --conv_mode";

std::set<std::string> flags_in(const std::string& text) {
  const std::regex flag(R"(--[\w-]+)");
  return {std::sregex_token_iterator(text.begin(), text.end(), flag), {}};
}

class ProfilerFlags : public InTemporaryFolder {
 protected:
  void SetUp() override {
    InTemporaryFolder::SetUp();
    std::filesystem::current_path(folder);
    util::write_file("f.h", "struct F;");
    util::write_file("t.csv", "name,m,n,k\nfirst,1,2,3\nsecond,4,5,6\n");
    util::write_file("k.txt", "# Patterns\r dgemm \r");
  }

  void TearDown() override {
    std::filesystem::current_path(start_);
    InTemporaryFolder::TearDown();
  }

  static Job job_of(const std::vector<std::string>& words) {
    std::vector<const char*> arguments{"cutlass_profiler"};
    for (const std::string& word : words) arguments.push_back(word.c_str());
    const Flags flags(static_cast<int>(arguments.size()), arguments.data());
    std::vector<std::string> warnings = flags.warnings();
    Job job = make_job(flags, warnings);
    EXPECT_THAT(warnings, testing::IsEmpty());
    return job;
  }

 private:
  std::filesystem::path start_ = std::filesystem::current_path();
};

TEST_F(ProfilerFlags, EachHasItsEffect) {
  for (const auto& [command, holds] : kEffects) {
    std::vector<std::string> words = split(command, ' ');
    EXPECT_TRUE(holds(job_of(words))) << command;
    words.pop_back();
    EXPECT_FALSE(holds(job_of(words))) << command << ", without its last flag";
  }
}

TEST_F(ProfilerFlags, ThoseForCutlassScriptsLeaveTheKernelToTheLibrary) {
  const Job job = job_of(split(kAccepted, ' '));
  ASSERT_EQ(job.cases.size(), 1);
  ASSERT_EQ(job.cases[0].requests.size(), 1);
  EXPECT_EQ(job.cases[0].requests[0].config, Config{});
}

TEST_F(ProfilerFlags, EveryFlagOfTheHelpIsTested) {
  std::string tested = fmt::format("{} {}", kAccepted, kPrinting);
  for (const Effect& effect : kEffects) tested += " " + split(effect.command, ' ').back();
  EXPECT_THAT(flags_in(tested), testing::ContainerEq(flags_in(help_text(true))));
}

TEST_F(ProfilerFlags, ASwitchTakesTheUsualWordsAndNoOthers) {
  for (const char* word : {"true", "TRUE", "yes", "Y", "t", "on", "1"}) {
    EXPECT_TRUE(job_of({"--append=" + std::string(word)}).outputs.appends) << word;
    EXPECT_TRUE(job_of({"--append", word}).outputs.appends) << word;
  }
  for (const char* word : {"false", "False", "no", "N", "f", "off", "0"}) {
    EXPECT_FALSE(job_of({"--append=" + std::string(word)}).outputs.appends) << word;
    EXPECT_FALSE(job_of({"--append", word}).outputs.appends) << word;
  }
  for (const std::string name :
       {"--zero_points", "--autotune", "--search", "--short-list", "--batch-invariant", "--verification-enabled",
        "--profiling-enabled", "--append", "--verbose", "--brief", "--device-info", "--sort-results-flops-per-sec"}) {
    EXPECT_THAT([&] { job_of({name + "=flase"}); },
                testing::ThrowsMessage<UsageError>(testing::StartsWith(name + ": \"flase\" is none of true")));
  }
}

}  // namespace
}  // namespace kukri::test::flags_test
