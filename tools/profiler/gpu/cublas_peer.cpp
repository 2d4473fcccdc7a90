// cuBLAS as a contender.
#include <cublasLt.h>
#include <cublas_v2.h>

#include <array>
#include <climits>
#include <map>
#include <memory>

#include "gpu/peers.h"

namespace kukri::profiler {
namespace {

constexpr int kHeuristics = 8;
constexpr std::size_t kWorkspaceBytes = std::size_t{256} << 20;

void must(cublasStatus_t status) { util::throw_if_failed(status_of(status)); }

/// Lives as long as the process.
struct Handles {
  cublasHandle_t classic = nullptr;
  cublasLtHandle_t light = nullptr;
  void* workspace = nullptr;

  static const Handles& get() {
    static const Handles kHandles = [] {
      Handles handles;
      must(cublasCreate(&handles.classic));
      must(cublasSetMathMode(handles.classic, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
      must(cublasLtCreate(&handles.light));
      util::throw_if_failed(cudaMalloc(&handles.workspace, kWorkspaceBytes));
      return handles;
    }();
    return kHandles;
  }
};

/// A problem in cuBLAS's terms. Its D is column-major, so a row-major one is computed as the transposed product.
class Translation {
 public:
  explicit Translation(const Operands& operands) : operands_(operands) {
    const Problem& problem = operands.problem();
    util::store_element(problem.accumulator(), &alpha_, 0, {problem.alpha, 0});
    util::store_element(problem.accumulator(), &beta_, 0, {problem.beta, 0});
  }

  /// With `a` and `b` in cuBLAS's order.
  PeerViews views(int set) const {
    PeerViews views = operands_.peer_views(set);
    if (views.d.type.layout == RowMajor) std::swap(views.a, views.b);
    return views;
  }

  cublasOperation_t operation(const AnyView& view) const {
    return view.type.layout == problem().d.layout ? CUBLAS_OP_N : view.type.conjugate ? CUBLAS_OP_C : CUBLAS_OP_T;
  }

  /// cuBLAS has no saturating sums and no split f32, so those meet its wrapping sums and its true f32.
  cublasComputeType_t compute_type() const {
    const DataType accumulator = problem().accumulator();
    if (accumulator == DataType::F16) return CUBLAS_COMPUTE_16F;
    if (accumulator == DataType::S32) return CUBLAS_COMPUTE_32I;
    if (accumulator == DataType::F64 || accumulator == DataType::CF64) return CUBLAS_COMPUTE_64F;
    return problem().math == Math::Tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  }

  const Problem& problem() const { return operands_.problem(); }
  const void* alpha() const { return &alpha_; }
  const void* beta() const { return &beta_; }

 private:
  const Operands& operands_;
  cf64 alpha_{};
  cf64 beta_{};
};

/// It has no separate C, so it only runs with beta = 0.
Status gemm_ex(const Translation& t, int set, cudaStream_t stream) {
  const auto [a, b, c, d] = t.views(set);
  cublasHandle_t handle = nullptr;
  KUKRI_TRY(cublas_handle(stream, handle));
  const auto m = static_cast<int>(d.line_length());
  const auto n = static_cast<int>(d.lines());
  const auto k = static_cast<int>(t.problem().k);
  const auto ld = [](const AnyView& view) { return static_cast<int>(view.ld); };
  const auto type = [](const AnyView& view) { return cuda_type(view.type.element); };
  void* const output = const_cast<void*>(d.data);
  if (d.batch_count == 1) {
    return status_of(cublasGemmEx(handle, t.operation(a), t.operation(b), m, n, k, t.alpha(), a.data, type(a), ld(a),
                                  b.data, type(b), ld(b), t.beta(), output, type(d), ld(d), t.compute_type(),
                                  CUBLAS_GEMM_DEFAULT));
  }
  return status_of(cublasGemmStridedBatchedEx(handle, t.operation(a), t.operation(b), m, n, k, t.alpha(), a.data,
                                              type(a), ld(a), a.batch_stride, b.data, type(b), ld(b), b.batch_stride,
                                              t.beta(), output, type(d), ld(d), d.batch_stride,
                                              static_cast<int>(d.batch_count), t.compute_type(), CUBLAS_GEMM_DEFAULT));
}

/// The same for a list, in which each problem is a group of its own.
Status grouped_ex(const Translation& t, const Operands& operands, const std::vector<int>& sizes, int set,
                  cudaStream_t stream) {
  auto [a, b, d] = operands.pointer_arrays(set);
  const bool by_rows = d.type.layout == RowMajor;
  if (by_rows) std::swap(a, b);
  const auto count = static_cast<int>(t.problem().batch_count);
  std::array<std::vector<int>, 3> extents;
  for (std::size_t i = 0; i < sizes.size(); ++i) extents.at(i % 3).push_back(sizes[i]);
  const auto each = [&](auto value) { return std::vector(count, value); };
  const auto scalars = [&](const void* scalar) {
    std::vector<char> all;
    const auto* const first = static_cast<const char*>(scalar);
    for (int i = 0; i < count; ++i) all.insert(all.end(), first, first + size_of(t.problem().accumulator()));
    return all;
  };
  const auto addresses = [](const AnyView& view) { return static_cast<void* const*>(view.data); };
  const auto lds = [&](const AnyView& view) { return each(static_cast<int>(view.ld)); };
  cublasHandle_t handle = nullptr;
  KUKRI_TRY(cublas_handle(stream, handle));
  return status_of(cublasGemmGroupedBatchedEx(
      handle, each(t.operation(a)).data(), each(t.operation(b)).data(), extents[by_rows ? 1 : 0].data(),
      extents[by_rows ? 0 : 1].data(), extents[2].data(), scalars(t.alpha()).data(), addresses(a),
      cuda_type(a.type.element), lds(a).data(), addresses(b), cuda_type(b.type.element), lds(b).data(),
      scalars(t.beta()).data(), addresses(d), cuda_type(d.type.element), lds(d).data(), count, each(1).data(),
      t.compute_type()));
}

/// cuBLASLt's description of a problem.
class LightPlan {
 public:
  explicit LightPlan(const Translation& translation) : translation_(translation) {
    const auto [a, b, c, d] = translation.views(0);
    must(cublasLtMatmulDescInit(&product_, translation.compute_type(), cuda_type(translation.problem().accumulator())));
    set(CUBLASLT_MATMUL_DESC_TRANSA, translation.operation(a));
    set(CUBLASLT_MATMUL_DESC_TRANSB, translation.operation(b));
    if (translation.problem().math == Math::FastAccumulation) set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, s8{1});
    a_ = layout_of(a);
    b_ = layout_of(b);
    c_ = layout_of(c);
    d_ = layout_of(d);
  }

  std::vector<cublasLtMatmulHeuristicResult_t> heuristics() {
    cublasLtMatmulPreferenceOpaque_t preference;
    must(cublasLtMatmulPreferenceInit(&preference));
    must(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes,
                                              sizeof kWorkspaceBytes));
    // The other schemes add up the slices of K in the type of D.
    const Problem& problem = translation_.problem();
    const u32 schemes = size_of(problem.d.element) < size_of(problem.accumulator())
                            ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE
                            : CUBLASLT_REDUCTION_SCHEME_MASK;
    must(cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &schemes,
                                              sizeof schemes));
    std::vector<cublasLtMatmulHeuristicResult_t> results(kHeuristics);
    int count = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(Handles::get().light, &product_, &a_, &b_, &c_, &d_,
                                                                 &preference, kHeuristics, results.data(), &count);
    results.resize(status == CUBLAS_STATUS_SUCCESS ? count : 0);
    return results;
  }

