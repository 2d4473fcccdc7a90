/// @file
/// Elements whose type is a run-time value. `cf64` holds every value of every type exactly.
#pragma once

#include <kukri/core/convert.h>
#include <kukri/core/matrix_view.h>

namespace kukri::util {

/// The element at an index of an array.
KUKRI_HOST_DEVICE cf64 load_element(DataType type, const void* data, s64 index) {
  switch (type) {
#define KUKRI_X(enumerator, T) \
  case DataType::enumerator:   \
    return convert<cf64>(static_cast<const T*>(data)[index]);
    KUKRI_DATA_TYPES(KUKRI_X)
#undef KUKRI_X
  }
  return {};
}

/// A real type drops the imaginary part.
template <class T>
KUKRI_HOST_DEVICE T narrow(cf64 value) {
  if constexpr (is_complex(kDataTypeOf<T>)) {
    return convert<T>(value);
  } else {
    return convert<T>(value.x);
  }
}

KUKRI_HOST_DEVICE void store_element(DataType type, void* data, s64 index, cf64 value) {
  switch (type) {
#define KUKRI_X(enumerator, T)                                                                \
  case DataType::enumerator:                                                                  \
    static_cast<T*>(data)[index] = narrow<T>(value); /* NOLINT(bugprone-macro-parentheses) */ \
    return;
    KUKRI_DATA_TYPES(KUKRI_X)
#undef KUKRI_X
  }
}

/// An element of a view. A view of one matrix serves every `batch`.
KUKRI_HOST_DEVICE cf64 load_element(const AnyView& view, s64 row, s64 column, s64 batch = 0) {
  const cf64 value =
      load_element(view.type.element, view.data, view.offset(row, column, view.batch_count > 1 ? batch : 0));
  return {value.x, view.type.conjugate ? -value.y : value.y};
}

}  // namespace kukri::util
