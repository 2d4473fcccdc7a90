#include "profile.h"

#include <fmt/core.h>
#include <kukri/device/device_info.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "platform.h"

namespace kukri::profiler {
namespace {

void reject(Result& result, const Status& status) {
  const bool broke = status.code() == StatusCode::CompileError || status.code() == StatusCode::CudaError;
  result.disposition = broke ? Disposition::Failed : Disposition::NotSupported;
  result.reason = status.message();
}

/// Compiles on all cores. A result whose kernel is ready is marked as passed, until a run shows otherwise.
void compile_all(const library::Operation& operation, const Options& options, std::vector<Result>& results) {
  detail::DeviceInfo device;
  util::throw_if_failed(detail::current_device(device));
  const int arch = device.arch;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < results.size(); i = next++) {
      Result& result = results[i];
      result.disposition = Disposition::Passed;
      Status status = library::prepare(operation, options, Config(result.plan.config), result.plan);
      if (status.ok()) status = library::inspect(operation, result.plan.config, result.resources, arch);
      if (!status.ok()) reject(result, status);
    }
  };
  std::vector<std::jthread> workers(std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, results.size()));
  for (std::jthread& worker : workers) worker = std::jthread(work);
}

void drop_repeats(std::vector<Result>& results) {
  std::vector<Result> distinct;
  for (Result& result : results) {
    const auto is_same = [&](const Result& other) { return other.plan.config == result.plan.config; };
    if (std::ranges::none_of(distinct, is_same)) distinct.push_back(std::move(result));
  }
  results = std::move(distinct);
}

class Verifier {
 public:
  explicit Verifier(const Operands& operands)
      : operands_(operands), expected_(operands.problem().m * operands.problem().n * operands.problem().batch_count) {
    compute_reference(operands.problem(), operands.views(0), expected_.data());
  }

  /// Runs the contender once, and records in `result` how it fails, if it does.
  void check(const Contender& contender, Result& result) const {
    operands_.spoil_output();
    if (const Status status = contender(0, nullptr); !status.ok()) return reject(result, status);
    util::throw_if_failed(cudaDeviceSynchronize());
    const AnyView d = operands_.views(0).d;
    const auto [wrong, first, found, expected] = compare(error_model(operands_.problem()), d, expected_.data());
    if (wrong == 0) return;
    result.disposition = Disposition::Incorrect;
    result.reason =
        fmt::format("{} elements are wrong; D[{}, {}] of matrix {} is {} but should be {}", wrong,
                    first / d.columns % d.rows, first % d.columns, first / d.columns / d.rows, found, expected);
  }

 private:
  const Operands& operands_;
  util::DeviceBuffer<Expected> expected_;
};

bool passed(const Result& result) { return result.disposition == Disposition::Passed; }

/// Replaces each request by the Configs that the chooser makes of it. The library's own choice is left to `prepare()`.
void expand(const library::Operation& operation, const Method& method, std::vector<Result>& results) {
  std::vector<Result> expanded;
  for (const Result& request : results) {
    std::vector<Config> configs{request.plan.config};
    Status status;
    if (method.chooser == Chooser::ShortList)
      status = library::choose_from_short_list(operation, method.options, request.plan.config, configs[0]);
    if (method.chooser == Chooser::Search)
      status = library::rank(operation, method.options, request.plan.config, configs);
    if (!status.ok()) configs = {request.plan.config};
    configs.resize(std::min<std::size_t>(configs.size(), method.searched));
    for (const Config& config : configs) expanded.push_back({.plan = {config}});
  }
  results = std::move(expanded);
}

void run(const Problem& problem, const Method& method, std::vector<Result>& results) {
  const Operands operands(problem, operand_sets(problem));
  expand(operands.operation(0), method, results);
  compile_all(operands.operation(0), method.options, results);
  drop_repeats(results);
  if (std::ranges::none_of(results, passed)) return;

  const auto needs = [](const Result& result) { return result.plan.workspace_bytes; };
  const util::DeviceBuffer<char> workspace(needs(std::ranges::max(results, {}, needs)));
  const Verifier verifier(operands);
  std::vector<Contender> contenders;
  std::vector<Result*> timed;
  for (Result& result : results) {
    const Contender contender = [&](int set, cudaStream_t stream) {
      Options options = method.options;
      options.stream = stream;
      options.workspace = workspace.data();
      options.workspace_bytes = workspace.size();
      return library::gemm(operands.operation(set), options, result.plan.config);
    };
    if (passed(result)) verifier.check(contender, result);
    if (!passed(result)) continue;
    contenders.push_back(contender);
    timed.push_back(&result);
  }
  if (contenders.empty()) return;

  const Timing timing =
      time_beside_peer(operands, contenders, method.chooser == Chooser::Search ? method.finalists : contenders.size());
  if (timing.fastest_peer && problem.math != Math::Saturating) {
    Result peer;
    verifier.check(timing.fastest_peer, peer);
    if (!peer.reason.empty()) fmt::print(stderr, "warning: cuBLAS misses the error bound: {}\n", peer.reason);
  }
  for (std::size_t i = 0; i < timing.ours.size(); ++i) {
    timed[i]->screened_microseconds = timing.screened[i];
    timed[i]->microseconds = timing.ours[i];
    timed[i]->peer_microseconds = timing.peer;
  }
}

}  // namespace

std::vector<Result> profile(const Problem& problem, const std::vector<Config>& configs, const Method& method) {
  if (const std::string refusal = size_refusal(problem); !refusal.empty()) return {{.reason = refusal}};
  std::vector<Result> results;
  for (Config config : configs) {
    config.math = problem.math;
    results.push_back({.plan = {config}});
  }
  try {
    run(problem, method, results);
  } catch (const std::runtime_error& error) {
    for (Result& result : results) {
      if (result.reason.empty()) reject(result, {StatusCode::CudaError, "%s", error.what()});
    }
  }
  return results;
}

}  // namespace kukri::profiler
