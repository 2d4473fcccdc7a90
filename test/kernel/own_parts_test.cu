// Operands, MMAs, ports and partitions of the user's own, beside the library's other parts.
#include "support/subjects.h"

namespace kukri::test::own_parts_test {

/// An A whose row i is row i + `shift` of a matrix, by TMA.
struct Shifted {
  static constexpr MatrixType kType{DataType::BF16, RowMajor};
  static constexpr OperandNeeds kNeeds{.filler = Filler::Tma};
  Rows<const bf16> source;
  int shift;
  s64 rows;
  s64 columns;

  Status bind(Slot& slot, const OperandTile& tile) const { return map_tiles(slot, source, tile.layout, tile.extent()); }

  template <class Traits, Operand kOperand>
  struct Iterator {
    const Slot& slot;
    int shift;
    Coord at{};

    __device__ Iterator(const IteratorContext& context, const Shifted& a) : slot(context.slot), shift(a.shift) {}
    __device__ void seek(const Work& work) { at = {work.row + shift, work.k_begin}; }

    __device__ void load(SharedAddress stage, SharedAddress barrier) {
      constexpr OperandTile tile = Traits::kBlueprint.a;
      static_assert(tile.layout.panels() == 1);
      arch::tma_load(stage + tile.stage_offset, slot.map, at.n, at.m, 0, barrier);
      at.n += tile.depth();
    }
  };
};

/// An operand whose element at a row of A or a column of B, and a K, is a small integer.
struct Pattern {
  static constexpr MatrixType kType{DataType::BF16, RowMajor};
  s64 rows;
  s64 columns;

  __host__ __device__ static int at(s64 index, s64 k) { return static_cast<int>((3 * index + k) % 5) - 2; }

  template <class Traits, Operand kOperand>
  struct Iterator {
    int thread;
    Work work;

    __device__ Iterator(const IteratorContext& context, const Pattern& /*operand*/) : thread(context.thread) {}
    __device__ void seek(const Work& next) { work = next; }
    __device__ void start(SharedAddress /*stage*/, int /*part*/, int /*parts*/) const {}

    __device__ void finish(SharedAddress stage) {
      constexpr OperandTile tile = Traits::kBlueprint.tile(kOperand);
      KUKRI_UNROLL_BY(1)
      for (int i = thread; i < tile.extent() * tile.depth(); i += Traits::kBlueprint.copy_threads) {
        const int k = work.k_begin + i % tile.depth();
        const int value =
            k < work.k_end ? at((kOperand == Operand::A ? work.row : work.column) + i / tile.depth(), k) : 0;
        arch::store_shared(stage + tile.stage_offset + tile.offset(i / tile.depth(), i % tile.depth()),
                           convert<bf16>(value));
      }
      work.k_begin += tile.depth();
    }
  };
};

/// D += result.
struct AddTo {
  static constexpr PortType kType{PortKind::Store, {DataType::F32, RowMajor}};
  Rows<f32> matrix;

  AnyPort any() const { return {matrix}; }

  template <class Traits>
  struct Device {
    const Slot& slot;

    __device__ Device(const Slot& slot, const WarpShare<Traits>& /*share*/) : slot(slot) {}

    __device__ void take(const TileChunk& chunk, const Array<f32, kChunkValues<Traits>>& results) {
      for_each_inside<Traits>(chunk, [&](int i, ElementIndex at) {
        reinterpret_cast<f32*>(slot.matrix(at.batch) + at.row * slot.line_stride)[at.column] += results[i];
      });
    }
  };
};

/// Gives 1 on and below the diagonal, and else 0.
struct Lower {
  static constexpr PortType kType{PortKind::Coordinates};

  static AnyPort any() { return {}; }

  template <class Traits>
  struct Device {
    using Value = f32;

    __device__ Device(const Slot& /*slot*/, const WarpShare<Traits>& /*share*/) {}

    __device__ auto read(const TileChunk& chunk) const {
      Array<f32, kChunkValues<Traits>> values{};
      for_each_inside<Traits>(chunk, [&](int i, ElementIndex at) { values[i] = at.column <= at.row ? 1 : 0; });
      return values;
    }
  };
};

/// The largest of `offset` + A(i, k) B(k, j).
template <class Traits>
struct MaxTimes {
  struct Params {
    f32 offset;
  };
  static constexpr int kStagesInFlight = 0;
  int thread;
  f32 offset;
  int left = 0;
  Sums<Traits> most;

  __device__ static f32 none() { return -INFINITY; }
  __device__ static f32 join(f32 x, f32 y) { return fmaxf(x, y); }

