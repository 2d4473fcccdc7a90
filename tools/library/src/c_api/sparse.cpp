// Compressed 2:4 matrices in the C API.
#include <kukri/library/gemm.h>

#include "c_api/boundary.h"

namespace kukri::library::c_api {
namespace {

Status read_sparse(const kukri_sparse_args* given, kukri_sparse_args& args, AnyOperand& sparse) {
  KUKRI_TRY(read_versioned(given, args));
  KUKRI_TRY(check_enum("dense.type", args.dense.type, KUKRI_F16, KUKRI_CF64));
  sparse = {{{element_of(args.dense.type)}, args.compressed, args.rows, args.k, 0, args.batch_count}, {.sparse = true}};
  return detail::check_sparse(sparse);
}

/// Calls `convert(dense, sparse, options)`.
template <class Convert>
kukri_status with_both_forms(const kukri_sparse_args* given, Convert convert) {
  return at_boundary([&] {
    kukri_sparse_args args;
    AnyOperand sparse;
    KUKRI_TRY(read_sparse(given, args, sparse));
    AnyView dense;
    KUKRI_TRY(read_tensor("dense", args.dense, {args.rows, args.k, args.batch_count}, Role::Output, dense));
    return convert(dense, sparse, Options{.stream = args.stream});
  });
}

Status count_compressed(const kukri_sparse_args* given, size_t* bytes) {
  kukri_sparse_args args;
  AnyOperand sparse;
  KUKRI_TRY(read_sparse(given, args, sparse));
  if (bytes == nullptr) return {StatusCode::InvalidArgument, "bytes is null"};
  *bytes = compressed_bytes(sparse);
  return {};
}

Status read_header(const void* compressed, size_t bytes, kukri_sparse_args* given) {
  kukri_sparse_args args;
  KUKRI_TRY(read_versioned(given, args));
  AnyOperand sparse;
  KUKRI_TRY(describe_compressed(compressed, compressed != nullptr ? bytes : 0, sparse));
  args.rows = sparse.view.rows;
  args.k = sparse.view.columns;
  args.batch_count = sparse.view.batch_count;
  args.dense.type = KUKRI_F16 + static_cast<int>(sparse.view.type.element);
  write_versioned(args, given);
  return {};
}

}  // namespace
}  // namespace kukri::library::c_api

kukri_status kukri_compressed_bytes(const kukri_sparse_args* args, size_t* bytes) {
  using namespace kukri::library::c_api;
  return at_boundary([&] { return count_compressed(args, bytes); });
}

kukri_status kukri_compress(const kukri_sparse_args* args) {
  return kukri::library::c_api::with_both_forms(args, kukri::library::compress);
}

kukri_status kukri_prune(const kukri_sparse_args* args) {
  return kukri::library::c_api::with_both_forms(args, kukri::library::prune);
}

kukri_status kukri_decompress(const kukri_sparse_args* args) {
  return kukri::library::c_api::with_both_forms(args, [](const auto& dense, const auto& sparse, const auto& options) {
    return kukri::library::decompress(sparse, dense, options);
  });
}

kukri_status kukri_describe_compressed(const void* compressed, size_t bytes, kukri_sparse_args* args) {
  using namespace kukri::library::c_api;
  return at_boundary([&] { return read_header(compressed, bytes, args); });
}
