/// @file
/// Operands for the tests of the CUTLASS 2.x layer. Each class there compiles one small kernel.
#pragma once

#define KUKRI_CUTLASS_CONFIG .copy = kukri::Copy::Registers, .tile = {32, 32}, .stages = 1

#include <cutlass/gemm/device/gemm.h>
#include <cutlass/util/host_tensor.h>
#include <cutlass/util/reference/host/tensor_fill.h>
#include <gtest/gtest.h>

#include <functional>

namespace compat_test {

using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;
using cutlass::Status;

constexpr int kM = 37;
constexpr int kN = 22;
constexpr int kK = 50;

/// Whole numbers from -3 to 3.
template <class Element, class Layout>
cutlass::HostTensor<Element, Layout> random_tensor(int rows, int columns, int seed) {
  cutlass::HostTensor<Element, Layout> tensor({rows, columns});
  cutlass::reference::host::TensorFillRandomUniform(tensor.host_view(), seed, 4, -4, 0);
  tensor.sync_device();
  return tensor;
}

template <class Tensor>
double at(const Tensor& tensor, int row, int column) {
  return cutlass::detail::value_at(tensor.host_ref(), {row, column});
}

/// The matrices of a batch are stacked along the rows of A and D, and the columns of B.
template <class Gemm>
struct Operands {
  int count = 1;
  using A = typename Gemm::ElementA;
  using B = typename Gemm::ElementB;
  using C = typename Gemm::ElementC;
  cutlass::HostTensor<A, typename Gemm::LayoutA> a = random_tensor<A, typename Gemm::LayoutA>(count * kM, kK, 1);
  cutlass::HostTensor<B, typename Gemm::LayoutB> b = random_tensor<B, typename Gemm::LayoutB>(kK, count* kN, 2);
  cutlass::HostTensor<C, typename Gemm::LayoutC> c = random_tensor<C, typename Gemm::LayoutC>(count * kM, kN, 3);
  cutlass::HostTensor<C, typename Gemm::LayoutC> d = random_tensor<C, typename Gemm::LayoutC>(count * kM, kN, 4);

  template <class Same = Gemm>
  typename Same::Arguments arguments(typename Same::EpilogueOutputOp::Params epilogue, int slices = 1) {
    return {{kM, kN, kK}, a.device_ref(), b.device_ref(), c.device_ref(), d.device_ref(), epilogue, slices};
  }

  /// Whether D is `expected(sum, c)`.
  testing::AssertionResult gave(const std::function<double(double, double)>& expected, double tolerance = 0) {
    d.sync_host();
    for (int i = 0; i < count * kM * kN; ++i) {
      const int row = i / kN;
      const int column = i % kN;
      double sum = 0;
      for (int k = 0; k < kK; ++k) sum += at(a, row, k) * at(b, k, row / kM * kN + column);
      const double wanted = expected(sum, at(c, row, column));
      if (!(std::abs(at(d, row, column) - wanted) <= tolerance))
        return testing::AssertionFailure()
               << at(d, row, column) << " for " << wanted << " at " << row << ", " << column;
    }
    return testing::AssertionSuccess();
  }
};

inline double two_less_one(double sum, double c) { return 2 * sum - c; }

}  // namespace compat_test
