#include "source.h"

#include <fmt/format.h>
#include <kukri/library/config_text.h>

#include <vector>

#include "digest.h"

namespace kukri::library::internal {
namespace {

std::string matrix_arguments(const MatrixType& type) {
  return fmt::format("{}, {}", name_of(type.element), type.layout == RowMajor ? "RowMajor" : "ColumnMajor");
}

std::string operand_type(const MatrixType& type, Grouping grouping) {
  return fmt::format("detail::OperandTag<DataType({}), Layout({}), {}, Grouping({})>", static_cast<int>(type.element),
                     static_cast<int>(type.layout), type.conjugate, static_cast<int>(grouping));
}

std::string port_type(const PortType& port) {
  switch (port.kind) {
    case PortKind::PerRow:
      return fmt::format("PerRow<{}>", name_of(port.matrix.element));
    case PortKind::PerColumn:
      return fmt::format("PerColumn<{}>", name_of(port.matrix.element));
    case PortKind::PerElement:
      return fmt::format("PerElement<{}>", matrix_arguments(port.matrix));
    case PortKind::Seed:
      return fmt::format("Seed<{}>", matrix_arguments(port.matrix));
    case PortKind::Store:
      return fmt::format("Store<{}>", matrix_arguments(port.matrix));
  }
  return {};
}

constexpr const char* kGemmSource = R"(#include <kukri/epilogue/activation.h>
#include <kukri/epilogue/linear_combination.h>
#include <kukri/kernel/components.h>
using namespace kukri;
#line 1 "functor"
{code}
#line 1 "instance"
static_assert(sizeof({functor}) == {bytes}, "kukri: the functor in the source and the host's differ in size");
using KukriEpilogue = Fused<{functor}, PortList<{inputs}>, PortList<{outputs}>>;
struct KukriTraits : KernelTraits<{a}, {b}, KukriEpilogue, {config}> {{}};
)";

}  // namespace

Source gemm_source(const Operation& operation, const Config& config) {
  const Signature& signature = operation.signature();
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const PortType& port : std::span(signature.ports, signature.port_count)) {
    (port.kind == PortKind::Store ? outputs : inputs).push_back(port_type(port));
  }
  using fmt::arg;
  return {fmt::format(kGemmSource, arg("code", operation.functor().code), arg("functor", operation.functor().type),
                      arg("bytes", operation.functor_bytes()), arg("inputs", fmt::join(inputs, ", ")),
                      arg("outputs", fmt::join(outputs, ", ")), arg("a", operand_type(signature.a, signature.grouping)),
                      arg("b", operand_type(signature.b, Grouping::None)), arg("config", to_string(config))),
          "kukri::detail::gemm_kernel<kukri::KernelFor<KukriTraits>>"};
}

Source combine_source(Source gemm) {
  return {std::move(gemm.text), "kukri::detail::combine_kernel<kukri::KernelFor<KukriTraits>>"};
}

Source repack_source(int element_bytes, bool split) {
  return {"#include <kukri/kernel/repack.h>\n",
          fmt::format("kukri::detail::repack_kernel<{}, {}>", element_bytes, split)};
}

std::string fingerprint(std::span<const Header> headers) {
  std::string all;
  for (const Header& header : headers) all += digest(header.path) + digest(header.text);
  return digest(all);
}

}  // namespace kukri::library::internal
