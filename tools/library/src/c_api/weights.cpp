// Packed weights in the C API.
#include <kukri/library/gemm.h>

#include "c_api/boundary.h"

namespace kukri::library::c_api {
namespace {

static_assert(KUKRI_WEIGHTS_NF4 == static_cast<int>(WeightType::NF4));

Status read_target(const kukri_pack_args* given, kukri_pack_args& args, AnyOperand& weights) {
  KUKRI_TRY(read_versioned(given, args));
  KUKRI_TRY(check_enum("scales.type", args.scales.type, KUKRI_F16, KUKRI_BF16));
  const auto element = static_cast<DataType>(args.scales.type - KUKRI_F16);
  weights = {{{element, ColumnMajor}, args.packed, args.k, args.n, 0, args.batch_count},
             {.weights = {static_cast<WeightType>(args.format.type), args.format.group, args.format.zero_points != 0}}};
  return detail::check_weights(weights);
}

Status pack(const kukri_pack_args* given) {
  kukri_pack_args args;
  AnyOperand weights;
  KUKRI_TRY(read_target(given, args, weights));
  const WeightFormat& format = weights.form.weights;
  const Extents values{detail::ceil_div<s64>(args.k * detail::WeightRecord(format).bits, 8), args.n, args.batch_count};
  const Extents groups{format.group > 0 ? detail::ceil_div<s64>(args.k, format.group) : 1, args.n, args.batch_count};
  PlainWeights plain{.zero_points = {.data = args.zero_points.data}};
  KUKRI_TRY(read_tensor("values", args.values, values, Role::Input, plain.values));
  KUKRI_TRY(read_tensor("scales", args.scales, groups, Role::Input, plain.scales));
  if (format.zero_points)
    KUKRI_TRY(read_tensor("zero_points", args.zero_points, groups, Role::Input, plain.zero_points));
  return library::pack_weights(plain, weights, {.stream = args.stream});
}

Status unpack(const kukri_pack_args* given, const kukri_tensor* dense) {
  kukri_pack_args args;
  AnyOperand weights;
  KUKRI_TRY(read_target(given, args, weights));
  if (dense == nullptr) return {StatusCode::InvalidArgument, "dense is null"};
  AnyView target;
  KUKRI_TRY(read_tensor("dense", *dense, {args.k, args.n, args.batch_count}, Role::Output, target));
  return library::unpack_weights(weights, target, {.stream = args.stream});
}

Status count_bytes(const kukri_pack_args* given, size_t* bytes) {
  kukri_pack_args args;
  AnyOperand weights;
  KUKRI_TRY(read_target(given, args, weights));
  if (bytes == nullptr) return {StatusCode::InvalidArgument, "bytes is null"};
  *bytes = packed_bytes(weights);
  return {};
}

Status describe(const void* packed, size_t bytes, kukri_pack_args* given) {
  kukri_pack_args args;
  KUKRI_TRY(read_versioned(given, args));
  AnyOperand weights;
  KUKRI_TRY(describe_weights(packed, packed != nullptr ? bytes : 0, weights));
  const WeightFormat& format = weights.form.weights;
  args.k = weights.view.rows;
  args.n = weights.view.columns;
  args.batch_count = weights.view.batch_count;
  args.format = {static_cast<int>(format.type), format.group, format.zero_points};
  args.scales.type = KUKRI_F16 + static_cast<int>(weights.view.type.element);
  write_versioned(args, given);
  return {};
}

}  // namespace
}  // namespace kukri::library::c_api

kukri_status kukri_packed_bytes(const kukri_pack_args* args, size_t* bytes) {
  using namespace kukri::library::c_api;
  return at_boundary([&] { return count_bytes(args, bytes); });
}

kukri_status kukri_pack_weights(const kukri_pack_args* args) {
  using namespace kukri::library::c_api;
  return at_boundary([&] { return pack(args); });
}

kukri_status kukri_unpack_weights(const kukri_pack_args* args, const kukri_tensor* dense) {
  using namespace kukri::library::c_api;
  return at_boundary([&] { return unpack(args, dense); });
}

kukri_status kukri_describe_weights(const void* packed, size_t bytes, kukri_pack_args* args) {
  using namespace kukri::library::c_api;
  return at_boundary([&] { return describe(packed, bytes, args); });
}
