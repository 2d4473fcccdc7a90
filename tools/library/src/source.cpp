#include "source.h"

#include <fmt/format.h>
#include <kukri/library/config_text.h>

#include <algorithm>
#include <array>
#include <vector>

#include "digest.h"

namespace kukri::library::internal {
namespace {

std::string matrix_text(const MatrixType& type) {
  return fmt::format("MatrixType{{DataType({}), Layout({}), {}}}", fmt::underlying(type.element),
                     fmt::underlying(type.layout), type.conjugate);
}

std::string functor_type(const TransformForm& transform) {
  if (transform.kind == TransformForm::Kind::Named) return transform.functor;
  if (transform.kind == TransformForm::Kind::Conversion) return "kukri::Identity";
  return fmt::format("kukri::op::ScaleAlongK<kukri::{}>", name_of(transform.scale));
}

std::string format_text(const WeightFormat& format) {
  return fmt::format("kukri::WeightFormat{{kukri::WeightType({}), {}, {}}}", fmt::underlying(format.type), format.group,
                     format.zero_points);
}

std::string operand_type(const MatrixType& type, const OperandForm& form, Operand operand) {
  if (form.pass != ConvPass::None) {
    return fmt::format("detail::ConvOperand<const kukri::{}, {}, ConvPass({}), Operand({})>", name_of(type.element),
                       form.dimensions, fmt::underlying(form.pass), fmt::underlying(operand));
  }
  const bool transformed = form.transform.kind != TransformForm::Kind::None;
  std::string text =
      form.weights.type != WeightType::None
          ? fmt::format("Quantized<const kukri::{}, {}>", name_of(type.element), format_text(form.weights))
          : fmt::format("{}<const kukri::{}, Layout({})>", form.sparse ? "Sparse" : "MatrixView",
                        name_of(transformed ? form.transform.source : type.element), fmt::underlying(type.layout));
  if (type.conjugate) text = fmt::format("Conjugate<{}>", text);
  constexpr std::array kStructures{"", "Triangular", "Symmetric", "Crossed"};
  if (form.structure != Structure::None)
    text = fmt::format("{}<{}>", kStructures.at(fmt::underlying(form.structure)), text);
  if (form.gather == Gather::Lines) text = fmt::format("Gathered<{}>", text);
  if (form.gather == Gather::AlongK) text = fmt::format("GatheredAlongK<{}>", text);
  if (transformed)
    text = fmt::format("Transformed<kukri::{}, {}, {}>", name_of(type.element), text, functor_type(form.transform));
  if (form.scaled) text = fmt::format("Scaled<{}, {}>", text, form.scale_block);
  if (form.gather == Gather::WithScales) text = fmt::format("Gathered<{}>", text);
  if (form.gated) text = fmt::format("Gated<{}>", text);
  if (form.listed) text = fmt::format("Listed<{}>", text);
  if (form.on_triangle) text = fmt::format("OnTriangle<{}>", text);
  if (form.grouping == Grouping::None) return text;
  return fmt::format("GroupedAlong{}<{}>", form.grouping == Grouping::AlongM ? 'M' : 'K', text);
}

/// The entry headers that the operands' wrappers come from.
std::string includes_of(const OperationKind& kind) {
  const auto is_structured = [](const OperandForm& x) { return x.structure != Structure::None || x.on_triangle; };
  std::string text = "#include <kukri/gemm.h>\n";
  if (kind.a.pass != ConvPass::None) text += "#include <kukri/conv.h>\n";
  if (kind.a.listed) text += "#include <kukri/list.h>\n";
  if (kind.a.sparse || kind.b.sparse) text += "#include <kukri/sparse.h>\n";
  if (is_structured(kind.a) || is_structured(kind.b)) text += "#include <kukri/structured.h>\n";
  return text;
}

Source job_source(const char* header, const std::string& body, const std::string& code = {}) {
  return {fmt::format("#include <kukri/kernel/job_kernel.h>\n#include "
                      "<kukri/operand/grouped.h>\n"
                      "#include <kukri/operand/quantized/format.h>\n#include <kukri/{}>\nusing namespace kukri;\nusing "
                      "namespace kukri::detail;\n{}",
                      header, code),
          fmt::format("kukri::detail::job_kernel<{}>", body)};
}

const char* row_problems(const Signature& signature) {
  return signature.divided() == detail::Axis::M ? "GroupSet<Axis::M>" : "void";
}

std::string port_type(const OperationKind& kind, int number) {
  const std::span ports(kind.signature.ports, number);
  const PortType& port = kind.signature.ports[number];
  if (port.reduce == Reduce::Own)
    return kind.own_reductions.at(std::ranges::count(ports, Reduce::Own, &PortType::reduce));
  // A kernel that stores to the workspace is the same as one that stores to the caller's matrix.
  return fmt::format(
      "kukri::detail::PortTag<PortType{{.kind = PortKind({}), .matrix = {}, .reduce = Reduce({}), "
      ".result_words = {}, .block = {}}}>",
      fmt::underlying(port.kind), matrix_text(port.matrix), fmt::underlying(port.reduce), port.result_words,
      port.block);
}

constexpr const char* kGemmSource = R"({includes}#include <kukri/kernel/combine.h>
#include <kukri/kernel/components.h>
using namespace kukri;
#line 1 "functor"
{code}
#line 1 "instance"
static_assert(sizeof({functor}) == {bytes}, "kukri: the functor in the source and the host's differ in size");
static_assert(detail::kColumnsOf<{functor}> == {columns}, "kukri: the functor in the source and the host's differ in kColumns");
using KukriEpilogue = Fused<{functor}, detail::PortList<{inputs}>, detail::PortList<{outputs}>>;
struct KukriTraits : KernelTraits<{a}, {b}, KukriEpilogue, {config}> {{}};
)";

}  // namespace

