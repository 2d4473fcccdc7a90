/// @file
/// Element types, as C++ types and as values.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <kukri/core/utility.h>

namespace kukri {

using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;

/// Calls `X(enumerator, type)` for every element type.
#define KUKRI_DATA_TYPES(X) X(F16, f16) X(BF16, bf16) X(F32, f32)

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

#define KUKRI_X(enumerator, type)                            \
  template <>                                                \
  struct DataTypeOf<type> {                                  \
    static constexpr DataType kValue = DataType::enumerator; \
  };                                                         \
  template <>                                                \
  struct TypeOf<DataType::enumerator> {                      \
    using Type = type;                                       \
  };
KUKRI_DATA_TYPES(KUKRI_X)
#undef KUKRI_X

}  // namespace detail

template <class T>
inline constexpr DataType kDataTypeOf = detail::DataTypeOf<detail::Mutable<T>>::kValue;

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

}  // namespace kukri
