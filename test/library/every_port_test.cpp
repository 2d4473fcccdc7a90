// One epilogue with every kind of port, on each form of operand, mainloop and schedule.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "support/factor.h"
#include "support/gemm_check.h"

namespace kukri::test::every_port_test {
namespace {

struct Scenario {
  const char* name;
  Forms operands;
  Config config;
  int turn;  ///< Deals the three reductions out to rows, columns and the matrix.
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for it.
void PrintTo(const Scenario& scenario, std::ostream* out) {
  *out << scenario.name;
}  // NOLINT(readability-identifier-naming)

struct Case {
  s64 m;
  s64 n;
  s64 k;
  int count = 1;  ///< Of matrices or groups.
  Placement placement = kAligned;
  bool joins_batch = false;
  bool in_pieces = false;  ///< As small as can be. It also has the rows after the last group zeroed.
};

const library::FunctorSource kFunctor{"Everything", R"(struct Everything {
  auto operator()(double sum, int twice, float offset, float row, int column, float c, ElementIndex at) const {
    const double y = twice * sum + offset + row * column + c + at.row - 2 * at.column + 5 * at.batch;
    return Results{y, -c, y, y, y};
  }
  template <class... Inputs>
    requires(sizeof...(Inputs) == 6)
  auto operator()(double gate, double up, Inputs... inputs) const { return (*this)(gate - 2 * up, inputs...); }
};)"};

double fold(Reduce reduce, double total, double value) {
  return reduce == Reduce::Sum ? total + value : std::max(total, reduce == Reduce::Max ? value : std::abs(value));
}

/// The tensors of one call, and what its outputs must hold.
class Trial {
 public:
  Trial(const Scenario& scenario, const Case& shape) : scenario_(scenario), shape_(shape) {
    // The last rows, or the last part of K, belong to no group.
    const auto total = static_cast<int>(along_k_ ? shape.k : shape.m);
    for (int g = 0; g < shape.count; ++g) ends_.push_back(g == 1 ? ends_[0] : total * (g + 1) / (shape.count + 1) | 1);
    for (int& end : ends_) end = std::min(end, total);
    device_ends_ = util::DeviceBuffer<int>(ends_);
  }

  Status run() const {
    AnyOperand a = a_.operand();
    AnyOperand b = b_.operand();
    if (along_m_ || along_k_) a.groups = group_ends(device_ends_.data(), shape_.count);
    a.groups.zeroes_rest = shape_.in_pieces;
    b.up = up_.operand().view;
    b.up_scales = up_.operand().scales;
    detail::AnyEpilogue epilogue;
    const NoParams functor;
    epilogue.functor = &functor;
    epilogue.add_port(PerMatrix<int>::kType, PerMatrix{2}.any());
    const auto add = [&](PortKind kind, const Matrix& matrix, Reduce reduce = Reduce::None) {
      AnyView view = matrix.view();
      if (view.batch_count == 1) view.batch_stride = 0;
      epilogue.add_port({kind, view.type, reduce}, {view});
    };
    add(PortKind::PerMatrix, offsets_);
    add(PortKind::PerRow, rows_);
    add(PortKind::PerColumn, columns_);
    add(PortKind::PerElement, c_);
    epilogue.add_port(Coordinates::kType, {});
    add(PortKind::Store, d_);
    add(PortKind::Store, negated_);
    for (int i = 0; i < 3; ++i) add(kReduced[i], reduced_[i], reduction(i));
    library::Operation operation(a, b, epilogue, kFunctor, sizeof functor);
    if (shape_.in_pieces) operation.stored_call().most_repacked_bytes = 0;
    return library::gemm(operation, {.max_sms = 8}, scenario_.config);
  }

