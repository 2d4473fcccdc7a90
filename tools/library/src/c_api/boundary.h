/// @file
/// What stands between C callers and the C++ library.
#pragma once

#include <kukri.h>
#include <kukri/core/matrix_view.h>
#include <kukri/core/status.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <exception>

namespace kukri::library::c_api {

/// Keeps a failure for `kukri_last_error()`.
kukri_status report(const Status& status) noexcept;

/// Runs `body()`, which returns a Status, and lets no exception out.
template <class Body>
kukri_status at_boundary(Body body) noexcept {
  try {
    return report(body());
  } catch (const std::exception& error) {
    return report({StatusCode::NotSupported, "the call could not be completed: %s", error.what()});
  }
}

/// The size that the struct had when it was first released.
constexpr size_t first_size(const kukri_gemm_args* /*args*/) {
  return offsetof(kukri_gemm_args, d_scale) + sizeof(kukri_tensor);
}
constexpr size_t first_size(const kukri_launch_args* /*args*/) {
  return offsetof(kukri_launch_args, d_scale) + sizeof(void*);
}
constexpr size_t first_size(const kukri_pack_args* /*args*/) {
  return offsetof(kukri_pack_args, stream) + sizeof(void*);
}
constexpr size_t first_size(const kukri_sparse_args* /*args*/) {
  return offsetof(kukri_sparse_args, stream) + sizeof(void*);
}
constexpr size_t first_size(const kukri_copy_args* /*args*/) {
  return offsetof(kukri_copy_args, stream) + sizeof(void*);
}

/// Copies a struct that starts with its size. The fields that an earlier release lacks become zero. One from a later
/// release is accepted if the fields that it adds are zero.
template <class Args>
Status read_versioned(const Args* given, Args& args) {
  constexpr size_t kMostBytes = 1 << 16;
  if (given == nullptr) return {StatusCode::InvalidArgument, "args is null"};
  const size_t size = given->size;
  const size_t known = std::min(size, sizeof args);
  if (size < first_size(given) || size > kMostBytes || known % alignof(Args) != 0)
    return {StatusCode::InvalidArgument, "args->size is %zu; set it to the struct's size", size};
  const char* const bytes = reinterpret_cast<const char*>(given);
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; }))
    return {StatusCode::NotSupported, "args sets fields of a later release than this one, %s", kukri_version()};
  args = {};
  std::memcpy(&args, given, known);
  return {};
}

/// Copies back what `read_versioned()` gave, as far as the caller's struct reaches.
template <class Args>
void write_versioned(const Args& args, Args* given) {
  std::memcpy(given, &args, std::min(given->size, sizeof args));
}

inline Status check_enum(const char* name, s64 value, s64 least, s64 most) {
  if (least <= value && value <= most) return {};
  return {StatusCode::InvalidArgument, "%s is %lld; it must be from %lld to %lld", name, value, least, most};
}

/// For a `kukri_type` other than `KUKRI_ABSENT`.
inline DataType element_of(s64 type) { return static_cast<DataType>(type - KUKRI_F16); }

inline bool given(const kukri_tensor& tensor) { return tensor.type != KUKRI_ABSENT || tensor.data != nullptr; }
inline bool given(const kukri_indices& indices) { return indices.bytes != 0 || indices.data != nullptr; }

struct Extents {
  s64 rows;
  s64 columns;
  s64 batch_count;
};

enum class Role { Input, Output, EpilogueInput };

Status read_tensor(const char* name, const kukri_tensor& tensor, Extents extents, Role role, AnyView& view);

}  // namespace kukri::library::c_api
