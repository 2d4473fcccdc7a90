#include "run/operands.h"

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "platform.h"

namespace kukri::profiler {
namespace {

using detail::ceil_div;
using library::Input;
using util::throw_if_failed;

constexpr auto uniform = Distribution::uniform;
constexpr Distribution kScales = uniform(0.5, 1.5);
constexpr MatrixType kFloats{DataType::F32};

/// A vector or a scalar that serves the whole batch, or a matrix.
std::optional<Input> input_of(PortKind kind, AnyView view) {
  if (view.data == nullptr) return std::nullopt;
  if (kind != PortKind::PerElement) view = {.type = {view.type.element}, .data = view.data};
  return Input(kind, view);
}

library::Operation checked_operation(const AnyOperand& a, const AnyOperand& b, const library::Recipe& recipe) {
  library::Operation operation;
  if (const Status status = make_operation(a, b, recipe, operation); !status.ok())
    throw std::invalid_argument(status.message());
  return operation;
}

}  // namespace

Operands::Operands(const Problem& problem, int sets, const Distribution& distribution)
    : problem_(problem), sets_(sets), next_seed_(distribution.seed << 8) {
  const Problem& p = problem;
  const s64 count = p.count_of_d();
  const auto make_operand = [&](Operand operand, MatrixType type, s64 matrices) {
    const auto [rows, columns] = p.stored_shape(operand);
    return make(p.convolution ? MatrixType{type.element} : type, rows, columns, matrices, distribution);
  };
  a_ = make_operand(Operand::A, p.a, p.count_of_a());
  b_ = make_operand(Operand::B, p.b, p.count_of_b());
  const MakeTensor maker = std::bind_front(&Operands::make, this);
  d_ = {p.d, p.result_shape().m, p.result_shape().n, count, sets};
  if (p.beta != 0) c_ = make(p.c, p.m, p.n, count, distribution);
  if (has_peer_d()) peer_d_ = {peer_type(), p.m, p.parts() * p.n, count, sets};
  if (p.steps.residual) residual_ = make(p.c, p.m, p.n, count, distribution);
  if (p.steps.quantize) {
    d_scale_ = make(kFloats, 1, 1, 1, kScales);
    abs_max_ = {kFloats, 1, 1, 1, sets};
  }
  if (p.scaling == Scaling::Rows) a_scales_ = make(kFloats, p.m, 1, 1, kScales);
  if (p.scaling == Scaling::Blocks)
    a_scales_ = make({DataType::F32, ColumnMajor}, p.m, ceil_div<s64>(p.k, detail::BlockScaling::kDepth),
                     p.count_of_a(), kScales);
  for (int part = 0; part < p.parts(); ++part) make_part(part);
  for (const PortType& input : p.functor ? p.functor->inputs : std::vector<PortType>{}) {
    const auto [kind, type] = std::pair(input.kind, input.matrix);
    const bool whole = kind == PortKind::PerElement;
    inputs_.push_back(make(type, whole || kind == PortKind::PerRow ? p.m : 1,
                           whole || kind == PortKind::PerColumn ? p.n : 1, whole ? count : 1, distribution));
  }
  if (p.grouped()) make_groups();
  prologues_ = {Prologue(p, Operand::A, a_, maker, distribution, sets > 0),
                Prologue(p, Operand::B, b_, maker, distribution, sets > 0)};
  structured_ = StructuredOperands(p, p.structure.side == Operand::A ? a_ : b_, maker, distribution, sets);
  ending_ = Ending(p, maker);
  listing_ = Listing(p, a_, sets);
  if (!p.is_indirect()) return;
  if (p.steps.gated) throw std::invalid_argument("the profiler has no pointer arrays of gated weights");
  for (Tensor* tensor : {&a_, &b_, &d_}) tensor->make_pointer_array();
}

Tensor Operands::make(MatrixType type, s64 rows, s64 columns, s64 count, Distribution distribution) {
  Tensor tensor(type, rows, columns, count, sets_);
  distribution.seed = next_seed_++;
  tensor.fill(distribution);
  return tensor;
}

void Operands::make_part(int part) {
  const Problem& p = problem_;
  Part& own = parts_[part];
  const bool narrow = size_of(p.d.element) == 1 || is_integer(p.d.element);
  if (p.steps.bias) own.bias = make(narrow ? kFloats : MatrixType{p.d.element}, 1, p.n, 1, {});
  if (p.scaling == Scaling::Rows) own.scales = make(kFloats, 1, p.n, 1, kScales);
  if (p.scaling == Scaling::Blocks)
    own.scales = make(kFloats, ceil_div<s64>(p.k, detail::BlockScaling::kDepth), ceil_div<s64>(p.n, 128),
                      p.count_of_b(), kScales);
  if (p.quantized()) make_weights(part);
}

void Operands::make_weights(int part) {
  const Problem& p = problem_;
  AnyOperand weights({p.b, nullptr, p.k, p.n, 0, p.count_of_b()}, {.weights = p.weights});
  if (const Status status = detail::check_weights(weights); !status.ok()) throw std::invalid_argument(status.message());
  parts_[part].packed = {{DataType::U8}, 1, static_cast<s64>(packed_bytes(weights)), 1, sets_};

  const detail::WeightRecord record(p.weights);
  const DataType integer = record.offset > 0 ? DataType::S8 : DataType::U8;
  const DataType floating = p.weights.type == WeightType::E4M3 ? DataType::E4M3 : DataType::E5M2;
  const s64 groups = p.weights.group > 0 ? ceil_div<s64>(p.k, p.weights.group) : 1;
  const Tensor values = make({record.bits == 4  ? DataType::U8
                              : record.floating ? floating
                                                : integer},
                             ceil_div<s64>(p.k * record.bits, 8), p.n, p.count_of_b(),
                             record.bits == 4 ? uniform(0, 255) : Distribution{});
  const double unit = record.floating ? 1 : 4.0 / (1 << record.bits);
  const Tensor scales = make({p.b.element}, groups, p.n, p.count_of_b(), uniform(0.5 * unit, 1.5 * unit));
  const double middle = (1 << (record.bits - 1)) - record.offset;
  const Tensor zero_points =
      p.weights.zero_points ? make({integer}, groups, p.n, p.count_of_b(), uniform(middle - 2, middle + 2)) : Tensor{};
  for (int set = 0; set < sets_; ++set) {
    const PlainWeights plain{values.view(set), scales.view(set), zero_points.view(set)};
    weights.view.data = parts_[part].packed.view(set).data;
    throw_if_failed(library::pack_weights(plain, weights));
    for_each_index(p.k * p.n * p.count_of_b(),
                   Dequantize{dense_b(part, set), p.weights, plain.values, plain.scales, plain.zero_points});
  }
  throw_if_failed(cudaDeviceSynchronize());
}

/// Each group's share is drawn from 0.2 to 1.2.
void Operands::make_groups() {
  ends_ = {{DataType::S32}, 1, problem_.batch_count, 1, std::min(sets_, 1)};
  if (sets_ == 0) return;
  std::mt19937_64 random(next_seed_++);
  std::vector<double> shares(problem_.batch_count);
  for (double& share : shares) share = 0.2 + std::generate_canonical<double, 53>(random);
  std::partial_sum(shares.begin(), shares.end(), shares.begin());
  const auto extent = static_cast<double>(problem_.batching == Batching::GroupsAlongM ? problem_.m : problem_.k);
  for (const double share : shares)
    ends_on_host_.push_back(static_cast<int>(std::lround(extent * share / shares.back())));
  throw_if_failed(cudaMemcpy(const_cast<void*>(ends_.view().data), ends_on_host_.data(), shares.size() * sizeof(int),
                             cudaMemcpyHostToDevice));
}

AnyView Operands::whole_b(int set) const {
  if (problem_.operation != OperationKind::RankK) return b_.view(set);
  AnyView turned = a_.view(set).transposed();
  turned.type = problem_.b;
  return turned;
}

AnyView Operands::dense_b(int part, int set) const {
  return block_of(whole_b(set), 0, part * problem_.n, problem_.k, problem_.n);
}

AnyOperand Operands::operand_a(const AnyView& view) const {
  AnyOperand a(view);
  if (!problem_.grouped()) return a;
  a.form.grouping = problem_.batching == Batching::GroupsAlongM ? Grouping::AlongM : Grouping::AlongK;
  a.groups = kukri::group_ends(static_cast<const int*>(ends_.view().data), static_cast<int>(problem_.batch_count));
  return a;
}

AnyOperand Operands::operand_b(int set) const {
  const Problem& p = problem_;
  const auto view = [&](int part) -> AnyView {
    if (p.quantized()) return {p.b, parts_[part].packed.view(set).data, p.k, p.n, 0, p.count_of_b()};
    return p.is_indirect() ? b_.as_argument(set) : p.steps.gated ? dense_b(part, set) : whole_b(set);
  };
  AnyOperand b(view(0), {.gated = p.steps.gated, .scaled = p.scaling == Scaling::Blocks, .weights = p.weights});
  if (b.form.gated) b.up = view(1);
  if (b.form.scaled)
    std::tie(b.scales, b.up_scales) = std::pair(parts_[0].scales.view(set), parts_[1].scales.view(set));
  return b;
}

library::Recipe Operands::later_recipe(int set) const {
  const Problem& p = problem_;
  library::Recipe recipe{.activation = p.steps.activation,
                         .residual = input_of(PortKind::PerElement, residual_.view(set)),
                         .d_scale = input_of(PortKind::PerMatrix, d_scale_.view(set))};
  if (p.steps.clamp) std::tie(recipe.least, recipe.most) = std::pair(-6.0, 6.0);
  if (!p.functor) return recipe;
  std::string arguments = p.steps.gated && p.steps.activation == library::Activation::None ? "gate, up" : "x";
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const PortKind kind = p.functor->inputs[i].kind;
    const std::string name = fmt::format("input_{}", i);
    arguments += ", " + (kind == PortKind::Coordinates ? "ElementIndex{row, column, batch}" : name);
    if (kind != PortKind::Coordinates) recipe.inputs.push_back({name, *input_of(kind, inputs_[i].view(set))});
  }
  recipe.expression = fmt::format("::{}{{}}({})", p.functor->source.type, arguments);
  recipe.definitions = p.functor->source.code;
  return recipe;
}

