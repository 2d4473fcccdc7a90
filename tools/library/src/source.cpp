#include "source.h"

#include <fmt/format.h>
#include <kukri/library/config_text.h>

#include <vector>

#include "digest.h"

namespace kukri::library::internal {
namespace {

std::string matrix_text(const MatrixType& type) {
  return fmt::format("MatrixType{{DataType({}), Layout({}), {}}}", fmt::underlying(type.element),
                     fmt::underlying(type.layout), type.conjugate);
}

std::string operand_type(const MatrixType& type, const OperandForm& form) {
  return fmt::format("detail::OperandTag<{}, OperandForm{{Grouping({}), {}, {}, {}, {{WeightType({}), {}, {}}}}}>",
                     matrix_text(type), fmt::underlying(form.grouping), form.gated, form.scaled, form.scale_block,
                     fmt::underlying(form.weights.type), form.weights.group, form.weights.zero_points);
}

std::string port_type(const PortType& port) {
  return fmt::format("detail::PortTag<PortType{{PortKind({}), {}, Reduce({})}}>", fmt::underlying(port.kind),
                     matrix_text(port.matrix), fmt::underlying(port.reduce));
}

constexpr const char* kGemmSource = R"(#define KUKRI_RUN_TIME_COMPILATION
#include <kukri/gemm.h>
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
    (port.is_output() ? outputs : inputs).push_back(port_type(port));
  }
  using fmt::arg;
  return {fmt::format(kGemmSource, arg("code", operation.functor().code), arg("functor", operation.functor().type),
                      arg("bytes", operation.functor_bytes()), arg("inputs", fmt::join(inputs, ", ")),
                      arg("outputs", fmt::join(outputs, ", ")), arg("a", operand_type(signature.a, signature.a_form)),
                      arg("b", operand_type(signature.b, signature.b_form)), arg("config", to_string(config))),
          "kukri::detail::gemm_kernel<kukri::KernelFor<KukriTraits>>"};
}

Source combine_source(Source gemm) {
  return {std::move(gemm.text), "kukri::detail::combine_kernel<kukri::KernelFor<KukriTraits>>"};
}

Source repack_source(int element_bytes, bool split) {
  return {"#include <kukri/kernel/repack.h>\n",
          fmt::format("kukri::detail::repack_kernel<{}, {}>", element_bytes, split)};
}

Source reduce_source(DataType value, DataType result) {
  return {"#include <kukri/kernel/reduce.h>\n",
          fmt::format("kukri::detail::reduce_kernel<kukri::{}, kukri::{}>", name_of(value), name_of(result))};
}

Source clear_source() {
  return {"#include <kukri/kernel/clear_rest.h>\n", "kukri::detail::clear_kernel<kukri::detail::ClearJob>"};
}

Source pack_source(DataType element) {
  return {"#include <kukri/kernel/pack_weights.h>\n",
          fmt::format("kukri::detail::pack_kernel<kukri::{}>", name_of(element))};
}

std::string fingerprint(std::span<const Header> headers) {
  std::string all;
  for (const Header& header : headers) all += digest(header.path) + digest(header.text);
  return digest(all);
}

}  // namespace kukri::library::internal
