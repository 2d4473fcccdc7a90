// Copies of a matrix in the C API.
#include <kukri/library/gemm.h>

#include "c_api/boundary.h"

namespace kukri::library::c_api {
namespace {

Status read_copy(const kukri_copy_args* given, kukri_copy_args& args, AnyView& source, AnyView& target) {
  KUKRI_TRY(read_versioned(given, args));
  KUKRI_TRY(read_tensor("source", args.source, {args.rows, args.columns, 1}, Role::Input, source));
  return read_tensor("target", args.target, {args.rows, args.columns, 1}, Role::Output, target);
}

Status repack_matrix(const kukri_copy_args* given) {
  kukri_copy_args args;
  AnyView source;
  AnyView target;
  KUKRI_TRY(read_copy(given, args, source, target));
  return repack(source, target, {.stream = args.stream});
}

Status quantize_matrix(const kukri_copy_args* given) {
  kukri_copy_args args;
  AnyView source;
  AnyView target;
  KUKRI_TRY(read_copy(given, args, source, target));
  if (args.block != 0 && args.block != 128)
    return {StatusCode::InvalidArgument, "block is %lld; it must be 0 or 128", s64{args.block}};
  KUKRI_TRY(check_enum("columns", args.columns, 0, kMaxExtent));
  const Extents blocks{args.rows, args.block > 0 ? detail::ceil_div<s64>(args.columns, args.block) : 1, 1};
  AnyView scales;
  KUKRI_TRY(read_tensor("scales", args.scales, blocks, Role::Output, scales));
  return quantize(source, target, scales, {.stream = args.stream});
}

}  // namespace
}  // namespace kukri::library::c_api

kukri_status kukri_repack(const kukri_copy_args* args) {
  using namespace kukri::library::c_api;
  return at_boundary([&] { return repack_matrix(args); });
}

kukri_status kukri_quantize(const kukri_copy_args* args) {
  using namespace kukri::library::c_api;
  return at_boundary([&] { return quantize_matrix(args); });
}
