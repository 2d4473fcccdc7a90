// The method is described in docs/performance.md.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <thread>

#include "platform.h"

namespace kukri::profiler {
namespace {

using util::throw_if_failed;

constexpr double kScreenMicroseconds = 1000;
constexpr double kReplayMicroseconds = 4000;
constexpr std::chrono::milliseconds kScreenRest{2};
constexpr int kReplays = 9;
constexpr int kMostCalls = 1000;

template <class Handle, cudaError_t (*kDestroy)(Handle)>
struct Destroy {
  void operator()(Handle handle) const { kDestroy(handle); }
};

template <class Handle, cudaError_t (*kDestroy)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<Handle, kDestroy>>;

template <class Handle, cudaError_t (*kDestroy)(Handle), class Create>
Owned<Handle, kDestroy> own(Create create) {
  Handle handle = nullptr;
  throw_if_failed(create(&handle));
  return Owned<Handle, kDestroy>(handle);
}

/// A CUDA graph of calls of one contender, on successive operand sets.
class Replay {
 public:
  Replay(const Contender& contender, int calls, cudaStream_t stream) : calls_(calls), stream_(stream) {
    throw_if_failed(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    Status status;
    for (int i = 0; i < calls && status.ok(); ++i) status = contender(i, stream);
    const auto graph = own<cudaGraph_t, cudaGraphDestroy>([&](auto* out) { return cudaStreamEndCapture(stream, out); });
    throw_if_failed(status);
    executable_ = own<cudaGraphExec_t, cudaGraphExecDestroy>(
        [&](auto* out) { return cudaGraphInstantiate(out, graph.get(), 0); });
    throw_if_failed(cudaGraphUpload(executable_.get(), stream));
    throw_if_failed(cudaStreamSynchronize(stream));
  }

  /// Microseconds per call.
  double run() const {
    const auto create = [](cudaEvent_t* out) { return cudaEventCreate(out); };
    const auto start = own<cudaEvent_t, cudaEventDestroy>(create);
    const auto stop = own<cudaEvent_t, cudaEventDestroy>(create);
    throw_if_failed(cudaEventRecord(start.get(), stream_));
    throw_if_failed(cudaGraphLaunch(executable_.get(), stream_));
    throw_if_failed(cudaEventRecord(stop.get(), stream_));
    throw_if_failed(cudaEventSynchronize(stop.get()));
    float milliseconds = 0;
    throw_if_failed(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
    return 1000.0 * milliseconds / calls_;
  }

 private:
  int calls_;
  cudaStream_t stream_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

int calls_in(double microseconds, double each) {
  return static_cast<int>(std::clamp(std::round(microseconds / each), 1.0, double{kMostCalls}));
}

}  // namespace

Screened screen(const Contender& contender) {
  const auto stream = own<cudaStream_t, cudaStreamDestroy>(cudaStreamCreate);
  const double single = Replay(contender, 1, stream.get()).run();
  const Replay replay(contender, calls_in(kScreenMicroseconds, single), stream.get());
  // The first replay of a graph is slow to start.
  if (single < kScreenMicroseconds) replay.run();
  std::this_thread::sleep_for(kScreenRest);
  return {contender, replay.run()};
}

std::vector<double> time_in_turns(const std::vector<Screened>& field, const Pace& pace) {
  const auto stream = own<cudaStream_t, cudaStreamDestroy>(cudaStreamCreate);
  std::vector<Replay> replays;
  replays.reserve(field.size());
  double rounds = pace.calls > 0 || pace.milliseconds > 0 ? 1 : kReplays;
  for (const auto& [contender, estimate] : field) {
    for (int i = 0; i < pace.warmups; ++i) throw_if_failed(contender(i, stream.get()));
    const int calls = std::min(calls_in(kReplayMicroseconds, estimate), pace.calls > 0 ? pace.calls : kMostCalls);
    replays.emplace_back(contender, calls, stream.get());
    rounds = std::max({rounds, 1.0 * pace.calls / calls, 1000 * pace.milliseconds / estimate / calls});
  }
  std::vector<std::vector<double>> samples(field.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < field.size(); ++i) {
      std::this_thread::sleep_for(pace.rest);
      samples[i].push_back(replays[i].run());
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[(times.size() - 1) / 2]);
  }
  return medians;
}

}  // namespace kukri::profiler