  Status run(const cublasLtMatmulAlgo_t& algorithm, int set, cudaStream_t stream) {
    const auto [a, b, c, d] = translation_.views(set);
    return status_of(cublasLtMatmul(Handles::get().light, &product_, translation_.alpha(), a.data, &a_, b.data, &b_,
                                    translation_.beta(), c.data, &c_, const_cast<void*>(d.data), &d_, &algorithm,
                                    Handles::get().workspace, kWorkspaceBytes, stream));
  }

 private:
  template <class T>
  void set(cublasLtMatmulDescAttributes_t attribute, T value) {
    must(cublasLtMatmulDescSetAttribute(&product_, attribute, &value, sizeof value));
  }

  static cublasLtMatrixLayoutOpaque_t layout_of(const AnyView& view) {
    cublasLtMatrixLayoutOpaque_t layout;
    const auto count = static_cast<int>(view.batch_count);
    must(cublasLtMatrixLayoutInit(&layout, cuda_type(view.type.element), view.line_length(), view.lines(), view.ld));
    must(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof count));
    must(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &view.batch_stride,
                                          sizeof view.batch_stride));
    return layout;
  }

  Translation translation_;
  cublasLtMatmulDescOpaque_t product_{};
  cublasLtMatrixLayoutOpaque_t a_{};
  cublasLtMatrixLayoutOpaque_t b_{};
  cublasLtMatrixLayoutOpaque_t c_{};
  cublasLtMatrixLayoutOpaque_t d_{};
};

}  // namespace