library::Operation Operands::operation(int set) const {
  library::Recipe recipe = later_recipe(set);
  recipe.alpha = {problem_.alpha, 0};
  recipe.beta = {problem_.beta, 0};
  recipe.c = c_.view(set);
  recipe.bias = input_of(PortKind::PerColumn, parts_[0].bias.view(set));
  recipe.up_bias = input_of(PortKind::PerColumn, parts_[1].bias.view(set));
  recipe.abs_max = static_cast<f32*>(const_cast<void*>(abs_max_.view(set).data));
  recipe.d = d_.as_argument(set);
  AnyOperand a = operand_a(a_.as_argument(set));
  a.form.scaled = problem_.scaling == Scaling::Blocks;
  if (a.form.scaled) a.scales = a_scales_.view(set);
  if (problem_.scaling == Scaling::Rows) {
    recipe.a_scale = input_of(PortKind::PerRow, a_scales_.view(set));
    recipe.b_scale = input_of(PortKind::PerColumn, parts_[0].scales.view(set));
    recipe.up_scale = input_of(PortKind::PerColumn, parts_[1].scales.view(set));
  }
  AnyOperand b = operand_b(set);
  prologues_[0].apply(a, set);
  prologues_[1].apply(b, set);
  structured_.apply(a, b, set);
  listing_.apply(a, b);
  ending_.apply(recipe, set);
  if (!problem_.convolution) return checked_operation(a, b, recipe);
  Convolution convolution = *problem_.convolution;
  for (const auto& [operand, view] : {std::pair{Operand::A, a.view}, {Operand::B, b.view}}) {
    convolution.of(operand).element = view.type.element;
    convolution.of(operand).data = view.data;
  }
  return checked_operation({convolution, Operand::A}, {convolution, Operand::B}, recipe);
}