  __device__ MaxTimes(const TeamMember& member, const Params& params)
      : thread(32 * member.warp + member.lane), offset(params.offset) {
    for (f32& value : most.values) value = none();
  }
  __device__ void seek(const Work& work) { left = work.k_end - work.k_begin; }
  __device__ void seed(const Sums<Traits>& start) { most = start; }
  __device__ Sums<Traits> finish() const { return most; }

  template <class Meanwhile>
  __device__ void step(SharedAddress stage, bool /*first*/, Meanwhile meanwhile) {
    constexpr OperandTile a = Traits::kBlueprint.a;
    constexpr OperandTile b = Traits::kBlueprint.b;
    constexpr FragmentLayout sums = Traits::kBlueprint.accumulators;
    meanwhile(0, 1);
    for (int k = 0; k < a.depth() && k < left; ++k) {
      KUKRI_UNROLL
      for (int i = 0; i < sums.size(); ++i) {
        const Coord at = sums.coord(thread, i);
        most[i] = join(most[i], offset + arch::load_shared<f32>(stage + a.stage_offset + a.offset(at.m, k)) *
                                             arch::load_shared<f32>(stage + b.stage_offset + b.offset(at.n, k)));
      }
    }
    left -= a.depth();
  }
};

/// Leaves out every other unit.
struct EvenUnits : WholeK {
  using WholeK::WholeK;

