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
  const auto [weights, group, zero_points] = form.weights;
  std::string text =
      weights != WeightType::None
          ? fmt::format("Quantized<const kukri::{}, WeightFormat{{WeightType({}), {}, {}}}>", name_of(type.element),
                        fmt::underlying(weights), group, zero_points)
          : fmt::format("MatrixView<const kukri::{}, Layout({})>", name_of(type.element), fmt::underlying(type.layout));
  if (type.conjugate) text = fmt::format("Conjugate<{}>", text);
  if (form.scaled) text = fmt::format("Scaled<{}, {}>", text, form.scale_block);
  if (form.gated) text = fmt::format("Gated<{}>", text);
  if (form.grouping == Grouping::None) return text;
  return fmt::format("GroupedAlong{}<{}>", form.grouping == Grouping::AlongM ? 'M' : 'K', text);
}

Source job_source(const char* header, const std::string& body) {
  return {fmt::format("#include <kukri/kernel/job_kernel.h>\n#include "
                      "<kukri/operand/grouped.h>\n"
                      "#include <kukri/operand/quantized/format.h>\n#include <kukri/{}>\nusing namespace kukri;\nusing "
                      "namespace kukri::detail;\n",
                      header),
          fmt::format("kukri::detail::job_kernel<{}>", body)};
}

std::string port_type(const PortType& port) {
  return fmt::format("detail::PortTag<PortType{{PortKind({}), {}, Reduce({})}}>", fmt::underlying(port.kind),
                     matrix_text(port.matrix), fmt::underlying(port.reduce));
}

constexpr const char* kGemmSource = R"(#include <kukri/gemm.h>
#include <kukri/kernel/combine.h>
#include <kukri/kernel/components.h>
using namespace kukri;
#line 1 "functor"
{code}
#line 1 "instance"
static_assert(sizeof({functor}) == {bytes}, "kukri: the functor in the source and the host's differ in size");
using KukriEpilogue = Fused<{functor}, detail::PortList<{inputs}>, detail::PortList<{outputs}>>;
struct KukriTraits : KernelTraits<{a}, {b}, KukriEpilogue, {config}> {{}};
)";

}  // namespace

Source gemm_source(const OperationKind& kind, const Config& config) {
  const Signature& signature = kind.signature;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const PortType& port : std::span(signature.ports, signature.port_count)) {
    (port.is_output() ? outputs : inputs).push_back(port_type(port));
  }
  using fmt::arg;
  return {fmt::format(kGemmSource, arg("code", kind.functor.code), arg("functor", kind.functor.type),
                      arg("bytes", kind.functor_bytes), arg("inputs", fmt::join(inputs, ", ")),
                      arg("outputs", fmt::join(outputs, ", ")), arg("a", operand_type(signature.a, kind.a)),
                      arg("b", operand_type(signature.b, kind.b)), arg("config", to_string(config))),
          "kukri::detail::gemm_kernel<kukri::KernelFor<KukriTraits>>"};
}

Source pass_source(const Source& gemm, const char* kernel) {
  return {gemm.text, fmt::format("kukri::detail::{}<kukri::KernelFor<KukriTraits>>", kernel)};
}

Source repack_source(int element_bytes, bool split) {
  return job_source("kernel/repack.h", fmt::format("RepackKernel<{}, {}>", element_bytes, split));
}

Source reduce_source(const Signature& signature, int port) {
  return job_source("kernel/reduce.h",
                    fmt::format("ReduceKernel<{}, {}, {}>", name_of(detail::reduction_type(signature, port)),
                                name_of(signature.ports[port].matrix.element),
                                signature.divided() == detail::Axis::M ? "GroupSet<Axis::M>" : "void"));
}

Source clear_source() { return job_source("operand/clear_rest.h", "ClearKernel"); }

Source pack_source(DataType element) {
  return job_source("kernel/fill.h", fmt::format("FillKernel<WeightPacker<{}>>", name_of(element)));
}

std::string fingerprint(std::span<const Header> headers) {
  std::string all;
  for (const Header& header : headers) all += digest(header.path) + digest(header.text);
  return digest(all);
}

}  // namespace kukri::library::internal
