/// @file
/// Captures work into a CUDA graph.
#pragma once

#include <kukri/util/device_buffer.h>

#include <functional>

namespace kukri::test {

class Graph {
 public:
  /// Captures what `enqueue` puts on a non-blocking stream, in the strictest mode.
  explicit Graph(const std::function<void(cudaStream_t)>& enqueue) {
    util::throw_if_failed(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    util::throw_if_failed(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    enqueue(stream_);
    util::throw_if_failed(cudaStreamEndCapture(stream_, &graph_));
    util::throw_if_failed(cudaGraphInstantiate(&executable_, graph_, 0));
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  ~Graph() {
    cudaGraphExecDestroy(executable_);
    cudaGraphDestroy(graph_);
    cudaStreamDestroy(stream_);
  }

  /// After all earlier work on the device.
  void launch() const {
    util::throw_if_failed(cudaDeviceSynchronize());
    util::throw_if_failed(cudaGraphLaunch(executable_, stream_));
  }

 private:
  cudaStream_t stream_ = nullptr;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

}  // namespace kukri::test
