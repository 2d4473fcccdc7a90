// Triangular and symmetric products through the run-time library.
#include <gmock/gmock.h>
#include <kukri/library/gemm.h>

#include <complex>
#include <random>

#include "support/gemm_check.h"

namespace kukri::test::structured_test {
namespace {

using enum DataType;
using Value = std::complex<double>;

Value value_of(cf64 x) { return {x.x, x.y}; }

struct Factor {
  Structure structure = Structure::None;
  MatrixType type{};
  detail::StoredHalf half{};

  /// Whatever does not count is NaN, or 77 in an integer.
  Values stored(Values pattern) const {
    return [*this, pattern](s64 i, s64 j, s64 batch) {
      const double junk = is_integer(type.element) ? 77 : NAN;
      const int depth = detail::depth_in(half.uplo, static_cast<int>(i), static_cast<int>(j));
      const cf64 value{pattern(i, j, batch).x, pattern(j, i + 1, batch).x};
      if (structure == Structure::None || structure == Structure::Crossed || depth > 0) return value;
      if (depth < 0 || (structure == Structure::Triangular && half.diag == Diag::Unit)) return cf64{junk, junk};
      return cf64{value.x, structure == Structure::Symmetric && half.hermitian ? junk : value.y};
    };
  }

  Value meant(const Matrix& matrix, s64 i, s64 j, s64 batch) const {
    const int depth = detail::depth_in(half.uplo, static_cast<int>(i), static_cast<int>(j));
    Value value = value_of(matrix.at(i, j, batch));
    if (structure == Structure::Triangular && depth < 0) value = 0;
    if (structure == Structure::Triangular && depth == 0 && half.diag == Diag::Unit) value = 1;
    if (structure == Structure::Symmetric && depth < 0) value = value_of(matrix.at(j, i, batch));
    if (structure == Structure::Symmetric && half.hermitian && depth <= 0)
      value = depth == 0 ? value.real() : std::conj(value);
    return conjugated(value);
  }

  Value conjugated(Value value) const { return type.conjugate ? std::conj(value) : value; }

  AnyOperand operand(const Matrix& matrix) const {
    AnyOperand result(matrix.view(), {.structure = structure});
    result.view.type = type;
    result.half = half;
    return result;
  }

  bool is_square() const { return structure == Structure::Triangular || structure == Structure::Symmetric; }
};

struct Case {
  Factor a;
  Factor b;
  MatrixType d;
  std::optional<Triangle> triangle{};
  Problem problem{};  ///< With `in_place`, D is the operand that is not triangular.
};

std::ostream& operator<<(std::ostream& out, const Case& c) {
  const Problem& p = c.problem;
  out << p.m << " x " << p.n << " x " << p.k << " x " << p.batch_count << ", offset " << p.a.offset << ", max_sms "
      << p.options.max_sms << (p.in_place ? ", in place" : "");
  for (const Factor& x : {c.a, c.b}) out << ", half " << int(x.half.uplo) << int(x.half.diag) << x.half.hermitian;
  if (c.triangle) out << ", triangle " << int(c.triangle->uplo) << c.triangle->mirrored << c.triangle->hermitian;
  return out;
}

class Trial {
 public:
  explicit Trial(const Case& c)
      : c_(c),
        p_(c.problem),
        a_({c.a.type.element, c.a.type.layout}, p_.m, p_.k, c.a.stored(pattern_a), p_.a, p_.batch_count),
        b_({c.b.type.element, c.b.type.layout}, p_.k, p_.n, c.b.stored(pattern_b), p_.b, p_.batch_count),
        d_(c.d, p_.m, p_.n, [this](s64 i, s64 j, s64 batch) { return initial(i, j, batch); }, p_.d, p_.batch_count) {}

  library::Operation operation() {
    AnyOperand a = c_.a.operand(a_);
    a.form.on_triangle = c_.triangle.has_value();
    a.triangle = c_.triangle.value_or(Triangle{});
    const AnyView d = output().view();
    return library::make_operation(a, c_.b.operand(b_), d, {p_.alpha, 0}, {p_.beta, 0}, d);
  }

  testing::AssertionResult computes(const Config& config) {
    std::vector<cf64> expected;
    for (s64 i = 0; i < p_.batch_count * p_.m * p_.n; ++i) {
      const Value value = result(i / p_.n % p_.m, i % p_.n, i / p_.n / p_.m);
      expected.push_back({value.real(), value.imag()});
    }
    testing::AssertionResult outcome = succeeded(library::gemm(operation(), p_.options, config));
    if (outcome)
      outcome = output().holds([&](s64 i, s64 j, s64 batch) { return expected[(batch * p_.m + i) * p_.n + j]; });
    return outcome << " in " << c_ << " with " << library::to_string(config);
  }

 private:
  Matrix& output() { return !p_.in_place ? d_ : c_.a.structure == Structure::Triangular ? b_ : a_; }

  int depth(s64 i, s64 j) const {
    return c_.triangle ? detail::depth_in(c_.triangle->uplo, static_cast<int>(i), static_cast<int>(j)) : 1;
  }

