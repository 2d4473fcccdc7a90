// cuSPARSELt as a contender. It is opened at run time, so that the profiler runs without it.
#include "gpu/peers.h"

#if __has_include(<cusparseLt.h>) && __has_include(<cusparse.h>)
#include <cusparseLt.h>
#include <dlfcn.h>

#include <memory>

#define KUKRI_SPARSE_LT(name, ...) \
  checked(#name, reinterpret_cast<decltype(&(name))>(dlsym(opened(), #name))(__VA_ARGS__))

namespace kukri::profiler {
namespace sparse_lt {
namespace {

void* opened() {
  static void* const kLibrary = dlopen("libcusparseLt.so.0", RTLD_NOW);
  return kLibrary;
}

Status checked(const char* function, cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return {};
  return {StatusCode::NotSupported, "%s returns %d", function, static_cast<int>(status)};
}

/// The library's plan for a problem, with its own compressed copy of each operand set.
class Product {
 public:
  explicit Product(const Operands& operands)
      : operands_(operands),
        alpha_(static_cast<f32>(operands.problem().alpha)),
        beta_(static_cast<f32>(operands.problem().beta)) {}
  Product(const Product&) = delete;
  Product& operator=(const Product&) = delete;

  ~Product() {
    if (planned_) static_cast<void>(KUKRI_SPARSE_LT(cusparseLtMatmulPlanDestroy, &plan_));
  }

  Status search() {
    KUKRI_TRY(plan());
    std::size_t bytes = 0;
    std::size_t scratch_bytes = 0;
    KUKRI_TRY(KUKRI_SPARSE_LT(cusparseLtSpMMACompressedSize, &handle_, &plan_, &bytes, &scratch_bytes));
    const util::DeviceBuffer<char> scratch(scratch_bytes);
    for (int set = 0; set < operands_.sets(); ++set) {
      const PeerViews views = operands_.peer_views(set);
      KUKRI_TRY(KUKRI_SPARSE_LT(cusparseLtSpMMACompress, &handle_, &plan_, (is_left() ? views.a : views.b).data,
                                compressed_.emplace_back(bytes).data(), scratch.data(), nullptr));
    }
    KUKRI_TRY(reserve_workspace());
    const auto [a, b, c, d] = views_of(0);
    KUKRI_TRY(KUKRI_SPARSE_LT(cusparseLtMatmulSearch, &handle_, &plan_, &alpha_, a.data, b.data, &beta_, c.data,
                              const_cast<void*>(d.data), workspace_.data(), nullptr, 0));
    util::throw_if_failed(cudaDeviceSynchronize());
    return reserve_workspace();
  }

  Status run(int set, cudaStream_t stream) const {
    const auto [a, b, c, d] = views_of(set);
    return KUKRI_SPARSE_LT(cusparseLtMatmul, &handle_, &plan_, &alpha_, a.data, b.data, &beta_, c.data,
                           const_cast<void*>(d.data), workspace_.data(), &stream, 1);
  }

 private:
  bool is_left() const { return operands_.problem().structure.side == Operand::A; }

  PeerViews views_of(int set) const {
    PeerViews views = operands_.peer_views(set);
    (is_left() ? views.a : views.b).data = compressed_[set % compressed_.size()].data();
    return views;
  }

  Status plan() {
    const auto [a, b, c, d] = operands_.peer_views(0);
    KUKRI_TRY(KUKRI_SPARSE_LT(cusparseLtInit, &handle_));
    KUKRI_TRY(describe(a, is_left(), a_));
    KUKRI_TRY(describe(b, !is_left(), b_));
    KUKRI_TRY(describe(c, false, c_));
    KUKRI_TRY(describe(d, false, d_));
    const cusparseComputeType sums = is_integer(a.type.element) ? CUSPARSE_COMPUTE_32I : CUSPARSE_COMPUTE_32F;
    KUKRI_TRY(KUKRI_SPARSE_LT(cusparseLtMatmulDescriptorInit, &handle_, &product_, CUSPARSE_OPERATION_NON_TRANSPOSE,
                              CUSPARSE_OPERATION_NON_TRANSPOSE, &a_, &b_, &c_, &d_, sums));
    KUKRI_TRY(KUKRI_SPARSE_LT(cusparseLtMatmulAlgSelectionInit, &handle_, &selection_, &product_,
                              CUSPARSELT_MATMUL_ALG_DEFAULT));
    KUKRI_TRY(KUKRI_SPARSE_LT(cusparseLtMatmulPlanInit, &handle_, &plan_, &product_, &selection_));
    planned_ = true;
    return {};
  }

  Status describe(const AnyView& view, bool is_sparse, cusparseLtMatDescriptor_t& matrix) const {
    constexpr u32 kAlignment = 16;
    const cudaDataType type = cuda_type(view.type.element);
    const cusparseOrder_t order = view.type.layout == RowMajor ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
    KUKRI_TRY(is_sparse
                  ? KUKRI_SPARSE_LT(cusparseLtStructuredDescriptorInit, &handle_, &matrix, view.rows, view.columns,
                                    view.ld, kAlignment, type, order, CUSPARSELT_SPARSITY_50_PERCENT)
                  : KUKRI_SPARSE_LT(cusparseLtDenseDescriptorInit, &handle_, &matrix, view.rows, view.columns, view.ld,
                                    kAlignment, type, order));
    const auto count = static_cast<int>(view.batch_count);
    KUKRI_TRY(KUKRI_SPARSE_LT(cusparseLtMatDescSetAttribute, &handle_, &matrix, CUSPARSELT_MAT_NUM_BATCHES, &count,
                              sizeof count));
    return KUKRI_SPARSE_LT(cusparseLtMatDescSetAttribute, &handle_, &matrix, CUSPARSELT_MAT_BATCH_STRIDE,
                           &view.batch_stride, sizeof view.batch_stride);
  }

  Status reserve_workspace() {
    std::size_t bytes = 0;
    KUKRI_TRY(KUKRI_SPARSE_LT(cusparseLtMatmulGetWorkspace, &handle_, &plan_, &bytes));
    if (bytes > workspace_.size()) workspace_ = util::DeviceBuffer<char>(bytes);
    return {};
  }

  cusparseLtHandle_t handle_{};
  cusparseLtMatDescriptor_t a_{};
  cusparseLtMatDescriptor_t b_{};
  cusparseLtMatDescriptor_t c_{};
  cusparseLtMatDescriptor_t d_{};
  cusparseLtMatmulDescriptor_t product_{};
  cusparseLtMatmulAlgSelection_t selection_{};
  cusparseLtMatmulPlan_t plan_{};
  const Operands& operands_;
  std::vector<util::DeviceBuffer<char>> compressed_;
  util::DeviceBuffer<char> workspace_{0};
  f32 alpha_;
  f32 beta_;
  bool planned_ = false;
};

}  // namespace
}  // namespace sparse_lt

std::vector<Contender> cusparselt_contenders(const Operands& operands) {
  if (sparse_lt::opened() == nullptr) return {};
  const auto product = std::make_shared<sparse_lt::Product>(operands);
  if (!product->search().ok()) return {};
  return {[product](int set, cudaStream_t stream) { return product->run(set, stream); }};
}

}  // namespace kukri::profiler

#else

std::vector<kukri::profiler::Contender> kukri::profiler::cusparselt_contenders(const Operands& /*operands*/) {
  return {};
}

#endif
