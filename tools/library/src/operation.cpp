#include <cxxabi.h>
#include <fmt/core.h>
#include <kukri/library/operation.h>
#include <kukri/util/any_element.h>

#include <memory>

namespace kukri::library {
namespace {

bool is_s32(double value) { return convert<s32>(value) == value; }

template <class Scalar>
Operation scaled(detail::Call call, cf64 alpha, cf64 beta) {
  LinearCombination<Scalar> functor{util::narrow<Scalar>(alpha), util::narrow<Scalar>(beta)};
  detail::skip_unused_operands(functor, call);
  call.functor = &functor;
  call.functor_cost = functor.kCost;
  return {call, {fmt::format("kukri::LinearCombination<kukri::{}>", name_of(kDataTypeOf<Scalar>)), ""}, sizeof functor};
}

}  // namespace

std::string internal::type_name(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                    std::free);
  return name.get();
}

Operation make_operation(const AnyOperand& a, const AnyOperand& b, const AnyView& d) {
  const Identity functor;
  detail::Call call(a, b);
  call.add_port({PortKind::Store, d.type}, {d});
  call.functor = &functor;
  return {call, {"kukri::Identity", ""}, sizeof functor};
}

Operation make_operation(const AnyOperand& a, const AnyOperand& b, const AnyView& d, cf64 alpha, cf64 beta,
                         const AnyView& c) {
  const bool complex = is_complex(d.type.element);
  const bool reads_c = beta.x != 0 || (complex && beta.y != 0);
  if (!reads_c && alpha.x == 1 && (!complex || alpha.y == 0)) return make_operation(a, b, d);
  detail::Call call(a, b);
  if (reads_c) call.add_port({PortKind::PerElement, c.type}, {c});
  call.add_port({PortKind::Store, d.type}, {d});
  if (is_integer(d.type.element) && is_s32(alpha.x) && is_s32(beta.x)) return scaled<s32>(call, alpha, beta);
  const auto has_doubles = [](const AnyView& view) {
    return view.type.element == DataType::F64 || view.type.element == DataType::CF64;
  };
  if (has_doubles(a.view) || has_doubles(d) || (reads_c && has_doubles(c)) || d.type.element == DataType::S32)
    return (complex ? scaled<cf64> : scaled<f64>)(call, alpha, beta);
  return (complex ? scaled<cf32> : scaled<f32>)(call, alpha, beta);
}

}  // namespace kukri::library
