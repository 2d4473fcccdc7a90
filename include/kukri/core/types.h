/// @file
/// Element types, as C++ types and as values.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <kukri/core/utility.h>

namespace kukri {

using f16 = __half;          ///< IEEE half precision.
using bf16 = __nv_bfloat16;  ///< 8 exponent and 7 fraction bits.
using f32 = float;           ///< IEEE single precision.
using f64 = double;          ///< IEEE double precision.
using e4m3 = __nv_fp8_e4m3;  ///< fp8 up to 448, with no infinity.
using e5m2 = __nv_fp8_e5m2;  ///< fp8 up to 57344.
using cf32 = float2;         ///< The toolkit's `cuFloatComplex`.
using cf64 = double2;        ///< The toolkit's `cuDoubleComplex`.

// clang-format off
/// Calls `X(enumerator, type)` for every element type.
#define KUKRI_DATA_TYPES(X) \
  X(F16, f16) X(BF16, bf16) X(F32, f32) X(F64, f64) X(E4M3, e4m3) X(E5M2, e5m2) \
  X(S8, s8) X(U8, u8) X(S16, s16) X(S32, s32) X(CF32, cf32) X(CF64, cf64)
// clang-format on

/// An element type as a value.
enum class DataType {
#define KUKRI_X(enumerator, type) enumerator,
  KUKRI_DATA_TYPES(KUKRI_X)
#undef KUKRI_X
};

namespace detail {

template <class T>
struct DataTypeOf {
  static_assert(sizeof(T) == 0, "kukri: this is not an element type; kukri/core/types.h lists them");
};
template <DataType kType>
struct TypeOf;
template <class T>
inline constexpr bool kIsElement = false;

#define KUKRI_X(enumerator, type)                            \
  template <>                                                \
  struct DataTypeOf<type> {                                  \
    static constexpr DataType kValue = DataType::enumerator; \
  };                                                         \
  template <>                                                \
  struct TypeOf<DataType::enumerator> {                      \
    using Type = type;                                       \
  };                                                         \
  template <>                                                \
  inline constexpr bool kIsElement<type> = true;
KUKRI_DATA_TYPES(KUKRI_X)
#undef KUKRI_X

}  // namespace detail

/// The value that stands for an element type, const or not.
template <class T>
inline constexpr DataType kDataTypeOf = detail::DataTypeOf<detail::Mutable<T>>::kValue;

/// The element type that a value stands for.
template <DataType kType>
using ElementOf = typename detail::TypeOf<kType>::Type;

/// Bytes per element.
KUKRI_HOST_DEVICE constexpr int size_of(DataType type) {
#define KUKRI_X(enumerator, type) sizeof(type),
  constexpr int kSizes[] = {KUKRI_DATA_TYPES(KUKRI_X)};
#undef KUKRI_X
  return kSizes[static_cast<int>(type)];
}

/// The type's name in this namespace, such as "bf16".
KUKRI_HOST_DEVICE constexpr const char* name_of(DataType type) {
#define KUKRI_X(enumerator, type) #type,
  constexpr const char* kNames[] = {KUKRI_DATA_TYPES(KUKRI_X)};
#undef KUKRI_X
  return kNames[static_cast<int>(type)];
}

/// Whether it is s8, u8, s16 or s32.
KUKRI_HOST_DEVICE constexpr bool is_integer(DataType type) {
  return type == DataType::S8 || type == DataType::U8 || type == DataType::S16 || type == DataType::S32;
}

/// Whether it is cf32 or cf64.
KUKRI_HOST_DEVICE constexpr bool is_complex(DataType type) { return type == DataType::CF32 || type == DataType::CF64; }

/// Whether it is e4m3 or e5m2.
KUKRI_HOST_DEVICE constexpr bool is_fp8(DataType type) { return type == DataType::E4M3 || type == DataType::E5M2; }

}  // namespace kukri
