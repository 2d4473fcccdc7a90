/// @file
/// The host side of a `Sparse` operand.
#pragma once

#include <kukri/device/stored_header.h>
#include <kukri/operand/matrix_plan.h>
#include <kukri/sparse/operand.h>

namespace kukri::detail {

inline Status check_version(const char* name, const SparseHeader& found) {
  if (found.magic != found.kMagic)
    return {StatusCode::InvalidArgument, "%s does not start with the header of a compressed 2:4 matrix", name};
  if (found.version == found.kVersion) return {};
  return {StatusCode::NotSupported, "%s has format version %u, but this release reads only version %u", name,
          found.version, found.kVersion};
}

inline bool names_a_type(const SparseHeader& header) {
  return header.type - 1 <= static_cast<u32>(DataType::U8) && can_be_sparse(static_cast<DataType>(header.type - 1));
}

/// Where the host can tell; see `check_stored_header()`.
KUKRI_HIDDEN inline Status check_sparse_header(const char* name, const AnyView& sparse, cudaStream_t stream) {
  const SparseHeader expected = SparseHeader::of(sparse);
  return check_stored_header(sparse.data, expected, stream, [&](const SparseHeader& found) -> Status {
    KUKRI_TRY(check_version(name, found));
    if (__builtin_memcmp(&found, &expected, sizeof(u64) * SparseHeader::kUsedWords) == 0) return {};
    return {StatusCode::InvalidArgument,
            "%s was compressed from %lld x %lld lines of %lld %s, but is used as %lld x %lld lines of %lld %s",
            name,
            found.batch_count,
            found.lines,
            found.depth,
            names_a_type(found) ? name_of(static_cast<DataType>(found.type - 1)) : "unknown elements",
            expected.batch_count,
            expected.lines,
            expected.depth,
            name_of(sparse.type.element)};
  });
}

/// The kernel compares the header again, and finds the number of matrices in the slot's value.
KUKRI_HIDDEN inline Status bind_sparse(Binding& binding, int matrix, Slot& slot) {
  const Tensor& tensor = binding.call.tensors[matrix];
  if (binding.call.shape().k > 0)
    KUKRI_TRY(check_sparse_header(tensor.name, tensor.view, binding.launch.options.stream));
  return bind_matrix(binding, matrix, slot);
}

KUKRI_HIDDEN inline void describe_sparse(const AnyView& view, Place place, Call& call) {
  static constexpr TensorPlanner kPlanner{.check = check_records, .bind = bind_sparse};
  call.add_operand(place, view, kPlanner).keep(view.batch_count);
}

template <class T, Layout kLayout>
void describe(const Sparse<T, kLayout>& operand, Place place, Call& call) {
  describe_sparse(operand.extents(), place, call);
}

}  // namespace kukri::detail
