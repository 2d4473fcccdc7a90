/// @file
/// Tags for tile orders. They are hints.
#pragma once

namespace cutlass::gemm::threadblock {

template <int kBand = 1>
struct GemmIdentityThreadblockSwizzle {};

template <int kBand = 1>
struct GemmSplitKIdentityThreadblockSwizzle {};

struct GemmHorizontalThreadblockSwizzle {};
struct GemmBatchedIdentityThreadblockSwizzle {};
struct GemmSplitKHorizontalThreadblockSwizzle {};
struct ThreadblockSwizzleStreamK {};

}  // namespace cutlass::gemm::threadblock
