/// @file
/// The contenders of each of NVIDIA's libraries.
#pragma once

#include <cublas_v2.h>

#include "platform.h"

namespace kukri::profiler {

/// Gives the process's handle, set to a stream.
Status cublas_handle(cudaStream_t stream, cublasHandle_t& handle);

Status status_of(cublasStatus_t status);
cudaDataType cuda_type(DataType type);

/// For the plain product.
std::vector<Contender> cublas_contenders(const Operands& operands);

/// cuBLAS's own SYRK, TRMM and the like where it has them, and else its plain product.
std::vector<Contender> level3_contenders(const Operands& operands);

/// cuSPARSELt after its search. None unless it is installed, and its header was when the profiler was built.
std::vector<Contender> cusparselt_contenders(const Operands& operands);

/// None unless cuDNN 9 is installed, and its header was when the profiler was built.
std::vector<Contender> cudnn_contenders(const Operands& operands);

}  // namespace kukri::profiler
