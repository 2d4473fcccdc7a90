#include "input/problem_text.h"

#include <kukri/core/arithmetic.h>
#include <kukri/library/config_text.h>

#include "input/conv_text.h"
#include "input/settings_reader.h"
#include "input/steps_text.h"
#include "input/structure_text.h"

namespace kukri::profiler {
namespace {

using Words = std::vector<std::string>;

// Each list is in the order of its enumeration.
#define KUKRI_X(enumerator, type) #type,
const Words kElements{KUKRI_DATA_TYPES(KUKRI_X)};
#undef KUKRI_X
const Words kWeights{"", "s4", "u4", "s8", "u8", "e4m3", "e5m2", "e2m1", "nf4"};
const Words kBatchings{"strided", "array", "list", "groups_m", "groups_k"};
const Words kScalings{"none", "rows", "blocks"};
const Words kInputKinds{"scalar", "row", "column", "element", "index"};

class GemmReader : SettingsReader {
 public:
  using SettingsReader::SettingsReader;

  Problem read() const {
    Problem problem{.suite = text("suite"), .name = text("name")};
    problem.m = integer("m", problem.m, 1);
    problem.n = integer("n", problem.n, 1);
    problem.k = integer("k", problem.k, 0);
    problem.batch_count = integer("batch_count", 1, 1);
    problem.alpha = parse_real(prefix_ + "alpha", text("alpha", "1"));
    problem.beta = parse_real(prefix_ + "beta", text("beta", "0"));
    problem.batching = static_cast<Batching>(word("batching", kBatchings));
    problem.scaling = static_cast<Scaling>(word("scaling", kScalings));
    problem.steps = parse_steps(prefix_ + "epilogue", text("epilogue", "none"));
    problem.prologue = parse_prologue(prefix_ + "prologue", text("prologue", "none"));
    problem.index_range = integer("index_range", 0, 1);
    read_types(problem);
    check_routes(problem);
    read_math(problem);
    if (problem.quantized() && problem.is_indirect())
      throw UsageError("{}batching: quantised weights cannot be a pointer array", prefix_);
    return problem;
  }

 private:
  TypeName type(const char* name) const {
    TypeName named(prefix_ + name, text(name));
    if (!named.element && named.weights != WeightType::None && name != std::string_view("B"))
      throw UsageError("{}{}: 4-bit types are for quantised weights, which are B", prefix_, name);
    return named;
  }

  void read_types(Problem& problem) const {
    const TypeName b = type("B");
    const DataType unnamed = problem.scaling == Scaling::Blocks ? DataType::E4M3 : DataType::BF16;
    problem.a = type("A").over({b.element.value_or(unnamed), RowMajor});
    problem.b = b.over({problem.a.element, ColumnMajor});
    const DataType input = problem.a.element;
    const WeightFormat weights{b.weights, static_cast<int>(integer("weight_group", 128, 0)),
                               parse_switch(prefix_ + "zero_points", text("zero_points", "false"))};
    if (b.weights != WeightType::None && (!b.element || input == DataType::F16 || input == DataType::BF16)) {
      problem.b = {input, ColumnMajor};
      problem.weights = weights;
    }
    const Steps& steps = problem.steps;
    const DataType usual = steps.block_scales                  ? DataType::E4M3
                           : detail::gives_index(steps.reduce) ? DataType::S32
                           : steps.reduce == Reduce::None      ? usual_output(input)
                           : input == DataType::F64            ? DataType::F64
                                                               : DataType::F32;
    problem.d = type("D").over(type("C").over({usual, RowMajor}));
    problem.c = type("C").over(problem.d);
    if (is_complex(input) && !is_complex(problem.d.element))
      throw UsageError("{}D: A is complex, so D must be too", prefix_);
  }

