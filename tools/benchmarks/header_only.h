/// @file
/// The header-only `gemm()`, for callers that the host compiler builds.
#pragma once

#include <kukri/core/matrix_view.h>
#include <kukri/core/status.h>
#include <kukri/device/options.h>

namespace kukri::benchmarks {

struct Views {
  MatrixView<const bf16, RowMajor> a;
  MatrixView<const bf16, ColumnMajor> b;
  MatrixView<bf16, RowMajor> d;
};

Status header_only_gemm(const Views& views, const Options& options);

}  // namespace kukri::benchmarks
