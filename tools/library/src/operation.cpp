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
  epilogue.set_functor(functor, a.depth());
  return {a, b, epilogue, source, sizeof functor};
}

const internal::OperationKind& find_kind(const AnyOperand& a, const AnyOperand& b, const detail::AnyEpilogue& epilogue,
                                         const FunctorSource& functor, std::size_t bytes,
                                         const std::vector<std::string>& reductions) {
  using internal::hash_of;
  static internal::Registry<
      std::tuple<Signature, OperandForm, OperandForm, std::size_t, std::string, std::string, std::vector<std::string>>,
      internal::OperationKind>
      kinds;
  Signature signature{a.view.type, b.view.type, detail::needs_of(a), detail::needs_of(b), epilogue.port_count};
  std::ranges::copy(epilogue.types, signature.ports);
  signature.functor_columns = epilogue.functor_columns;
  const u64 hash = hash_of(signature.a.element, signature.a.layout, signature.b.layout, signature.d().element,
                           signature.port_count, functor.type, functor.code);
  return kinds.get(hash, std::tie(signature, a.form, b.form, bytes, functor.type, functor.code, reductions),
                   [&] { return internal::OperationKind{signature, a.form, b.form, functor, bytes, reductions}; });
}

}  // namespace

Operation::Operation(const AnyOperand& a, const AnyOperand& b, const detail::AnyEpilogue& epilogue,
                     const FunctorSource& functor, std::size_t functor_bytes,
                     const std::vector<std::string>& own_reductions)
    : kind_(&find_kind(a, b, epilogue, functor, functor_bytes, own_reductions)), state_(functor_bytes) {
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
  return make_operation(a, b, d, {1, 0}, {}, {});
}

Operation make_operation(const AnyOperand& a, const AnyOperand& b, const AnyView& d, cf64 alpha, cf64 beta,
                         const AnyView& c) {
  return internal::make_linear(a, b, {PortKind::Store, d.type}, {d}, alpha, beta, c);
}

Operation internal::make_linear(const AnyOperand& a, const AnyOperand& b, const PortType& type, const AnyPort& output,
                                cf64 alpha, cf64 beta, const AnyView& c) {
  const AnyView& d = output.view;
  const bool complex = is_complex(d.type.element);
  const bool reads_c = beta.x != 0 || (complex && beta.y != 0);
  detail::AnyEpilogue epilogue;
  if (reads_c) epilogue.add_port({PortKind::PerElement, c.type}, {c});
  epilogue.add_port(type, output);
  if (!reads_c && alpha.x == 1 && (!complex || alpha.y == 0)) {
    static const FunctorSource source{"kukri::Identity", ""};
    const Identity functor;
    epilogue.functor = &functor;
    return {a, b, epilogue, source, sizeof functor};
  }
  if (is_integer(d.type.element) && is_s32(alpha.x) && is_s32(beta.x)) return scaled<s32>(a, b, epilogue, alpha, beta);
  const auto has_doubles = [](const AnyView& view) {
    return view.type.element == DataType::F64 || view.type.element == DataType::CF64;
  };
  if (has_doubles(a.view) || has_doubles(d) || (reads_c && has_doubles(c)) || d.type.element == DataType::S32)
    return (complex ? scaled<cf64> : scaled<f64>)(a, b, epilogue, alpha, beta);
  return (complex ? scaled<cf32> : scaled<f32>)(a, b, epilogue, alpha, beta);
}

}  // namespace kukri::library
