/// @file
/// What stands between C callers and the C++ library.
#pragma once

#include <kukri.h>
#include <kukri/core/matrix_view.h>
#include <kukri/core/status.h>

#include <algorithm>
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

/// Copies a struct that starts with its size. One from a later release is accepted if the fields that it adds are zero.
template <class Args>
Status read_versioned(const Args* given, Args& args) {
  constexpr size_t kMostBytes = 1 << 16;
  if (given == nullptr) return {StatusCode::InvalidArgument, "args is null"};
  if (given->size < sizeof args || given->size > kMostBytes)
    return {StatusCode::InvalidArgument, "args->size is %zu; set it to the struct's size", given->size};
  const char* const bytes = reinterpret_cast<const char*>(given);
  if (std::any_of(bytes + sizeof args, bytes + given->size, [](char byte) { return byte != 0; }))
    return {StatusCode::NotSupported, "args sets fields of a later release than this one, %s", kukri_version()};
  args = *given;
  return {};
}

inline Status check_enum(const char* name, s64 value, s64 least, s64 most) {
  if (least <= value && value <= most) return {};
  return {StatusCode::InvalidArgument, "%s is %lld; it must be from %lld to %lld", name, value, least, most};
}

struct Extents {
  s64 rows;
  s64 columns;
  s64 batch_count;
};

enum class Role { Input, Output, EpilogueInput };

Status read_tensor(const char* name, const kukri_tensor& tensor, Extents extents, Role role, AnyView& view);

}  // namespace kukri::library::c_api