library::Operation Operands::later_steps(const std::array<AnyView, 2>& values, const AnyView& target) const {
  library::Recipe recipe = later_recipe(0);
  recipe.bias = input_of(PortKind::PerElement, values[0]);
  recipe.up_bias = input_of(PortKind::PerElement, values[1]);
  recipe.d = target;
  AnyOperand b(block_of(b_.view(), 0, 0, 0, problem_.n), {.gated = problem_.steps.gated});
  if (b.form.gated) b.up = b.view;
  return checked_operation(operand_a(block_of(a_.view(), 0, 0, problem_.m, 0)), b, recipe);
}

bool Operands::has_peer_d() const {
  const Steps& steps = problem_.steps;
  return steps.gated || steps.scatter || steps.block_scales || steps.reduce != Reduce::None;
}

MatrixType Operands::peer_type() const {
  const Problem& p = problem_;
  return p.steps.block_scales || p.steps.reduce != Reduce::None ? MatrixType{usual_output(p.a.element)} : p.d;
}

PeerViews Operands::peer_views(int set) const {
  const AnyView d = (has_peer_d() ? peer_d_ : d_).view(set);
  return {a_.view(set), whole_b(set), problem_.beta != 0 ? c_.view(set) : d, d};
}

Factors Operands::factors(int part) const {
  if (problem_.scaling != Scaling::Blocks) return {a_.view(), dense_b(part, 0)};
  return {a_.view(), dense_b(part, 0), a_scales_.view(), parts_[part].scales.view()};
}

AddTerms Operands::terms(int part) const {
  AddTerms terms{.d = {.rows = problem_.m, .columns = problem_.n},
                 .alpha = problem_.alpha,
                 .beta = problem_.beta,
                 .c = c_.view(),
                 .bias = parts_[part].bias.view()};
  if (problem_.scaling == Scaling::Rows)
    std::tie(terms.row_scales, terms.column_scales) = std::pair(a_scales_.view(), parts_[part].scales.view());
  return terms;
}

}  // namespace kukri::profiler