  cf64 initial(s64 i, s64 j, s64 batch) const {
    const bool unset = depth(i, j) == 0 && c_.triangle && c_.triangle->hermitian;
    return {pattern_c(i, j, batch).x, unset ? NAN : pattern_c(j, i, batch).x};
  }

  Value result(s64 i, s64 j, s64 batch) {
    const bool mirrors = depth(i, j) < 0;
    if (mirrors && c_.triangle && !c_.triangle->mirrored) return value_of(d_.at(i, j, batch));
    if (mirrors) std::swap(i, j);
    Value sum = 0;
    for (s64 k = 0; k < p_.k; ++k) {
      sum += c_.a.meant(a_, i, k, batch) * c_.b.meant(b_, k, j, batch);
      if (c_.a.structure == Structure::Crossed)
        sum += c_.a.conjugated(value_of(b_.at(k, i, batch))) * c_.b.conjugated(value_of(a_.at(j, k, batch)));
    }
    const bool hermitian = c_.triangle && c_.triangle->hermitian;
    Value before = value_of(output().at(i, j, batch));
    if (hermitian && i == j) before = before.real();
    const Value value = p_.alpha * sum + p_.beta * before;
    return !hermitian ? value : i == j ? value.real() : mirrors ? std::conj(value) : value;
  }

  Case c_;
  Problem p_;
  Matrix a_;
  Matrix b_;
  Matrix d_;
};

/// Draws all that a kernel learns only at launch.
class Dice {
 public:
  int between(int least, int most) { return std::uniform_int_distribution(least, most)(engine_); }
  bool flip() { return between(0, 1) == 1; }

  Case vary(Case c, int most) {
    Problem& p = c.problem;
    const auto extent = [&] { return flip() ? between(1, most) : 16 * between(1, most / 16); };
    p.m = extent();
    p.n = c.triangle || c.a.structure == Structure::Crossed ? p.m : extent();
    p.k = c.a.is_square() ? p.m : c.b.is_square() ? p.n : between(0, most / 2);
    if (c.b.is_square()) p.n = p.k;
    if (c.triangle) p.m = p.n;
    p.batch_count = between(0, 3) == 0 ? 2 : 1;
    p.options.max_sms = flip() ? 0 : between(8, 12);
    for (Placement* placement : {&p.a, &p.b, &p.d}) *placement = between(0, 3) > 0 ? kAligned : Placement{1, 1, 1};
    for (Factor* x : {&c.a, &c.b}) x->half = {Uplo(flip()), Diag(flip()), flip()};
    if (c.triangle) c.triangle = {Uplo(flip()), flip(), flip()};
    const bool fits = (c.a.structure == Structure::Triangular && c.b.structure == Structure::None && c.b.type == c.d) ||
                      (c.b.structure == Structure::Triangular && c.a.structure == Structure::None && c.a.type == c.d);
    p.in_place = fits && !c.triangle && flip();
    return c;
  }

