/// @file
/// The kinds of convolutions. The algorithm and the support of strides are hints.
#pragma once

#include <cutlass/gemm/gemm.h>
#include <cutlass/layout/tensor.h>

namespace cutlass::conv {

enum class Operator { kFprop, kDgrad, kWgrad };
enum class Mode { kCrossCorrelation, kConvolution };
enum class IteratorAlgorithm { kAnalytic, kOptimized, kFixedChannels, kFewChannels, kFixedStrideDilation };
enum class StrideSupport { kStrided, kUnity, kFixed };
enum class SplitKMode { kNone, kSerial, kParallel };
enum class GroupMode { kNone, kSingleGroup, kMultipleGroup, kDepthwise };

namespace threadblock {

template <int kBand = 1>
struct StridedDgradIdentityThreadblockSwizzle {};

struct StridedDgradHorizontalThreadblockSwizzle {};

}  // namespace threadblock
}  // namespace cutlass::conv
