#include <cxxabi.h>
#include <fmt/core.h>
#include <kukri/library/operation.h>
#include <kukri/util/any_element.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <tuple>

#include "operand_table.h"
#include "registry.h"

namespace kukri::library {
namespace {

bool is_s32(double value) { return convert<s32>(value) == value; }

template <class Scalar>
Operation scaled(const AnyOperand& a, const AnyOperand& b, detail::AnyEpilogue& epilogue, cf64 alpha, cf64 beta) {
  static const FunctorSource source{fmt::format("kukri::LinearCombination<kukri::{}>", name_of(kDataTypeOf<Scalar>)),
                                    ""};
  LinearCombination<Scalar> functor{util::narrow<Scalar>(alpha), util::narrow<Scalar>(beta)};
  epilogue.set_functor(functor, a.view.columns);
  return {a, b, epilogue, source, sizeof functor};
}

const internal::OperationKind& find_kind(const AnyOperand& a, const AnyOperand& b, const detail::AnyEpilogue& epilogue,
                                         const FunctorSource& functor, std::size_t bytes) {
  using internal::hash_of;
  static internal::Registry<std::tuple<Signature, OperandForm, OperandForm, std::size_t, std::string, std::string>,
                            internal::OperationKind>
      kinds;
  Signature signature{a.view.type, b.view.type, detail::needs_of(a.form), detail::needs_of(b.form),
                      epilogue.port_count};
  std::ranges::copy(epilogue.types, signature.ports);
  const u64 hash = hash_of(signature.a.element, signature.a.layout, signature.b.layout, signature.d().element,
                           signature.port_count, functor.type, functor.code);
  return kinds.get(hash, std::tie(signature, a.form, b.form, bytes, functor.type, functor.code),
                   [&] { return internal::OperationKind{signature, a.form, b.form, functor, bytes}; });
}

}  // namespace

Operation::Operation(const AnyOperand& a, const AnyOperand& b, const detail::AnyEpilogue& epilogue,
                     const FunctorSource& functor, std::size_t functor_bytes)
    : kind_(&find_kind(a, b, epilogue, functor, functor_bytes)), state_(functor_bytes) {
  std::memcpy(state_.data(), epilogue.functor, functor_bytes);
  detail::describe_operands(a, b, call_);
  detail::describe_epilogue(epilogue, kind_->signature, call_);
}

std::string internal::type_name(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                    std::free);
  return name.get();
}

Operation make_operation(const AnyOperand& a, const AnyOperand& b, const AnyView& d) {
  static const FunctorSource source{"kukri::Identity", ""};
  const Identity functor;
  detail::AnyEpilogue epilogue{.functor = &functor};
  epilogue.add_port({PortKind::Store, d.type}, {d});
  return {a, b, epilogue, source, sizeof functor};
}

Operation make_operation(const AnyOperand& a, const AnyOperand& b, const AnyView& d, cf64 alpha, cf64 beta,
                         const AnyView& c) {
  const bool complex = is_complex(d.type.element);
  const bool reads_c = beta.x != 0 || (complex && beta.y != 0);
  if (!reads_c && alpha.x == 1 && (!complex || alpha.y == 0)) return make_operation(a, b, d);
  detail::AnyEpilogue epilogue;
  if (reads_c) epilogue.add_port({PortKind::PerElement, c.type}, {c});
  epilogue.add_port({PortKind::Store, d.type}, {d});
  if (is_integer(d.type.element) && is_s32(alpha.x) && is_s32(beta.x)) return scaled<s32>(a, b, epilogue, alpha, beta);
  const auto has_doubles = [](const AnyView& view) {
    return view.type.element == DataType::F64 || view.type.element == DataType::CF64;
  };
  if (has_doubles(a.view) || has_doubles(d) || (reads_c && has_doubles(c)) || d.type.element == DataType::S32)
    return (complex ? scaled<cf64> : scaled<f64>)(a, b, epilogue, alpha, beta);
  return (complex ? scaled<cf32> : scaled<f32>)(a, b, epilogue, alpha, beta);
}

}  // namespace kukri::library
