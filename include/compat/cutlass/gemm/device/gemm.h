/// @file
/// One GEMM.
#pragma once

#include <cutlass/detail/device_gemm.h>

namespace cutlass {
namespace detail {

template <class Types, bool kSplitKSerial, bool kGatherA = false, bool kGatherB = false, bool kScatterD = false>
struct GemmArguments : SingleArguments<Types> {
  using GemmArguments::SingleArguments::SingleArguments;

  auto product() const {
    return indexed<Types, kGatherA, kGatherB, kScatterD>(
        SingleArguments<Types>::product(), {this->gather_A_indices, this->gather_B_indices, this->scatter_D_indices});
  }

  int slices() const { return kSplitKSerial || this->split_k_slices <= 1 ? this->split_k_slices : 0; }
  bool needs_workspace() const { return slices() > 1; }
};

}  // namespace detail

namespace gemm::device {

template <KUKRI_CUTLASS_FIRST_PARAMETERS, KUKRI_CUTLASS_HINTS(GemmIdentityThreadblockSwizzle<>), bool kSerial = false,
          class Math = typename KUKRI_CUTLASS_DEFAULTS::Operator, bool kGatherA = false, bool kGatherB = false,
          bool kScatterD = false, class PermuteD = layout::NoPermute>
struct Gemm : detail::DeviceGemm<KUKRI_CUTLASS_TYPES,
                                 detail::GemmArguments<KUKRI_CUTLASS_TYPES, kSerial, kGatherA, kGatherB, kScatterD>> {
  static_assert(std::is_same_v<PermuteD, layout::NoPermute>,
                "kukri: the CUTLASS 2.x layer does not cover permutations; write an EpiloguePort");
  static constexpr bool kSplitKSerial = kSerial;
};

}  // namespace gemm::device
}  // namespace cutlass