  /// What the profiler's own operands and reference cannot be made for.
  void check_routes(const Problem& p) const {
    const bool has_prologue = p.prologue != decltype(p.prologue){};
    if (p.batching == Batching::List && (!p.is_plain() || p.batch_count > 1 << 20))
      throw UsageError("{}batching: the profiler's lists are of at most 1048576 plain products", prefix_);
    if (p.batching == Batching::Array && (has_prologue || p.steps.reduce != Reduce::None))
      throw UsageError("{}batching: the profiler has no pointer arrays with a prologue or a reduction", prefix_);
    if (p.prologue[1] != OperandSteps{} && (p.steps.gated || p.quantized()))
      throw UsageError("{}prologue: a gated or quantised B takes none", prefix_);
    if (is_complex(p.a.element) &&
        std::ranges::any_of(p.prologue, [](const OperandSteps& x) { return x.from_f32 || x.scales_k; }))
      throw UsageError("{}prologue: a complex operand is neither converted nor scaled along K", prefix_);
    if (p.batching == Batching::GroupsAlongM && p.steps.reduce != Reduce::None &&
        p.steps.reduced == PortKind::PerMatrix && detail::gives_index(p.steps.reduce))
      throw UsageError("{}epilogue: the profiler cannot check the place of a matrix's best among groups", prefix_);
  }

