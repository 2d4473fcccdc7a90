// cuDNN as a contender, through its graph API. It is opened at run time, so that the profiler runs without it.
#include "gpu/peers.h"

#if __has_include(<cudnn_graph.h>)
#include <cudnn_graph.h>
#include <dlfcn.h>

#include <map>
#include <memory>
#include <span>

#define KUKRI_CUDNN(name) reinterpret_cast<decltype(&(name))>(dlsym(cudnn_library(), #name))

namespace kukri::profiler {
namespace cudnn {
namespace {

constexpr s64 kMostEngines = 32;
constexpr s64 kMostWorkspaceBytes = s64{2} << 30;
constexpr int64_t kTensorIds[] = {'a', 'b', 'd'};

void* cudnn_library() {
  static void* const kLibrary = dlopen("libcudnn.so.9", RTLD_NOW);
  return kLibrary;
}

Status status_of(cudnnStatus_t status) {
  if (status == CUDNN_STATUS_SUCCESS) return {};
  return {StatusCode::NotSupported, "cuDNN: %s", KUKRI_CUDNN(cudnnGetErrorString)(status)};
}

void must(cudnnStatus_t status) { util::throw_if_failed(status_of(status)); }

/// Lives as long as the process.
cudnnHandle_t handle() {
  static cudnnContext* const kHandle = [] {
    cudnnHandle_t made = nullptr;
    must(KUKRI_CUDNN(cudnnCreate)(&made));
    return made;
  }();
  return kHandle;
}

/// Keeps those that it refers to alive.
class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type) {
    cudnnBackendDescriptor_t made = nullptr;
    must(KUKRI_CUDNN(cudnnBackendCreateDescriptor)(type, &made));
    own_ = {made, KUKRI_CUDNN(cudnnBackendDestroyDescriptor)};
  }

  cudnnBackendDescriptor_t get() const { return own_.get(); }

  template <class T>
  Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, const T& value, s64 count = 1) {
    must(KUKRI_CUDNN(cudnnBackendSetAttribute)(get(), name, type, count, static_cast<const void*>(&value)));
    return *this;
  }

  Descriptor& set(cudnnBackendAttributeName_t name, const std::vector<int64_t>& values) {
    return set(name, CUDNN_TYPE_INT64, values[0], std::ssize(values));
  }

  Descriptor& refer(cudnnBackendAttributeName_t name, const Descriptor& other) {
    others_.push_back(other);
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.get());
  }

  bool finalize() const { return KUKRI_CUDNN(cudnnBackendFinalize)(get()) == CUDNN_STATUS_SUCCESS; }

  const Descriptor& finalized() const {
    must(KUKRI_CUDNN(cudnnBackendFinalize)(get()));
    return *this;
  }

  /// Returns how many there are.
  s64 read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, void* values, s64 room) const {
    int64_t count = 0;
    must(KUKRI_CUDNN(cudnnBackendGetAttribute)(get(), name, type, room, &count, values));
    return std::min<s64>(count, room);
  }

 private:
  std::vector<Descriptor> others_;
  std::shared_ptr<void> own_;
};

const std::map<DataType, cudnnDataType_t> kTypes = {
    {DataType::F16, CUDNN_DATA_HALF},   {DataType::BF16, CUDNN_DATA_BFLOAT16}, {DataType::F32, CUDNN_DATA_FLOAT},
    {DataType::F64, CUDNN_DATA_DOUBLE}, {DataType::E4M3, CUDNN_DATA_FP8_E4M3}, {DataType::E5M2, CUDNN_DATA_FP8_E5M2},
    {DataType::S8, CUDNN_DATA_INT8},    {DataType::U8, CUDNN_DATA_UINT8},      {DataType::S32, CUDNN_DATA_INT32}};

Descriptor tensor_of(const AnyImages& images, DataType element, int64_t id) {
  std::vector<int64_t> extents{images.count, images.channels};
  extents.insert(extents.end(), images.extent.values, images.extent.values + images.dimensions);
  std::vector<int64_t> strides(extents.size(), 1);
  strides[0] = images.channels;
  for (std::size_t i = extents.size() - 1; i > 1; --i) strides[i] = std::exchange(strides[0], strides[0] * extents[i]);
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, kTypes.at(element))
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, extents)
      .set(CUDNN_ATTR_TENSOR_STRIDES, strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {32})
      .finalized();
}

Descriptor geometry_of(const Problem& problem, const ConvGeometry& g) {
  const auto list = [](const PerAxis& each) { return std::vector<int64_t>(each.values, each.values + each.count); };
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, kTypes.at(problem.accumulator()))
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {g.stride.count})
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, list(g.padding))
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, list(g.padding_after))
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, list(g.dilation))
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, list(g.stride))
      .finalized();
}