Status status_of(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return {};
  return {StatusCode::NotSupported, "cuBLAS: %s", cublasGetStatusString(status)};
}

cudaDataType cuda_type(DataType type) {
  static const std::map<DataType, cudaDataType> kTypes = {
      {DataType::F16, CUDA_R_16F}, {DataType::BF16, CUDA_R_16BF},    {DataType::F32, CUDA_R_32F},
      {DataType::F64, CUDA_R_64F}, {DataType::E4M3, CUDA_R_8F_E4M3}, {DataType::E5M2, CUDA_R_8F_E5M2},
      {DataType::S8, CUDA_R_8I},   {DataType::U8, CUDA_R_8U},        {DataType::S16, CUDA_R_16I},
      {DataType::S32, CUDA_R_32I}, {DataType::CF32, CUDA_C_32F},     {DataType::CF64, CUDA_C_64F}};
  return kTypes.at(type);
}

Status cublas_handle(cudaStream_t stream, cublasHandle_t& handle) {
  handle = Handles::get().classic;
  KUKRI_TRY(status_of(cublasSetStream(handle, stream)));
  return status_of(cublasSetWorkspace(handle, Handles::get().workspace, kWorkspaceBytes));
}

std::vector<Contender> cublas_contenders(const Operands& operands) {
  const Problem& problem = operands.problem();
  if (problem.k == 0 || problem.grouped() || (problem.beta != 0 && problem.c.layout != problem.d.layout)) return {};
  // cuBLAS conjugates only what it transposes.
  for (const MatrixType& type : {problem.a, problem.b}) {
    if (type.conjugate && type.layout == problem.d.layout) return {};
  }
  const Translation translation(operands);
  std::vector<Contender> contenders;
  if (problem.batching == Batching::List) {
    if (problem.beta == 0)
      contenders.emplace_back(std::bind_front(grouped_ex, translation, std::cref(operands), problem.listed_sizes()));
    return contenders;
  }
  if (problem.beta == 0) {
    contenders.emplace_back([translation](int set, cudaStream_t stream) { return gemm_ex(translation, set, stream); });
  }
  const auto plan = std::make_shared<LightPlan>(translation);
  for (const cublasLtMatmulHeuristicResult_t& result : plan->heuristics()) {
    contenders.emplace_back(
        [plan, result](int set, cudaStream_t stream) { return plan->run(result.algo, set, stream); });
  }
  return contenders;
}

}  // namespace kukri::profiler