Source gemm_source(const OperationKind& kind, const Config& config) {
  const Signature& signature = kind.signature;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (int port = 0; port < signature.port_count; ++port)
    (signature.ports[port].is_output() ? outputs : inputs).push_back(port_type(kind, port));
  using fmt::arg;
  return {fmt::format(kGemmSource, arg("includes", includes_of(kind)), arg("code", kind.functor.code),
                      arg("functor", kind.functor.type), arg("bytes", kind.functor_bytes),
                      arg("columns", signature.functor_columns), arg("inputs", fmt::join(inputs, ", ")),
                      arg("outputs", fmt::join(outputs, ", ")), arg("a", operand_type(signature.a, kind.a, Operand::A)),
                      arg("b", operand_type(signature.b, kind.b, Operand::B)), arg("config", to_string(config))),
          "kukri::detail::gemm_kernel<kukri::KernelFor<KukriTraits>>"};
}

Source pass_source(const Source& gemm, const char* kernel) {
  return {gemm.text, fmt::format("kukri::detail::{}<kukri::KernelFor<KukriTraits>>", kernel)};
}

Source repack_source(int element_bytes, bool split) {
  return job_source("kernel/repack.h", fmt::format("RepackKernel<{}, {}>", element_bytes, split));
}

Source reduce_source(const OperationKind& kind, int port) {
  const Signature& signature = kind.signature;
  const bool is_own = signature.ports[port].reduce == Reduce::Own;
  const std::string alias = fmt::format("using KukriPort = {};\nconstexpr auto kKukriOperand = DataType({});\n",
                                        port_type(kind, port), fmt::underlying(signature.a.element));
  return job_source("reduction/finish.h",
                    fmt::format("ReduceKernelFor<KukriPort, kKukriOperand, {}>", row_problems(signature)),
                    is_own ? fmt::format("#include <kukri/gemm.h>\n{}\n{}", kind.functor.code, alias) : alias);
}

Source link_source(const Signature& signature) {
  return job_source("scatter/kernels.h", fmt::format("LinkKernel<{}>", row_problems(signature)));
}

Source scatter_source(const PortType& port) {
  return job_source("scatter/kernels.h",
                    fmt::format("ScatterKernel<{}, {}>", name_of(port.matrix.element), name_of(port.final_element)));
}

Source clear_source() { return job_source("operand/clear_rest.h", "ClearKernel"); }

Source complete_source(DataType element) {
  return job_source("structured/complete.h", fmt::format("CompleteKernel<{}>", name_of(element)));
}

Source sparse_source(const char* body) { return job_source("sparse/kernels.h", body); }

Source pack_source(DataType element) {
  return job_source("kernel/fill.h", fmt::format("FillKernel<WeightPacker<{}>>", name_of(element)));
}

Source unpack_source(DataType element, const WeightFormat& format) {
  return job_source("operand/quantized/dequantize.h",
                    fmt::format("UnpackKernel<{}, {}>", name_of(element), format_text(format)));
}

Source narrow_source(DataType from, DataType to) {
  return job_source("kernel/narrow.h", fmt::format("NarrowKernel<{}, {}>", name_of(from), name_of(to)));
}

std::string fingerprint(std::span<const Header> headers) {
  std::string all;
  for (const Header& header : headers) all += digest(header.path) + digest(header.text);
  return digest(all);
}

}  // namespace kukri::library::internal
