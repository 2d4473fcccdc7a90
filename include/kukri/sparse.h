/// @file
/// 2:4 sparsity. `gemm()` takes a `Sparse` A or B, which the functions here make.
#pragma once

#include <kukri/gemm.h>

#if __cplusplus >= 202002L
#include <kukri/sparse/kernels.h>
#ifdef KUKRI_HOST_SIDE
#include <kukri/sparse/compress.h>

namespace kukri {

/// Fills the buffer of `sparse`, on `options.stream`, with the two largest in magnitude of every four elements along
/// its lines. Of equal ones the first is kept. `dense` has either layout. The result may be stored, and later releases
/// will read it.
template <class T, Layout kLayout>
KUKRI_HIDDEN Status prune(const AnyView& dense, const Sparse<T, kLayout>& sparse, const Options& options = {}) {
  using namespace detail;
  static_assert(kSame<T, Mutable<T>>, "kukri: only a Sparse of non-const elements can be filled");
  const Compression compression(dense, sparse, options);
  KUKRI_TRY(compression.check(false));
  DeviceInfo device;
  KUKRI_TRY(current_device(device, options.stream));
  return compression.fill(job_handle<FillKernel<Compressor>>(), device);
}

/// The same for a matrix that is 2:4 already. Any other is refused, with its first bad place. It waits for the stream,
/// to find that out.
template <class T, Layout kLayout>
KUKRI_HIDDEN Status compress(const AnyView& dense, const Sparse<T, kLayout>& sparse, const Options& options = {}) {
  using namespace detail;
  const Compression compression(dense, sparse, options);
  KUKRI_TRY(compression.check(false));
  DeviceInfo device;
  KUKRI_TRY(current_device(device, options.stream));
  KUKRI_TRY(compression.find_crowding(job_handle<CrowdingKernel>(), device));
  return prune(dense, sparse, options);
}

/// Writes the matrix that `sparse` stands for to `dense`, on `options.stream`.
template <class T, Layout kLayout, Layout kDenseLayout>
KUKRI_HIDDEN Status decompress(const Sparse<T, kLayout>& sparse,
                               const MatrixView<detail::Mutable<T>, kDenseLayout>& dense, const Options& options = {}) {
  using namespace detail;
  const Compression compression(dense, sparse, options);
  KUKRI_TRY(compression.check(true));
  DeviceInfo device;
  KUKRI_TRY(current_device(device, options.stream));
  return compression.expand(job_handle<DecompressKernel>(), device);
}

}  // namespace kukri
#endif
#endif