  void read_math(Problem& problem) const {
    const std::optional<DataType> accumulator = type("accum").element;
    if (type("A").is_tf32 || type("B").is_tf32) problem.math = Math::Tf32;
    if (accumulator == DataType::F16 && problem.a.element == DataType::F16) problem.math = Math::F16Accumulation;
    if (!text("math").empty()) problem.math = static_cast<Math>(word("math", library::config_fields()[0].words));
    if (accumulator && accumulator != problem.accumulator()) {
      throw UsageError("{}accum: products of {} are summed in {}, not in {}", prefix_, name_of(problem.a.element),
                       name_of(problem.accumulator()), name_of(*accumulator));
    }
  }
};

}  // namespace

std::span<const ProblemField> problem_fields(OperationKind kind) {
  if (convolves(kind)) return conv_fields();
  if (is_structured(kind)) return structure_fields(kind);
  static constexpr ProblemField kFields[] = {
      {"m", "INT", "Rows of D (1024)"},
      {"n", "INT", "Columns of D (1024)"},
      {"k", "INT", "Length of each sum (1024)"},
      {"A", "TYPE", "Type and layout of A (bf16:row)"},
      {"B", "TYPE", "Of B (A's type:column); 4 or 8 bits beside a 16-bit A are quantised weights"},
      {"C", "TYPE", "Of C and the residual (as D)"},
      {"D", "TYPE", "Of D (as C, or the usual type for A:row)"},
      {"alpha", "REAL", "Factor of A B (1)"},
      {"beta", "REAL", "Factor of C (0)"},
      {"batch_count", "INT", "Matrices or groups (1)"},
      {"accum", "TYPE", "Type of the sums"},
      {"math", "tf32|split_f32|f16_accumulation|fast_accumulation|saturating", "Arithmetic"},
      {"batching", "strided|array|list|groups_m|groups_k",
       "What the batch is made of; a list has random extents from 64 up"},
      {"scaling", "none|rows|blocks", "Scales for rows of A and columns of B, or for fp8 blocks"},
      {"weight_group", "INT", "Quantised weights that share a scale (128)"},
      {"zero_points", "BOOL", "Whether they have zero points"},
      {"prologue", "STEP+STEP", "Of gather_a, gather_a_k, f32_a, scale_a, and the same for b"},
      {"epilogue", "STEP+STEP",
       "Of gated, bias, relu, gelu, gelu_tanh, silu, sigmoid, swiglu, geglu, clamp, residual, rotary; then quantize, "
       "scatter, block_scales, or a reduction such as row_arg_max"},
      {"index_range", "INT", "Rows that a gather picks among, or a scatter adds into (as many as it moves)"}};
  return kFields;
}

Problem make_problem(const Settings& settings, const std::string& prefix) {
  return GemmReader(settings, prefix).read();
}

Problem make_problem(OperationKind kind, const Settings& settings, const std::string& prefix) {
  if (kind == OperationKind::Gemm) return make_problem(settings, prefix);
  return (convolves(kind) ? make_conv_problem : make_structured_problem)(kind, settings, prefix);
}

Settings print_problem(const Problem& problem) {
  return problem.convolution ? print_conv(problem) : print_structured(problem);
}

std::string print_type(const std::string& element, const MatrixType& type) {
  const bool by_rows = type.layout == RowMajor;
  return fmt::format("{}{}:{}", element.starts_with('e') ? "f" : "", element,
                     type.conjugate ? (by_rows ? "h" : "c") : (by_rows ? "row" : "column"));
}

std::string print_field(const Problem& p, std::string_view name) {
  const std::string b = p.quantized() ? kWeights[static_cast<int>(p.weights.type)] : name_of(p.b.element);
  const std::map<std::string_view, std::string> texts{
      {"m", std::to_string(p.m)},
      {"n", std::to_string(p.n)},
      {"k", std::to_string(p.k)},
      {"A", print_type(name_of(p.a.element), p.a)},
      {"B", print_type(b, p.b)},
      {"C", print_type(name_of(p.c.element), p.c)},
      {"D", print_type(name_of(p.d.element), p.d)},
      {"alpha", fmt::format("{}", p.alpha)},
      {"beta", fmt::format("{}", p.beta)},
      {"batch_count", std::to_string(p.batch_count)},
      {"accum", name_of(p.accumulator())},
      {"math", library::config_fields()[0].print({.math = p.math})},
      {"batching", kBatchings[static_cast<int>(p.batching)]},
      {"scaling", kScalings[static_cast<int>(p.scaling)]},
      {"weight_group", p.quantized() ? std::to_string(p.weights.group) : ""},
      {"zero_points", p.quantized() ? fmt::format("{}", p.weights.zero_points) : ""},
      {"prologue", print_prologue(p.prologue)},
      {"epilogue", print_steps(p.steps)},
      {"index_range", p.index_range > 0 ? std::to_string(p.index_range) : ""}};
  return texts.at(name);
}

TypeName::TypeName(const std::string& what, const std::string& text) {
  Words parts = split(lower_case(text), ':');
  if (parts.size() > 2) throw UsageError("{}: \"{}\" is not type[:layout]", what, excerpt(text));
  parts.resize(2);
  std::string& name = parts[0];
  is_tf32 = name == "tf32";
  if (name.starts_with("fe")) name.erase(0, 1);
  if (const auto found = std::ranges::find(kWeights, name); found != kWeights.end())
    weights = static_cast<WeightType>(found - kWeights.begin());
  if (const auto found = std::ranges::find(kElements, is_tf32 ? "f32" : name); found != kElements.end())
    element = static_cast<DataType>(found - kElements.begin());
  if (!element && weights == WeightType::None && !name.empty() && name != "*" && name != "void")
    throw UsageError("{}: \"{}\" is not a type; use {} or tf32", what, excerpt(name), fmt::join(kElements, ", "));
  if (parts[1].empty() || parts[1] == "*") return;
  const int index = parse_word(what + "'s layout", parts[1], Words{"row", "t", "h", "column", "col", "n", "c"});
  layout = index < 3 ? RowMajor : ColumnMajor;
  conjugate = parts[1] == "h" || parts[1] == "c";
}

MatrixType TypeName::over(const MatrixType& unnamed) const {
  const DataType type = element.value_or(unnamed.element);
  return {type, layout.value_or(unnamed.layout), conjugate && is_complex(type)};
}

std::string functor_header(const std::string& functor) {
  const std::size_t colon = functor.find(':', functor.rfind('/') + 1);
  if (colon == std::string::npos || colon + 1 == functor.size())
    throw UsageError("--functor: \"{}\" is not FILE:NAME, as in epilogue.h:BiasRelu", functor);
  return functor.substr(0, colon);
}

std::shared_ptr<const UserFunctor> read_functor(const std::string& functor, const std::string& inputs) {
  const std::string header = functor_header(functor);
  UserFunctor user{{functor.substr(header.size() + 1), read_text(header)}};
  for (const std::string& input : inputs.empty() ? Words{} : split(inputs, ',')) {
    const std::size_t end = input.find(':');
    const auto kind = static_cast<PortKind>(parse_word("--inputs", input.substr(0, end), kInputKinds));
    const TypeName type("--inputs", end == std::string::npos ? "" : input.substr(end + 1));
    if (!type.element && type.weights != WeightType::None)
      throw UsageError("--inputs: 4-bit types are for quantised weights, which are B");
    user.inputs.push_back({kind, type.over({DataType::F32, RowMajor})});
  }
  return std::make_shared<const UserFunctor>(std::move(user));
}

}  // namespace kukri::profiler
