// The CUDA runtime's functions for streams and graphs. Work that is not being captured is done before the call returns.
#include <memory>
#include <utility>

#include "runtime.h"

using namespace kukri::emulator;

// NOLINTBEGIN(readability-identifier-naming): the toolkit declares these types.
struct CUgraph_st {
  std::vector<std::function<void()>> nodes;
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  CUctx_st* context = &current_context();
  std::unique_ptr<CUgraph_st> capture;
  bool spoilt = false;
};
// NOLINTEND(readability-identifier-naming)

namespace {

thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

bool is_created(cudaStream_t stream) {
  return stream != nullptr && stream != cudaStreamLegacy && stream != cudaStreamPerThread;
}

bool is_capturing(cudaStream_t stream) { return is_created(stream) && stream->capture != nullptr; }

}  // namespace

CUctx_st* kukri::emulator::context_of(cudaStream_t stream) { return is_created(stream) ? stream->context : nullptr; }

cudaError_t kukri::emulator::risk_captures(cudaStream_t stream) {
  if (is_capturing(stream) || capture_mode != cudaStreamCaptureModeGlobal) return cudaSuccess;
  for (cudaStream_t capturing : runtime().strict_captures) capturing->spoilt = true;
  return runtime().strict_captures.empty() ? cudaSuccess : cudaErrorStreamCaptureUnsupported;
}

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
  std::swap(*mode, capture_mode);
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
  return runtime_call([&] {
    const cudaError_t error = is_capturing(stream) ? cudaErrorStreamCaptureUnsupported : risk_captures();
    return error != cudaSuccess ? error : synchronize();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return runtime_call([&] { return is_capturing(stream) ? cudaErrorStreamCaptureUnsupported : risk_captures(); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status = is_capturing(stream) ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return runtime_call([&] {
    if (!is_created(stream) || is_capturing(stream)) return cudaErrorStreamCaptureUnsupported;
    stream->capture = std::make_unique<CUgraph_st>();
    if (mode == cudaStreamCaptureModeGlobal) runtime().strict_captures.insert(stream);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return runtime_call([&] {
    if (!is_capturing(stream)) return cudaErrorIllegalState;
    runtime().strict_captures.erase(stream);
    const bool spoilt = std::exchange(stream->spoilt, false);
    if (spoilt) stream->capture.reset();
    *graph = stream->capture.release();
    return spoilt ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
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
