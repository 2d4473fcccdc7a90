// The driver's functions for contexts.
#include <cuda.h>

#include "runtime.h"

namespace kukri::emulator {
namespace {

thread_local std::vector<CUctx_st*> context_stack;

CUctx_st* add_context(int sm_count) {
  std::deque<CUctx_st>& contexts = runtime().contexts;
  return &contexts.emplace_back(CUctx_st{contexts.size() + 1, sm_count});
}

CUresult get_id(CUcontext context, unsigned long long* id) {
  if (context == nullptr && context_stack.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  *id = (context != nullptr ? context : context_stack.back())->id;
  return CUDA_SUCCESS;
}

CUresult get_resource(CUcontext context, CUdevResource* resource, CUdevResourceType type) {
  *resource = {.type = type};
  resource->sm.smCount = context->sm_count;
  return CUDA_SUCCESS;
}

CUresult get_stream_context(CUstream stream, CUcontext* context) {
  *context = context_of(stream);
  if (*context == nullptr && !context_stack.empty()) *context = context_stack.back();
  return *context != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult push(CUcontext context) {
  context_stack.push_back(context);
  return CUDA_SUCCESS;
}

CUresult pop(CUcontext* context) {
  *context = context_stack.back();
  context_stack.pop_back();
  return CUDA_SUCCESS;
}

}  // namespace

CUctx_st& current_context() {
  const std::scoped_lock lock(runtime().mutex);
  DeviceState& state = current_device();
  if (state.primary == nullptr) state.primary = add_context(state.device.sm_count);
  if (context_stack.empty()) push(state.primary);
  return *context_stack.back();
}

void leave_contexts() { context_stack.clear(); }

void enter_context(int sm_count) {
  const std::scoped_lock lock(runtime().mutex);
  context_stack = {add_context(sm_count)};
}

void* context_function(std::string_view name) {
  if (name == "cuCtxGetId") return reinterpret_cast<void*>(&get_id);
  if (name == "cuCtxGetDevResource") return reinterpret_cast<void*>(&get_resource);
  if (name == "cuStreamGetCtx") return reinterpret_cast<void*>(&get_stream_context);
  if (name == "cuCtxPushCurrent") return reinterpret_cast<void*>(&push);
  return name == "cuCtxPopCurrent" ? reinterpret_cast<void*>(&pop) : nullptr;
}

}  // namespace kukri::emulator
