// The CUDA runtime's functions for streams and graphs. Work that is not being captured is done before the call returns.
#include <memory>

#include "runtime.h"

using namespace kukri::emulator;

// NOLINTBEGIN(readability-identifier-naming): the toolkit declares these types.
struct CUgraph_st {
  std::vector<std::function<void()>> nodes;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  std::unique_ptr<CUgraph_st> capture;
};
// NOLINTEND(readability-identifier-naming)

namespace {

bool is_created(cudaStream_t stream) {
  return stream != nullptr && stream != cudaStreamLegacy && stream != cudaStreamPerThread;
}

bool is_capturing(cudaStream_t stream) { return is_created(stream) && stream->capture != nullptr; }

}  // namespace

void kukri::emulator::enqueue(cudaStream_t stream, std::function<void()> work) {
  if (is_capturing(stream)) {
    stream->capture->nodes.push_back(std::move(work));
  } else {
    work();
  }
}

void kukri::emulator::release(cudaStream_t stream, std::function<void()> work) {
  const std::shared_ptr<void> last_use(nullptr, [work = std::move(work)](void* /*nothing*/) { work(); });
  enqueue(stream, [last_use] {});
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  thread_local cudaStreamCaptureMode current = cudaStreamCaptureModeGlobal;
  std::swap(*mode, current);
  return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) { return cudaStreamCreate(stream); }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return runtime_call([&] {
    if (!is_created(stream)) return cudaErrorInvalidValue;
    delete stream;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return runtime_call([&] { return is_capturing(stream) ? cudaErrorStreamCaptureUnsupported : synchronize(); });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return runtime_call([&] {
    if (!is_created(stream) || is_capturing(stream)) return cudaErrorStreamCaptureUnsupported;
    stream->capture = std::make_unique<CUgraph_st>();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return runtime_call([&] {
    if (!is_capturing(stream)) return cudaErrorIllegalState;
    *graph = stream->capture.release();
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return runtime_call([&] {
    for (const auto& node : executable->nodes) enqueue(stream, node);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return runtime_call([&] {
    delete graph;
    return cudaSuccess;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return runtime_call([&] {
    delete executable;
    return cudaSuccess;
  });
}