/// What a pass and its parts are called.
struct PassNames {
  cudnnBackendDescriptorType_t type;
  cudnnBackendAttributeName_t geometry, alpha, beta, a, b, d;
};

constexpr PassNames kPassNames[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW}};

Descriptor graph_of(const Operands& operands, Convolution c) {
  const Problem& problem = operands.problem();
  const PassNames& names = kPassNames[static_cast<int>(c.pass) - 1];
  Descriptor operation(names.type);
  operation.refer(names.geometry, geometry_of(problem, c.geometry))
      .refer(names.a, tensor_of(c.of(Operand::A), problem.a.element, kTensorIds[0]))
      .refer(names.b, tensor_of(c.of(Operand::B), problem.b.element, kTensorIds[1]))
      .refer(names.d, tensor_of(c.result(), operands.peer_views(0).d.type.element, kTensorIds[2]));
  if (problem.accumulator() == DataType::F64) {
    operation.set(names.alpha, CUDNN_TYPE_DOUBLE, problem.alpha).set(names.beta, CUDNN_TYPE_DOUBLE, 0.0);
  } else {
    operation.set(names.alpha, CUDNN_TYPE_FLOAT, static_cast<float>(problem.alpha))
        .set(names.beta, CUDNN_TYPE_FLOAT, 0.0F);
  }
  return Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
      .refer(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation.finalized())
      .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle())
      .finalized();
}

/// Whether it rounds f32 operands to tf32.
bool uses_tensor_cores(const Descriptor& config) {
  const Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  cudnnBackendDescriptor_t target = engine.get();
  config.read(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, static_cast<void*>(&target), 1);
  cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
  const s64 count = engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, notes, std::ssize(notes));
  return std::count(notes, notes + count, CUDNN_NUMERICAL_NOTE_TENSOR_CORE) > 0;
}

/// One for each engine that the heuristics name and that can be built.
std::vector<Descriptor> plans_of(const Descriptor& graph, bool needs_true_f32) {
  const Descriptor heuristics = Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                    .refer(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                                    .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_HEUR_MODE_A)
                                    .finalized();
  std::vector<Descriptor> configs;
  std::vector<cudnnBackendDescriptor_t> targets(kMostEngines);
  for (auto& target : targets) target = configs.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).get();
  const s64 count = heuristics.read(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                                    static_cast<void*>(targets.data()), kMostEngines);
  std::vector<Descriptor> plans;
  for (const Descriptor& config : std::span(configs).first(count)) {
    if (needs_true_f32 && uses_tensor_cores(config)) continue;
    Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle())
        .refer(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, config);
    if (plan.finalize()) plans.push_back(plan);
  }
  return plans;
}

Status execute(const Descriptor& plan, const PeerViews& views, cudaStream_t stream) {
  static const util::DeviceBuffer<char>* const kWorkspace = new util::DeviceBuffer<char>(kMostWorkspaceBytes);
  const void* const addresses[] = {views.a.data, views.b.data, views.d.data};
  Descriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses, 3)
      .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, kTensorIds, 3)
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, kWorkspace->data());
  KUKRI_TRY(status_of(KUKRI_CUDNN(cudnnSetStream)(handle(), stream)));
  return status_of(KUKRI_CUDNN(cudnnBackendExecute)(handle(), plan.get(), pack.finalized().get()));
}

}  // namespace
}  // namespace cudnn

std::vector<Contender> cudnn_contenders(const Operands& operands) {
  using namespace cudnn;
  const Problem& problem = operands.problem();
  if (cudnn_library() == nullptr || !problem.convolution || problem.beta != 0 || !kTypes.contains(problem.a.element) ||
      !kTypes.contains(problem.d.element))
    return {};
  std::vector<Contender> contenders;
  try {
    const Descriptor graph = graph_of(operands, *problem.convolution);
    for (const Descriptor& plan : plans_of(graph, problem.a.element == DataType::F32 && problem.math != Math::Tf32)) {
      int64_t bytes = 0;
      plan.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, &bytes, 1);
      if (bytes > kMostWorkspaceBytes) continue;
      // The graph outlives its plans.
      contenders.emplace_back([graph, plan, &operands](int set, cudaStream_t stream) {
        return execute(plan, operands.peer_views(set), stream);
      });
    }
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "cutlass_profiler: warning: there is no peer for this convolution: %s\n", error.what());
  }
  return contenders;
}

}  // namespace kukri::profiler

#undef KUKRI_CUDNN
#else
std::vector<kukri::profiler::Contender> kukri::profiler::cudnn_contenders(const Operands& /*operands*/) { return {}; }
#endif
