// The method is described in docs/performance.md.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <numeric>
#include <thread>

#include "gpu/cublas_peer.h"
#include "platform.h"

namespace kukri::profiler {
namespace {

using util::throw_if_failed;

constexpr double kScreenMicroseconds = 1000;
constexpr double kReplayMicroseconds = 4000;
constexpr std::chrono::milliseconds kRest{8};
constexpr int kReplays = 9;
constexpr int kMostCalls = 1000;
constexpr std::size_t kPeerFinalists = 3;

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

struct Screened {
  Contender contender;
  double microseconds;
};

Screened screen(const Contender& contender, cudaStream_t stream) {
  const double single = Replay(contender, 1, stream).run();
  const Replay replay(contender, calls_in(kScreenMicroseconds, single), stream);
  // The first replay of a graph is slow to start.
  if (single < kScreenMicroseconds) replay.run();
  std::this_thread::sleep_for(kRest / 4);
  return {contender, replay.run()};
}

/// The median time of each, from replays that take turns.
std::vector<double> time_in_full(const std::vector<Screened>& field, cudaStream_t stream) {
  std::vector<Replay> replays;
  replays.reserve(field.size());
  for (const auto& [contender, estimate] : field) {
    replays.emplace_back(contender, calls_in(kReplayMicroseconds, estimate), stream);
  }
  std::vector<std::vector<double>> samples(field.size());
  for (int round = 0; round < kReplays; ++round) {
    for (std::size_t i = 0; i < field.size(); ++i) {
      std::this_thread::sleep_for(kRest);
      samples[i].push_back(replays[i].run());
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[kReplays / 2]);
  }
  return medians;
}

}  // namespace

Timing time_beside_peer(const Operands& operands, const std::vector<Contender>& contenders, std::size_t finalists) {
  const auto stream = own<cudaStream_t, cudaStreamDestroy>(cudaStreamCreate);
  Timing timing{.ours = std::vector<double>(contenders.size())};
  for (const Contender& contender : contenders) timing.screened.push_back(screen(contender, stream.get()).microseconds);
  if (finalists == 0) return timing;

  std::vector<Screened> field;
  for (const Contender& peer : cublas_contenders(operands)) {
    if (peer(0, stream.get()).ok()) field.push_back(screen(peer, stream.get()));
  }
  std::ranges::sort(field, {}, &Screened::microseconds);
  field.resize(std::min(field.size(), kPeerFinalists));
  const auto peers = std::ssize(field);

  std::vector<std::size_t> order(contenders.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order.begin() + 1, order.end(), {}, [&](std::size_t i) { return timing.screened[i]; });
  order.resize(std::min(order.size(), finalists));
  for (const std::size_t i : order) field.push_back({contenders[i], timing.screened[i]});

  const std::vector<double> times = time_in_full(field, stream.get());
  for (std::size_t i = 0; i < order.size(); ++i) timing.ours[order[i]] = times[peers + i];
  if (peers > 0) {
    const auto fastest = std::min_element(times.begin(), times.begin() + peers);
    timing.peer = *fastest;
    timing.fastest_peer = field[fastest - times.begin()].contender;
  }
  return timing;
}

}  // namespace kukri::profiler