 private:
  std::mt19937_64 engine_;
};

struct Kernel {
  const char* name;
  Case types;
  Config config;
};

void PrintTo(const Kernel& kernel, std::ostream* out) { *out << kernel.name; }  // NOLINT(readability-identifier-naming)

constexpr Factor rows(DataType type, Structure structure = {}, bool conjugate = false) {
  return {structure, {type, RowMajor, conjugate}};
}
constexpr Factor columns(DataType type, Structure structure = {}, bool conjugate = false) {
  return {structure, {type, ColumnMajor, conjugate}};
}

std::vector<Kernel> kernels() {
  using enum Structure;
  constexpr Partition kSplit = Partition::SplitK;
  constexpr Config kElastic{.tile = {128, 64}, .cluster = {2, 2, 2}, .partition = kSplit, .width_step = 8};
  constexpr Config kWide{.tile = {128, 256}, .cluster = {2, 1}};
  constexpr Config kStream{.mainloop = Loop::WarpSpecialized, .tile = {64, 32}, .partition = Partition::StreamK};
  constexpr Config kAsync{.mainloop = Loop::Multistage, .tile = {32, 64}, .partition = kSplit};
  constexpr Config kRegisters{.copy = Copy::Registers, .tile = {32, 32}, .partition = kSplit};
  const Problem scaled{.alpha = 2, .beta = -1};
  const Triangle half;
  return {
      {"TriangleWide", {rows(BF16), columns(BF16), {BF16}, half}, kWide},
      {"TriangleElastic", {columns(F16), rows(F16), {F32, ColumnMajor}, half, scaled}, kElastic},
      {"TriangleComplex", {rows(CF64), columns(CF64, None, true), {CF64}, half, scaled}, kStream},
      {"TriangleOfBytes", {rows(S8), columns(S8), {S8}, half}, kAsync},
      {"LeftTriangular", {rows(F16, Triangular), rows(F16), {F16}}, kElastic},
      {"RightTriangular", {rows(F16), rows(F16, Triangular), {F16}}, kElastic},
      {"TriangularDoubles", {columns(F64, Triangular), columns(F64), {F64, ColumnMajor}, {}, scaled}, kStream},
      {"TriangularSplit", {rows(F32), rows(F32, Triangular), {F32}}, {.math = Math::SplitF32, .tile = {64, 64}}},
      {"AllTriangular", {rows(CF32, Triangular, true), rows(CF32, Triangular), {CF32}, half}, kRegisters},
      {"LeftSymmetric", {columns(E4M3, Symmetric), columns(E4M3), {F32}}, {.tile = {64, 96}}},
      {"RightSymmetric", {rows(F16), columns(F16, Symmetric), {F32}}, kAsync},
      {"HermitianTurned",
       {rows(CF32, Symmetric), rows(CF32), {CF32}, {}, scaled},
       {.mainloop = Loop::WarpSpecialized, .tile = {32, 64}, .transpose = Transpose::A}},
      {"HermitianInPlace", {rows(CF64, Symmetric), rows(CF64, Symmetric, true), {CF64}}, kRegisters},
      {"CrossedElastic", {rows(BF16, Crossed), columns(BF16, Crossed), {F32}, half, scaled}, kElastic},
      {"CrossedComplex", {columns(CF32, Crossed, true), rows(CF32, Crossed), {CF32}, half}, kAsync},
      {"CrossedWhole", {rows(F32, Crossed), columns(F32, Crossed), {F32}}, kRegisters},
  };
}

class AnyStructure : public testing::TestWithParam<Kernel> {};

TEST_P(AnyStructure, MatchesTheDefinition) {
  Dice dice;
  for (int i = 0; i < 14; ++i) {
    Config config = GetParam().config;
    if (config.partition != Partition::Auto) config.slices = dice.between(1, 3);
    if (config.width_step > 0) {
      config.launch_cluster = {dice.between(1, 2), dice.between(1, 2), dice.between(1, 2)};
      config.width = i % 2 == 0 ? 64 : 0;
    }
    ASSERT_TRUE(Trial(dice.vary(GetParam().types, i == 0 ? 32 : 2 * config.tile.m + 48)).computes(config));
  }
}

INSTANTIATE_TEST_SUITE_P(Structured, AnyStructure, testing::ValuesIn(kernels()), testing::PrintToStringParamName());

TEST(Structured, NeedsNoWorkspaceUnlessItOverwritesAnOperand) {
  const Options none{.max_workspace_bytes = 0};
  Case c{rows(F32, Structure::Symmetric), rows(F32), {F32}, {}, {.m = 70, .n = 24, .k = 70, .options = none}};
  EXPECT_TRUE(Trial(c).computes({}));
  c.a.structure = Structure::Triangular;
  c.problem.in_place = true;
  EXPECT_TRUE(refused(library::gemm(Trial(c).operation(), none), StatusCode::InvalidArgument, "to repack B"));
}

TEST(Structured, OnlyTheBatchIsCutIntoPieces) {
  Trial trial({rows(F16, Structure::Triangular),
               rows(F16),
               {F16},
               {},
               {.m = 300, .n = 300, .k = 300, .batch_count = 3, .in_place = true}});
  library::Operation operation = trial.operation();
  operation.stored_call().most_repacked_bytes = 1;
  Plan plan;
  ASSERT_TRUE(succeeded(library::plan_gemm(operation, {}, {}, plan)));
  EXPECT_THAT(plan.explanation, testing::HasSubstr("in 3 pieces"));
}

TEST(Structured, RefusesWhatMakesNoSense) {
  const Matrix wide({F16}, 8, 16, pattern_a);
  const Matrix square({F16}, 16, 16, pattern_b);
  const Matrix d({F16}, 8, 16);
  const auto a = wide.as<f16, RowMajor>();
  const auto b = square.as<f16, RowMajor>();
  const auto run = [&](const AnyOperand& x, const AnyOperand& y, const AnyView& z) {
    return library::gemm(library::make_operation(x, y, z));
  };
  constexpr StatusCode kInvalid = StatusCode::InvalidArgument;
  EXPECT_TRUE(refused(run(Triangular{a, Uplo::Lower}, b, d.view()), kInvalid, "A is 8 x 16, but a triangular"));
  EXPECT_TRUE(refused(run(OnTriangle{a, {}}, b, d.view()), kInvalid, "A has 8 rows and B has 16 columns"));
  EXPECT_TRUE(refused(run(a, Symmetric{b, Uplo::Lower}, a), kInvalid, "D shares elements with A"));
  EXPECT_TRUE(refused(run(Triangular{b, Uplo::Lower}, b, b), kInvalid, "D shares elements with A"));
  const Matrix other({F16}, 16, 16);
  EXPECT_TRUE(refused(run(Crossed{b}, b, other.view()), StatusCode::IllegalConfig, "wraps both A and B"));
  const util::DeviceBuffer<f32> sums(16);
  const auto summing = Fused{Identity{}, inputs(), outputs(per_row<Reduce::Sum>(sums.data()))};
  EXPECT_TRUE(refused(library::gemm(library::make_operation(OnTriangle{b, {}}, b, summing)), StatusCode::IllegalConfig,
                      "no output but a plain Store"));
}

}  // namespace
}  // namespace kukri::test::structured_test
