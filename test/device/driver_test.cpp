#include <cuda.h>
#include <gtest/gtest.h>
#include <kukri/device/driver.h>

#include <type_traits>

namespace kukri::test::driver_test {
namespace {

using namespace kukri::detail;

template <class Ours, class Theirs>
constexpr bool passed_alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs> && !std::is_same_v<Ours, Theirs>) {
    return passed_alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): either may be a pointer.
    return sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs);
  }
}

template <class Result, class... Ours, class... Theirs>
constexpr bool called_alike(Result (* /*ours*/)(Ours...), CUresult (* /*theirs*/)(Theirs...)) {
  return passed_alike<Result, CUresult>() && (passed_alike<Ours, Theirs>() && ...);
}

TEST(Driver, IsDeclaredWithItsParameters) {
  constexpr Driver kOurs{};
  EXPECT_TRUE(called_alike(kOurs.encode_map, decltype(&cuTensorMapEncodeTiled){}));
  EXPECT_TRUE(called_alike(kOurs.context_id, decltype(&cuCtxGetId){}));
  EXPECT_TRUE(called_alike(kOurs.context_resource, decltype(&cuCtxGetDevResource){}));
  EXPECT_TRUE(called_alike(kOurs.stream_context, decltype(&cuStreamGetCtx){}));
  EXPECT_TRUE(called_alike(kOurs.push_context, decltype(&cuCtxPushCurrent){}));
  EXPECT_TRUE(called_alike(kOurs.pop_context, decltype(&cuCtxPopCurrent){}));
  EXPECT_EQ(offsetof(SmResource, count), offsetof(CUdevResource, sm.smCount));
}

TEST(Driver, IsDeclaredWithItsConstants) {
  EXPECT_EQ(static_cast<u32>(MapElement::U8), CU_TENSOR_MAP_DATA_TYPE_UINT8);
  EXPECT_EQ(static_cast<u32>(MapElement::U16), CU_TENSOR_MAP_DATA_TYPE_UINT16);
  EXPECT_EQ(static_cast<u32>(MapElement::U32), CU_TENSOR_MAP_DATA_TYPE_UINT32);
  EXPECT_EQ(static_cast<u32>(MapElement::U64), CU_TENSOR_MAP_DATA_TYPE_UINT64);
  EXPECT_EQ(static_cast<u32>(MapElement::Tf32), CU_TENSOR_MAP_DATA_TYPE_TFLOAT32);
  EXPECT_EQ(static_cast<u32>(MapInterleave::None), CU_TENSOR_MAP_INTERLEAVE_NONE);
  EXPECT_EQ(static_cast<u32>(MapSwizzle::None), CU_TENSOR_MAP_SWIZZLE_NONE);
  EXPECT_EQ(static_cast<u32>(MapSwizzle::Bytes32), CU_TENSOR_MAP_SWIZZLE_32B);
  EXPECT_EQ(static_cast<u32>(MapSwizzle::Bytes64), CU_TENSOR_MAP_SWIZZLE_64B);
  EXPECT_EQ(static_cast<u32>(MapSwizzle::Bytes128), CU_TENSOR_MAP_SWIZZLE_128B);
  EXPECT_EQ(static_cast<u32>(MapPromotion::Bytes128), CU_TENSOR_MAP_L2_PROMOTION_L2_128B);
  EXPECT_EQ(static_cast<u32>(MapPromotion::Bytes256), CU_TENSOR_MAP_L2_PROMOTION_L2_256B);
  EXPECT_EQ(static_cast<u32>(MapFill::Zeros), CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  EXPECT_EQ(static_cast<u32>(ResourceType::Sms), CU_DEV_RESOURCE_TYPE_SM);
}

}  // namespace
}  // namespace kukri::test::driver_test