  __host__ __device__ Portion next(const Schedule& schedule, int clusters) {
    return {.unit = 2 * WholeK::next(schedule, clusters).unit};
  }
};

namespace {

using A = Rows<bf16>;
using B = Columns<bf16>;
using D = Rows<f32>;

cf64 as_a(s64 i, s64 k, s64 /*batch*/) { return {1.0 * Pattern::at(i, k), 0}; }

TEST(OwnParts, AnOperandWithATensorMap) {
  const Matrix a(A::kType, 120, 150, pattern_a, kAligned);
  const Matrix b(B::kType, 150, 40, pattern_b);
  Matrix d(D::kType, 100, 40);
  const auto run = [&](const Matrix& source) {
    return Gemm<Shifted, B, D, Config{.tile = {64, 40}}>{}({source.as<bf16, RowMajor>(), 13, 100, 150},
                                                           b.as<bf16, ColumnMajor>(), d.as<f32, RowMajor>());
  };
  EXPECT_TRUE(refused(run({A::kType, 120, 150, pattern_a}), StatusCode::InvalidArgument, "multiples of 16 bytes"));
  ASSERT_TRUE(succeeded(run(a)));
  EXPECT_TRUE(d.holds([&](s64 i, s64 j, s64) { return product(a, b)(i + 13, j, 0); }));
}

TEST(OwnParts, TwoOperandsInNoMemoryWithSplitSums) {
  const Matrix a(A::kType, 70, 333, as_a);
  const Matrix b(B::kType, 333, 90, [](s64 k, s64 j, s64) { return as_a(j, k, 0); });
  Matrix d(D::kType, 70, 90);
  const auto run = [&](s64 b_rows) {
    return gemm<Config{.tile = {64, 64}, .slices = 3}>(Pattern{70, 333}, Pattern{b_rows, 90}, d.as<f32, RowMajor>());
  };
  EXPECT_TRUE(refused(run(332), StatusCode::InvalidArgument, "B has 332 rows but A has 333 columns"));
  ASSERT_TRUE(succeeded(run(333)));
  EXPECT_TRUE(d.holds(product(a, b)));
}

TEST(OwnParts, AnOperandInsideAWrapper) {
  const Matrix a(A::kType, 96, 72, as_a);
  const Matrix b(B::kType, 72, 24, pattern_b, {}, 2);
  Matrix d(D::kType, 96, 24);
  const util::DeviceBuffer<int> ends(std::vector{37, 96});
  ASSERT_TRUE(succeeded(gemm<Config{.tile = {64, 24}}>(GroupedAlongM{Pattern{96, 72}, group_ends(ends.data(), 2)},
                                                       b.as<bf16, ColumnMajor>(), d.as<f32, RowMajor>())));
  EXPECT_TRUE(d.holds([&](s64 i, s64 j, s64) { return product(a, b)(i, j, i < 37 ? 0 : 1); }));
}

TEST(OwnParts, PortsAlsoServeSplitSums) {
  const Matrix a(A::kType, 70, 200, pattern_a);
  const Matrix b(B::kType, 200, 50, pattern_b);
  for (const bool whole : {true, false}) {
    Matrix d(D::kType, 70, 50, pattern_c);
    const Fused masked{op::Multiply{}, inputs(Lower{}), outputs(AddTo{d.as<f32, RowMajor>()})};
    ASSERT_TRUE(succeeded(gemm<Config{.tile = {64, 32}, .partition = Partition::StreamK, .slices = 2}>(
        a.as<bf16, RowMajor>(), b.as<bf16, ColumnMajor>(), masked, {.batch_invariant = whole})));
    EXPECT_TRUE(d.holds(
        [&](s64 i, s64 j, s64) { return cf64{pattern_c(i, j, 0).x + (j <= i ? product(a, b)(i, j, 0).x : 0), 0}; }));
  }
}

TEST(OwnParts, AnMmaJoinsItsOwnWayInAClusterAndFromASeed) {
  using Epilogue = decltype(accumulate(D{}, D{}));
  using Traits =
      KernelTraits<D, D, Epilogue,
                   Config{.mainloop = Loop::WarpSpecialized, .tile = {32, 32, 8}, .cluster = {1, 1, 2}, .slices = 2}>;
  for (const s64 k : {0, 3, 50}) {
    const Matrix a(D::kType, 40, k, pattern_a);
    const Matrix b(D::kType, k, 35, pattern_b);
    const Matrix c(D::kType, 40, 35, [](s64 i, s64, s64) { return cf64{-100.0 + i % 7, 0}; });
    Matrix d(D::kType, 40, 35);
    ASSERT_TRUE(succeeded(GemmFor<KernelFor<Traits>::WithMma<MaxTimes<Traits>>>{.mma = {-102}}(
        a.as<f32, RowMajor>(), b.as<f32, RowMajor>(), accumulate(d.as<f32, RowMajor>(), c.as<f32, RowMajor>()))));
    EXPECT_TRUE(d.holds([&](s64 i, s64 j, s64) {
      double most = c.at(i, j).x;
      for (s64 via = 0; via < k; ++via) most = std::max(most, a.at(i, via).x * b.at(via, j).x - 102);
      return cf64{most, 0};
    })) << k;
  }
}

TEST(OwnParts, AKPartition) {
  using Kernel = KernelFor<KernelTraits<A, B, D, Config{.tile = {64, 16}}>>::WithPartition<EvenUnits>;
  const Matrix a(A::kType, 64, 32, pattern_a);
  const Matrix b(B::kType, 32, 80, pattern_b);
  Matrix d(D::kType, 64, 80, constant(7));
  ASSERT_TRUE(succeeded(GemmFor<Kernel>{}(a.as<bf16, RowMajor>(), b.as<bf16, ColumnMajor>(), d.as<f32, RowMajor>())));
  EXPECT_TRUE(d.holds([&](s64 i, s64 j, s64) { return j / 16 % 2 == 0 ? product(a, b)(i, j, 0) : cf64{7, 0}; }));
}

TEST(Plans, AreLaunchedAgainOnOtherOperands) {
  static constexpr Config kConfig{.tile = {64, 16}};
  const Matrix a(A::kType, 50, 64, pattern_a);
  const Matrix b(B::kType, 64, 30, pattern_b);
  Matrix d(D::kType, 50, 30);
  Plan plan;
  const auto launch = [&](const Matrix& x, const Matrix& y, const Options& options = {}) {
    return launch_gemm<kConfig>(plan, x.as<bf16, RowMajor>(), b.as<bf16, ColumnMajor>(), y.as<f32, RowMajor>(),
                                options);
  };
  constexpr StatusCode kInvalid = StatusCode::InvalidArgument;
  EXPECT_TRUE(refused(launch(a, d), kInvalid, "not made for these types"));
  ASSERT_TRUE(succeeded(
      plan_gemm<kConfig>(a.as<bf16, RowMajor>(), b.as<bf16, ColumnMajor>(), d.as<f32, RowMajor>(), {}, plan)));

  const Matrix unaligned(A::kType, 50, 64, pattern_c, {.offset = 1});
  EXPECT_TRUE(refused(launch(unaligned, d, {.max_workspace_bytes = 0}), kInvalid, "operands of this alignment"));
  EXPECT_TRUE(
      refused(launch({A::kType, 49, 64}, {D::kType, 49, 30}), kInvalid, "the plan is for M, N, K = 50, 30, 64"));
  EXPECT_TRUE(refused(launch(a, d, {.batch_invariant = true}), kInvalid, "without batch_invariant"));
  for (const Matrix* other : {&a, &unaligned}) {
    Matrix result(D::kType, 50, 30);
    ASSERT_TRUE(succeeded(launch(*other, result)));
    EXPECT_TRUE(result.holds(product(*other, b)));
  }
}

}  // namespace
}  // namespace kukri::test::own_parts_test
