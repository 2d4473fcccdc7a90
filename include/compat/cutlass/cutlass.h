/// @file
/// CUTLASS 2.x's macros and status codes. docs/cutlass-2x.md tells what this folder covers.
#pragma once

#include <cuda_runtime_api.h>
#include <kukri/core/macros.h>

#include <cassert>
#include <cstddef>
#include <cstdint>

#define CUTLASS_HOST_DEVICE KUKRI_HOST_DEVICE
#define CUTLASS_DEVICE KUKRI_DEVICE
#define CUTLASS_PRAGMA_UNROLL KUKRI_UNROLL
#define CUTLASS_PRAGMA_NO_UNROLL KUKRI_UNROLL_BY(1)
#define CUTLASS_UNUSED(value) static_cast<void>(value)
#define CUTLASS_ASSERT(condition) assert(condition)

namespace cutlass {

enum class Status {
  kSuccess,
  kErrorMisalignedOperand,
  kErrorInvalidDataType,
  kErrorInvalidLayout,
  kErrorInvalidProblem,
  kErrorNotSupported,
  kErrorWorkspaceNull,
  kErrorInternal,
  kErrorArchMismatch,
  kErrorInsufficientDriver,
  kErrorMemoryAllocation,
  kInvalid,
};

KUKRI_HOST_DEVICE const char* cutlassGetStatusString(Status status) {
  constexpr const char* kTexts[] = {"Success",
                                    "an operand is misaligned",
                                    "a data type is invalid",
                                    "a layout is invalid",
                                    "the problem is invalid",
                                    "the operation is not supported",
                                    "the workspace is null",
                                    "a CUDA call failed",
                                    "the program was not compiled for this GPU",
                                    "the driver is too old",
                                    "memory could not be allocated"};
  return status >= Status::kSuccess && status < Status::kInvalid ? kTexts[static_cast<int>(status)] : "invalid status";
}

}  // namespace cutlass