  void check() {
    std::map<std::array<s64, 3>, double> totals;
    const double rest = shape_.in_pieces ? 0 : 7;
    EXPECT_TRUE(d_.holds([&](s64 i, s64 j, s64 matrix) {
      const s64 batch = batch_of(i, matrix);
      if (batch == shape_.count) return cf64{rest, 0};
      const double y = result(i, j, batch);
      for (int r = 0; r < 3; ++r) {
        const s64 vector = batch % reduced_[r].view().batch_count;
        double& total = totals.try_emplace({r, vector, r == 0 ? i : r == 1 ? j : 0}, none(r)).first->second;
        total = fold(reduction(r), total, y);
      }
      return cf64{y, 0};
    }));
    EXPECT_TRUE(negated_.holds([&](s64 i, s64 j, s64 matrix) {
      return cf64{batch_of(i, matrix) == shape_.count ? rest : -c_.at(i, j, matrix).x, 0};
    }));
    for (int r = 0; r < 3; ++r) {
      EXPECT_TRUE(reduced_[r].holds([&](s64, s64 index, s64 vector) {
        if (r == 0 && batch_of(index, 0) == shape_.count) return cf64{7, 0};
        return cf64{totals.try_emplace({r, vector, index}, none(r)).first->second, 0};
      })) << "reduction "
          << r;
    }
  }

 private:
  static constexpr PortKind kReduced[] = {PortKind::PerRow, PortKind::PerColumn, PortKind::PerMatrix};

  Reduce reduction(int i) const { return static_cast<Reduce>(1 + (i + scenario_.turn) % 3); }
  double none(int i) const { return reduction(i) == Reduce::Max ? -std::numeric_limits<double>::infinity() : 0; }
  s64 batch_of(s64 row, s64 matrix) const {
    return along_m_ ? std::ranges::upper_bound(ends_, row) - ends_.begin() : matrix;
  }

  double result(s64 i, s64 j, s64 batch) const {
    const s64 matrix = along_m_ ? 0 : batch;
    const s64 of_b = along_k_ ? 0 : batch;
    double sum = 0;
    for (s64 k = along_k_ && batch > 0 ? ends_[batch - 1] : 0; k < (along_k_ ? ends_[batch] : shape_.k); ++k) {
      sum +=
          a_.at(i, k, along_k_ ? 0 : matrix) * (b_.at(k, j, of_b) - (types_.b.form.gated ? 2 * up_.at(k, j, of_b) : 0));
    }
    return 2 * sum + offsets_.at(0, 0, batch).x + rows_.at(0, i, matrix).x * columns_.at(0, j, batch).x +
           c_.at(i, j, matrix).x + static_cast<double>(i - 2 * j + 5 * batch);
  }

  Matrix vector(DataType type, s64 length, s64 count, const Values& values = pattern_c) const {
    return {{type}, 1, length, values, shape_.placement, count};
  }

