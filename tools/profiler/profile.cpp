#include "profile.h"

#include <fmt/core.h>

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
void compile_all(const library::Operation& operation, std::vector<Result>& results) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < results.size(); i = next++) {
      Result& result = results[i];
      result.disposition = Disposition::Passed;
      Status status = library::prepare(operation, {}, result.config);
      if (status.ok()) status = library::inspect(operation, result.config, result.resources);
      if (!status.ok()) reject(result, status);
    }
  };
  std::vector<std::jthread> workers(std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, results.size()));
  for (std::jthread& worker : workers) worker = std::jthread(work);
}

void drop_repeats(std::vector<Result>& results) {
  std::vector<Result> distinct;
  for (Result& result : results) {
    if (std::ranges::count(distinct, result.config, &Result::config) == 0) distinct.push_back(std::move(result));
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

void run(const Problem& problem, std::vector<Result>& results) {
  const Operands operands(problem, operand_sets(problem));
  compile_all(operands.operation(0), results);
  drop_repeats(results);
  if (std::ranges::none_of(results, passed)) return;

  const Verifier verifier(operands);
  std::vector<Contender> contenders;
  std::vector<Result*> timed;
  for (Result& result : results) {
    const Contender contender = [&](int set, cudaStream_t stream) {
      return library::gemm(operands.operation(set), {.stream = stream}, result.config);
    };
    if (passed(result)) verifier.check(contender, result);
    if (!passed(result)) continue;
    contenders.push_back(contender);
    timed.push_back(&result);
  }
  if (contenders.empty()) return;

  const Timing timing = time_beside_peer(operands, contenders);
  if (timing.fastest_peer) {
    Result peer;
    verifier.check(timing.fastest_peer, peer);
    if (!peer.reason.empty()) fmt::print(stderr, "warning: cuBLAS misses the error bound: {}\n", peer.reason);
  }
  for (std::size_t i = 0; i < timing.ours.size(); ++i) {
    timed[i]->microseconds = timing.ours[i];
    timed[i]->peer_microseconds = timing.peer;
  }
}

}  // namespace

std::vector<Result> profile(const Problem& problem, const std::vector<Config>& configs) {
  if (const std::string refusal = size_refusal(problem); !refusal.empty()) return {{.reason = refusal}};
  std::vector<Result> results(configs.size());
  std::ranges::transform(configs, results.begin(), [](const Config& config) { return Result{.config = config}; });
  try {
    run(problem, results);
  } catch (const std::runtime_error& error) {
    for (Result& result : results) {
      if (result.reason.empty()) reject(result, {StatusCode::CudaError, "%s", error.what()});
    }
  }
  return results;
}

}  // namespace kukri::profiler
