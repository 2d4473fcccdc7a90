#include <fmt/core.h>
#include <kukri/library/operation.h>
#include <kukri/util/any_element.h>

namespace kukri::library {
namespace {

detail::Call plain_call(const AnyView& a, const AnyView& b, const AnyView& d) {
  return {.signature = {.a = a.type, .b = b.type, .port_count = 1, .ports = {{PortKind::Store, d.type}}},
          .a = a,
          .b = b,
          .ports = {d}};
}

bool is_s32(double value) { return convert<s32>(value) == value; }

template <class Scalar>
Operation scaled(detail::Call call, cf64 alpha, cf64 beta) {
  LinearCombination<Scalar> functor{util::narrow<Scalar>(alpha), util::narrow<Scalar>(beta)};
  detail::skip_unused_operands(functor, call);
  call.functor = &functor;
  return {call, {fmt::format("kukri::LinearCombination<kukri::{}>", name_of(kDataTypeOf<Scalar>)), ""}, sizeof functor};
}

}  // namespace

Operation make_operation(const AnyView& a, const AnyView& b, const AnyView& d) {
  const Identity functor;
  detail::Call call = plain_call(a, b, d);
  call.functor = &functor;
  return {call, {"kukri::Identity", ""}, sizeof functor};
}

Operation make_operation(const AnyView& a, const AnyView& b, const AnyView& d, cf64 alpha, cf64 beta,
                         const AnyView& c) {
  const bool complex = is_complex(d.type.element);
  const bool reads_c = beta.x != 0 || (complex && beta.y != 0);
  if (!reads_c && alpha.x == 1 && (!complex || alpha.y == 0)) return make_operation(a, b, d);
  detail::Call call = plain_call(a, b, d);
  if (reads_c) {
    call.signature.port_count = 2;
    call.signature.ports[1] = std::exchange(call.signature.ports[0], {PortKind::PerElement, c.type});
    call.ports[1] = std::exchange(call.ports[0], c);
  }
  switch (d.type.element) {
    case DataType::F64:
      return scaled<f64>(call, alpha, beta);
    case DataType::CF32:
      return scaled<cf32>(call, alpha, beta);
    case DataType::CF64:
      return scaled<cf64>(call, alpha, beta);
    default:
      if (is_integer(d.type.element) && is_s32(alpha.x) && is_s32(beta.x)) return scaled<s32>(call, alpha, beta);
      return d.type.element == DataType::S32 ? scaled<f64>(call, alpha, beta) : scaled<f32>(call, alpha, beta);
  }
}

}  // namespace kukri::library