  const Scenario& scenario_;
  Case shape_;
  const Forms& types_ = scenario_.operands;
  bool along_m_ = types_.a.form.grouping == Grouping::AlongM;
  bool along_k_ = types_.a.form.grouping == Grouping::AlongK;
  s64 matrices_ = along_m_ ? 1 : shape_.count;
  s64 vectors_ = shape_.joins_batch ? 1 : shape_.count;
  std::vector<int> ends_;
  util::DeviceBuffer<int> device_ends_;
  Factor a_{0, types_, shape_.m, shape_.k, along_k_ ? 1 : matrices_, shape_.placement};
  Factor b_{1, types_, shape_.k, shape_.n, along_k_ ? 1 : shape_.count, shape_.placement};
  Factor up_{2, types_, shape_.k, shape_.n, along_k_ ? 1 : shape_.count, kAligned};
  Matrix offsets_ = vector(DataType::F16, 1, shape_.count);
  Matrix rows_ = vector(DataType::BF16, shape_.m, matrices_);
  Matrix columns_ = vector(DataType::S8, shape_.n, shape_.count);
  Matrix c_{Rows<f16>::kType, shape_.m, shape_.n, pattern_c, shape_.placement, matrices_};
  Matrix d_{Rows<f32>::kType, shape_.m, shape_.n, constant(7), shape_.placement, matrices_};
  Matrix negated_{Columns<e4m3>::kType, shape_.m, shape_.n, constant(7), shape_.placement, matrices_};
  std::array<Matrix, 3> reduced_{vector(DataType::F64, shape_.m, along_m_ ? 1 : vectors_, constant(7)),
                                 vector(DataType::F64, shape_.n, vectors_, constant(7)),
                                 vector(DataType::F64, 1, vectors_, constant(7))};
};

class EveryPort : public testing::TestWithParam<Scenario> {};

// One test for each kernel, since compiling it takes longer than all of these.
TEST_P(EveryPort, GivesEveryOutput) {
  const Case cases[] = {{141, 150, 331, 1},
                        {37, 21, 70, 4, {.offset = 1, .padding = 1}},
                        {50, 9, 8, 3, kAligned, true},
                        {141, 150, 21, 2, {.offset = 1, .padding = 1}, false, true},
                        {20, 9, 0, 2},
                        {0, 9, 8, 2}};
  for (const Case& shape : cases) {
    SCOPED_TRACE(testing::Message() << shape.m << " x " << shape.n << " x " << shape.k);
    Trial trial(GetParam(), shape);
    ASSERT_TRUE(succeeded(trial.run()));
    trial.check();
  }
}

template <class A, class B>
constexpr Forms kOf{A{}, B{}};

template <class T, WeightType kType, int kGroup, bool kZeroPoints = false>
using Packed = Quantized<T, WeightFormat{kType, kGroup, kZeroPoints}>;

constexpr Partition kStream = Partition::StreamK;
using A16 = Rows<bf16>;
using B16 = Columns<bf16>;
using A8 = Scaled<Rows<e4m3>>;
using B8 = Scaled<Columns<e4m3>>;

constexpr Config elastic(Config config, int width, TileShape cluster = {1, 1, 1}) {
  config.swap = Toggle::On;
  config.width_step = 16;
  config.width = width;
  config.launch_cluster = cluster;
  return config;
}

const Scenario kScenarios[] = {
    {"ping_pong", kOf<A16, B16>, {.tile = {64, 104}, .cluster = {1, 2}, .teams = 2}, 0},
    {"swapped_layers", kOf<Rows<s8>, Columns<s8>>, {.tile = {24, 128}, .cluster = {1, 1, 2}}, 1},
    {"groups_streamed", kOf<GroupedAlongM<A16>, B16>, {.tile = {128, 48}, .partition = kStream, .slices = 2}, 2},
    {"depth_groups", kOf<GroupedAlongK<Columns<f16>>, Rows<f16>>, {.mainloop = Loop::Multistage, .tile = {32, 64}}, 0},
    {"fma_split", kOf<Columns<f64>, Rows<f64>>, {.instruction = Instruction::Fma, .tile = {32, 32}, .slices = 3}, 1},

    {"gated", kOf<A16, Gated<B16>>, {.tile = {128, 160}, .cluster = {2, 1}, .partition = kStream, .slices = 3}, 2},
    {"gated_across",
     kOf<GroupedAlongM<A16>, Gated<Rows<bf16>>>,
     {.tile = {64, 128}, .cluster = {2, 2}, .warps = {4, 2}},
     0},
    {"gated_swapped", kOf<A16, Gated<B16>>, {.tile = {16, 128}, .slices = 2}, 1},
    {"gated_in_place", kOf<A16, Gated<B16>>, {.copy = Copy::Registers, .tile = {64, 64}}, 2},
    {"gated_fma", kOf<Rows<f32>, Gated<Rows<f32>>>, {.tile = {32, 64}, .slices = 2}, 0},

    {"scaled", kOf<A8, B8>, {.tile = {128, 96}, .cluster = {1, 2}, .slices = 2}, 1},
    {"scaled_groups",
     kOf<GroupedAlongM<Scaled<Rows<e4m3>, 128>>, Scaled<Columns<e5m2>, 1>>,
     {.tile = {64, 32}, .teams = 2},
     2},
    {"scaled_depth_groups",
     kOf<GroupedAlongK<A8>, Scaled<Columns<e4m3>, 1>>,
     {.tile = {64, 32, 64}, .cluster = {2, 1}, .slices = 2},
     0},
    {"scaled_depth_groups_multistage",
     kOf<GroupedAlongK<Scaled<Columns<e4m3>>>, B8>,
     {.mainloop = Loop::Multistage, .tile = {32, 32}},
     1},
    {"scaled_gated_in_sections", kOf<A8, Gated<B8>>, {.tile = {128, 256}, .warps = {8, 1}}, 2},
    {"scaled_gated_swapped", kOf<A8, Gated<B8>>, {.tile = {16, 128}, .cluster = {1, 1, 2}}, 0},
    {"scaled_gated_multistage",
     kOf<Scaled<Columns<e4m3>, 128>, Gated<B8>>,
     {.mainloop = Loop::Multistage, .tile = {32, 64}},
     1},

    {"u4", kOf<A16, Packed<bf16, WeightType::U4, 128, true>>, {.tile = {32, 128}, .cluster = {2, 2}, .slices = 2}, 2},
    {"s4_gated_groups",
     kOf<GroupedAlongM<Rows<f16>>, Gated<Packed<f16, WeightType::S4, 32>>>,
     {.tile = {8, 128, 256}},
     0},
    {"s8", kOf<Columns<bf16>, Packed<bf16, WeightType::S8, 0, true>>, {.tile = {64, 64}, .cluster = {1, 1, 2}}, 1},
    {"u8_in_place",
     kOf<Rows<f16>, Packed<f16, WeightType::U8, 64, true>>,
     {.copy = Copy::Registers, .tile = {32, 64}},
     2},
    {"e4m3_gated_multistage",
     kOf<A16, Gated<Packed<bf16, WeightType::E4M3, 256>>>,
     {.mainloop = Loop::Multistage, .tile = {32, 64}},
     0},
    {"e2m1", kOf<A16, Packed<bf16, WeightType::E2M1, 32>>, {.tile = {16, 64}}, 1},
    {"e5m2", kOf<Rows<f16>, Packed<f16, WeightType::E5M2, 32>>, {.tile = {16, 64}, .teams = 2}, 1},

    {"elastic", kOf<A16, B16>, {.tile = {128, 96}, .cluster = {2, 2}, .width_step = 8, .width = 40}, 0},
    {"elastic_layers", kOf<Rows<s8>, Columns<s8>>, elastic({.tile = {96, 64}, .cluster = {1, 2, 4}}, 48, {1, 2, 3}), 1},
    {"elastic_groups", kOf<GroupedAlongM<A16>, B16>, elastic({.tile = {192, 64}, .cluster = {1, 2}}, 128, {1, 2, 1}),
     2},
    {"elastic_depth_groups", kOf<GroupedAlongK<Columns<f16>>, Rows<f16>>, elastic({.tile = {192, 64}}, 128), 0},
    {"elastic_gated", kOf<A16, Gated<B16>>, elastic({.tile = {96, 128}, .warps = {1, 4}, .slices = 2}, 80), 1},
    {"elastic_scaled", kOf<Scaled<Rows<e4m3>, 128>, B8>, elastic({.tile = {128, 64}, .partition = kStream}, 48), 2},
    {"elastic_u4_groups", kOf<GroupedAlongM<A16>, Packed<bf16, WeightType::U4, 128>>, elastic({.tile = {128, 64}}, 96),
     0},
};

INSTANTIATE_TEST_SUITE_P(Library, EveryPort, testing::ValuesIn(kScenarios), testing::PrintToStringParamName());

}  // namespace
}  // namespace kukri::test::every_port_test
