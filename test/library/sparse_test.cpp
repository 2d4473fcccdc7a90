// 2:4 operands through the run-time library and the C API.
#include <kukri.h>
#include <kukri/library/gemm.h>

#include <cstring>
#include <random>

#include "support/gemm_check.h"
#include "support/graph.h"
#include "support/sparse.h"

namespace kukri::test::sparse_test {
namespace {

using enum DataType;
constexpr StatusCode kInvalid = StatusCode::InvalidArgument;

/// A buffer for the sparse form of a matrix, whose lines run the way that `layout` says.
struct Compressed {
  AnyOperand operand;
  util::DeviceBuffer<u8> buffer;

  explicit Compressed(const AnyView& dense, Layout layout = RowMajor)
      : operand({{dense.type.element, layout}, nullptr, dense.rows, dense.columns, 0, dense.batch_count},
                {.sparse = true}),
        buffer(std::vector<u8>(compressed_bytes(operand), 0xFF)) {
    operand.view.data = buffer.data();
  }

  AnyOperand transposed() const { return {operand.view.transposed(), operand.form}; }
};

struct Kernel {
  const char* name;
  Operand sparse;
  DataType element;
  MatrixType dense;
  Config config;
};

void PrintTo(const Kernel& kernel, std::ostream* out) { *out << kernel.name; }  // NOLINT(readability-identifier-naming)

testing::AssertionResult computes(const Kernel& kernel, const Problem& p, const Config& config, s64 sparse_count) {
  const bool is_a = kernel.sparse == Operand::A;
  const Values turned = [](s64 k, s64 j, s64 batch) { return pattern_2_of_4(j, k, batch); };
  const Matrix a = is_a ? Matrix({kernel.element}, p.m, p.k, pattern_2_of_4, p.a, sparse_count)
                        : Matrix(kernel.dense, p.m, p.k, pattern_a, p.a, p.batch_count);
  const Matrix b = is_a ? Matrix(kernel.dense, p.k, p.n, pattern_b, p.b, p.batch_count)
                        : Matrix({kernel.element}, p.k, p.n, turned, p.b, sparse_count);
  Matrix d({is_integer(kernel.element) ? S32 : F32}, p.m, p.n, {}, p.d, p.batch_count);
  const Compressed sparse((is_a ? a : b).view(), is_a ? RowMajor : ColumnMajor);
  testing::AssertionResult result = succeeded(library::compress((is_a ? a : b).view(), sparse.operand));
  const auto operation = is_a ? library::make_operation(sparse.operand, b.view(), d.view())
                              : library::make_operation(a.view(), sparse.operand, d.view());
  if (result) result = succeeded(library::gemm(operation, p.options, config));
  if (result) result = d.holds(product(a, b));
  return result << " in " << p.m << " x " << p.n << " x " << p.k << " x " << p.batch_count << " with "
                << library::to_string(config);
}

constexpr Partition kSplit = Partition::SplitK;
const Kernel kKernels[] = {
    {"WideHalves", Operand::A, F16, {F16, RowMajor}, {.tile = {256, 64}, .cluster = {1, 2}}},
    {"ElasticWeights",
     Operand::B,
     BF16,
     {BF16, RowMajor},
     {.tile = {64, 128}, .cluster = {2, 2, 2}, .partition = kSplit, .width_step = 8}},
    {"PromotedFp8", Operand::B, E4M3, {E5M2, ColumnMajor}, {.tile = {48, 64, 256}}},
    {"ElasticBytes",
     Operand::A,
     S8,
     {S8, ColumnMajor},
     {.tile = {64, 64}, .cluster = {2, 2, 2}, .partition = kSplit, .width_step = 16}},
    {"AsyncHalves",
     Operand::A,
     BF16,
     {BF16, ColumnMajor},
     {.mainloop = Loop::Multistage, .tile = {64, 32}, .partition = kSplit}},
    {"RegisterBytes", Operand::B, S8, {S8, ColumnMajor}, {.copy = Copy::Registers, .tile = {32, 64}}},
};

class AnySparse : public testing::TestWithParam<Kernel> {};

TEST_P(AnySparse, MatchesTheDenseProduct) {
  std::mt19937_64 engine;
  const auto between = [&](int least, int most) { return std::uniform_int_distribution(least, most)(engine); };
  for (int i = 0; i < 12; ++i) {
    Problem p{between(1, i < 3 ? 3 : 200), between(1, i % 4 == 0 ? 3 : 200), i == 5 ? 0 : between(1, 400), 1 + i % 2};
    if (i % 3 == 0) p.a = p.b = p.d = {1, 1, 1};
    Config config = GetParam().config;
    if (config.partition == kSplit) config.slices = between(1, 3);
    if (config.width_step > 0) config.launch_cluster = {between(1, 2), between(1, 2), between(1, 2)};
    ASSERT_TRUE(computes(GetParam(), p, config, i % 4 == 1 ? 1 : p.batch_count));
  }
}

INSTANTIATE_TEST_SUITE_P(Sparse, AnySparse, testing::ValuesIn(kKernels), testing::PrintToStringParamName());

TEST(Sparse, GroupsMayHaveFewerThanTwoElements) {
  const Values lone = [](s64 i, s64 k, s64) { return cf64{k % 4 == i % 5 ? 1.0 : 0.0, 0}; };
  const Matrix dense({F16}, 64, 64, lone);
  const Matrix b({F16}, 64, 64, [](s64 k, s64, s64) { return cf64{1.0 * (1 << k % 4), 0}; });
  Matrix d({F32}, 64, 64);
  const Compressed sparse(dense.view());
  ASSERT_TRUE(succeeded(library::compress(dense.view(), sparse.operand)));
  ASSERT_TRUE(succeeded(library::gemm(library::make_operation(sparse.operand, b.view(), d.view()))));
  EXPECT_TRUE(d.holds([](s64 i, s64, s64) { return cf64{i % 5 == 4 ? 0.0 : 16 << i % 5, 0}; }));
}

/// Stored buffers have this form, so it never changes.
TEST(Sparse, TheCompressedFormIsTheManuals) {
  for (const auto& [type, in_c] : {std::pair{F16, KUKRI_F16}, {S8, KUKRI_S8}}) {
    const Values ones = [](s64 i, s64 k, s64 batch) { return cf64{pattern_2_of_4(i, k, batch).x != 0 ? 1.0 : 0.0, 0}; };
    const Matrix dense(
        {type}, 20, 132, [&](s64 i, s64 k, s64 b) { return cf64{ones(i, k, b).x * (1 + (i + k) % 100), 0}; }, {}, 2);
    const Compressed sparse(dense.view());
    ASSERT_TRUE(succeeded(library::compress(dense.view(), sparse.operand)));
    const std::vector<u8> bytes = sparse.buffer.to_host();
    const auto read = [&]<class T>(s64 offset, T value) {
      return std::memcpy(&value, &bytes.at(offset), sizeof value), value;
    };
    EXPECT_EQ(std::string(bytes.begin(), bytes.begin() + 8), "KUKRI2:4");
    EXPECT_EQ(read(8, std::array<s64, 5>{}), (std::array<s64, 5>{1 + (s64{in_c} << 32), 20, 132, 2, 0}));

    const bool wide = type == F16;
    const auto [groups, records, size] = wide ? std::array{16, 3, 1152} : std::array{32, 2, 1280};
    ASSERT_EQ(bytes.size(), 128 + 2 * 2 * records * size);
    for (int i = 0; i < 2 * 20 * 33; ++i) {
      const auto [matrix, line, group] = std::array{i / 660, i / 33 % 20, i % 33};
      const auto [l, g, u] = std::array{line % 16, group % groups, group % groups / (wide ? 1 : 2)};
      const int record = 128 + ((2 * matrix + line / 16) * records + group / groups) * size;
      const int word = record + 4 * (128 * (u / 8) + 16 * (l % 8) + 4 * (u % 4) + 2 * (u / 4 % 2) + l / 8);
      const int nibble = wide ? 32 * (l % 8) + 8 * (g / 4) + 4 * (l / 8) + g % 4
                              : 256 * (g / 16) + 32 * (l % 8) + 16 * (g / 8 % 2) + 8 * (l / 8) + g % 8;
      const int places = (bytes[record + 1024 + nibble / 2] >> nibble % 2 * 4 & 15) ^ 4;
      std::array<double, 4> found{};
      for (const int j : {0, 1})
        found.at(places >> 2 * j & 3) =
            wide ? double{widen(read(word + 2 * j, f16{}))} : read(word + g % 2 * 2 + j, s8{});
      ASSERT_LT(places % 4, places / 4);
      for (int j = 0; j < 4; ++j) ASSERT_EQ(found.at(j), dense.at(line, 4 * group + j, matrix).x) << i;
    }
  }
}

TEST(Sparse, DecompressingGivesTheMatrixBack) {
  for (const DataType element : {BF16, E5M2, S8}) {
    const Matrix dense({element, ColumnMajor}, 37, 150, pattern_2_of_4, {1, 1, 1}, 2);
    const Compressed sparse(dense.view());
    Matrix back({element, RowMajor}, 37, 150, {}, {1, 2, 3}, 2);
    ASSERT_TRUE(succeeded(library::compress(dense.view(), sparse.operand)));
    ASSERT_TRUE(succeeded(library::decompress(sparse.transposed(), back.view().transposed())));
    EXPECT_TRUE(back.holds(pattern_2_of_4)) << name_of(element);
  }
}

TEST(Sparse, NamesTheFirstPlaceThatIsNot2Of4AndWritesNothing) {
  const Values crowded = [](s64 i, s64 k, s64) {
    return (i == 37 || i == 50) && k / 4 == 5 ? cf64{k == 23 ? 0 : k - 19.0, 0} : pattern_2_of_4(i, k, 0);
  };
  const Matrix dense({F16}, 64, 64, crowded);
  const Compressed sparse(dense.view());
  EXPECT_TRUE(refused(library::compress(dense.view(), sparse.operand), kInvalid,
                      "row 37 has more than two elements other than zero in columns 20 to 23"));
  EXPECT_TRUE(refused(library::compress(dense.view().transposed(), sparse.transposed()), kInvalid, "column 37"));
  EXPECT_EQ(sparse.buffer.to_host(), std::vector<u8>(compressed_bytes(sparse.operand), 0xFF));

  Matrix back({F16}, 64, 64);
  const Graph graph([&](cudaStream_t stream) {
    EXPECT_TRUE(refused(library::compress(dense.view(), sparse.operand, {.stream = stream}), StatusCode::NotSupported,
                        "prune()"));
    EXPECT_TRUE(succeeded(library::prune(dense.view(), sparse.operand, {.stream = stream})));
    EXPECT_TRUE(succeeded(library::decompress(sparse.operand, back.view(), {.stream = stream})));
  });
  graph.launch();
  EXPECT_TRUE(
      back.holds([&](s64 i, s64 k, s64) { return (i == 37 || i == 50) && k == 20 ? cf64{} : crowded(i, k, 0); }));
}

TEST(Sparse, PruningGoesByMagnitudeAndThenByPlace) {
  const auto pruned = [](DataType element, std::array<double, 4> given, std::array<double, 4> kept) {
    const Matrix dense({element}, 1, 4, [&](s64, s64 k, s64) { return cf64{given.at(k), 0}; });
    const Compressed sparse(dense.view());
    Matrix back({element}, 1, 4);
    EXPECT_TRUE(succeeded(library::prune(dense.view(), sparse.operand)));
    EXPECT_TRUE(succeeded(library::decompress(sparse.operand, back.view())));
    return back.holds([&](s64, s64 k, s64) { return cf64{kept.at(k), 0}; });
  };
  EXPECT_TRUE(pruned(S8, {127, -128, -127, 5}, {127, -128, 0, 0}));
  EXPECT_TRUE(pruned(U8, {1, 200, 100, 255}, {0, 200, 0, 255}));
  EXPECT_TRUE(pruned(E4M3, {-2, 1, 2, -2}, {-2, 0, 2, 0}));
  EXPECT_TRUE(pruned(F16, {7, -INFINITY, 8, NAN}, {0, -INFINITY, 0, NAN}));
}

TEST(Sparse, IsNeverTakenForAnotherFormat) {
  const Matrix dense({F16}, 32, 128, pattern_2_of_4);
  const Matrix x({F16}, 8, 128, pattern_a);
  const Matrix d({F16}, 8, 32);
  const Compressed sparse(dense.view());
  ASSERT_TRUE(succeeded(library::compress(dense.view(), sparse.operand)));
  const auto with_b = [&](const AnyView& a, const AnyOperand& b) {
    return library::gemm(library::make_operation(a, b, d.view()));
  };
  AnyOperand b = sparse.transposed();
  AnyView a = x.view();
  a.columns = b.view.rows = 126;
  EXPECT_TRUE(
      refused(with_b(a, b), kInvalid, "compressed from 1 x 32 lines of 128 f16, but is used as 1 x 32 lines of 126"));
  const AnyOperand weights(sparse.transposed().view, {.weights = {WeightType::S4}});
  EXPECT_TRUE(refused(with_b(x.view(), weights), kInvalid, "does not start with the header of packed weights"));
  b.view = {{F16, ColumnMajor}, dense.view().data, 128, 32};
  EXPECT_TRUE(refused(with_b(x.view(), b), kInvalid, "does not start with the header of a compressed 2:4 matrix"));
  b.view.type.layout = RowMajor;
  EXPECT_TRUE(refused(with_b(x.view(), b), StatusCode::IllegalConfig, "column-major B"));
}

TEST(Sparse, AStoredMatrixDescribesItself) {
  const Matrix dense({E4M3}, 20, 130, pattern_2_of_4, {}, 3);
  const Compressed sparse(dense.view());
  ASSERT_TRUE(succeeded(library::compress(dense.view(), sparse.operand)));
  std::vector<u8> bytes = sparse.buffer.to_host();
  ASSERT_EQ(bytes.size(), 128 + 3 * 2 * 2 * 1280);
  kukri_sparse_args args{.size = sizeof args};
  ASSERT_EQ(kukri_describe_compressed(bytes.data(), bytes.size(), &args), KUKRI_SUCCESS);
  EXPECT_EQ((std::array<s64, 4>{args.rows, args.k, args.batch_count, args.dense.type}),
            (std::array<s64, 4>{20, 130, 3, KUKRI_E4M3}));
  AnyOperand found;
  EXPECT_TRUE(refused(describe_compressed(bytes.data(), bytes.size() - 1, found), kInvalid, "its header says"));
  EXPECT_TRUE(refused(describe_compressed(bytes.data(), 100, found), kInvalid, "does not start with"));
  bytes[12] = 3;
  EXPECT_TRUE(refused(describe_compressed(bytes.data(), bytes.size(), found), kInvalid, "is damaged"));
  bytes[8] = 2;
  EXPECT_TRUE(refused(describe_compressed(bytes.data(), bytes.size(), found), StatusCode::NotSupported, "version 2"));
}

TEST(Sparse, TheCApiAddsABiasAlongTheSparseRowsOnEitherSide) {
  const Matrix dense({F16}, 64, 160, pattern_2_of_4);
  const Matrix b({F16, ColumnMajor}, 160, 192, pattern_b);
  const Matrix bias({F32}, 1, 64, [](s64, s64 i, s64) { return cf64{1.0 * i, 0}; });
  kukri_sparse_args packing{sizeof packing, 64, 160, 1, {dense.view().data, KUKRI_F16, KUKRI_ROW_MAJOR}};
  size_t bytes = 0;
  ASSERT_EQ(kukri_compressed_bytes(&packing, &bytes), KUKRI_SUCCESS);
  const util::DeviceBuffer<u8> buffer(bytes);
  packing.compressed = buffer.data();
  ASSERT_EQ(kukri_compress(&packing), KUKRI_SUCCESS);
  for (const bool linear : {false, true}) {
    Matrix d({F32, linear ? ColumnMajor : RowMajor}, 64, 192);
    kukri_gemm_args args = kukri_gemm_defaults();
    (linear ? args.n : args.m) = 64;
    (linear ? args.m : args.n) = 192;
    args.k = 160;
    args.a = {.data = buffer.data(), .type = KUKRI_F16, .flags = KUKRI_SPARSE};
    args.b = {b.view().data, KUKRI_F16, linear ? KUKRI_ROW_MAJOR : KUKRI_COLUMN_MAJOR};
    if (linear) std::swap(args.a, args.b);
    args.d = {d.view().data, KUKRI_F32, KUKRI_ROW_MAJOR};
    args.bias = {bias.view().data, KUKRI_F32, linear ? KUKRI_PER_COLUMN : KUKRI_PER_ROW};
    ASSERT_EQ(kukri_gemm(&args), KUKRI_SUCCESS) << kukri_last_error();
    EXPECT_TRUE(d.holds([sums = product(dense, b)](s64 i, s64 j, s64) { return cf64{sums(i, j, 0).x + i, 0}; }));
    EXPECT_EQ(d.at(0, 0).x, 10);
    EXPECT_EQ(d.at(63, 191).x, 49);
  }
}

TEST(Sparse, GatedExpertsHaveOneEach) {
  const Values turned = [](s64 k, s64 j, s64 batch) { return pattern_2_of_4(j, k, batch); };
  const Matrix gate({F16}, 96, 80, turned, {}, 2);
  const Matrix up({F16}, 96, 80, [&](s64 k, s64 j, s64 batch) { return turned(k, j + 1, batch); }, {}, 2);
  const Matrix x({F16}, 50, 96, pattern_b);
  Matrix d({F32}, 50, 80);
  const Compressed gates(gate.view(), ColumnMajor);
  const Compressed ups(up.view(), ColumnMajor);
  ASSERT_TRUE(succeeded(library::compress(gate.view(), gates.operand)));
  ASSERT_TRUE(succeeded(library::compress(up.view(), ups.operand)));
  const util::DeviceBuffer<int> ends(std::vector{13, 50});
  using Weights = Sparse<f16, ColumnMajor>;
  const Gated pair{Weights{gates.buffer.data(), 96, 80, 2}, Weights{ups.buffer.data(), 96, 80, 2}};
  library::Recipe recipe;
  recipe.d = d.view();
  library::Operation operation;
  ASSERT_TRUE(succeeded(library::make_operation(GroupedAlongM{x.as<f16, RowMajor>(), group_ends(ends.data(), 2)}, pair,
                                                recipe, operation)));
  ASSERT_TRUE(succeeded(library::gemm(operation)));
  EXPECT_TRUE(d.holds([first = product(x, gate), second = product(x, up)](s64 i, s64 j, s64) {
    return cf64{first(i, j, i < 13 ? 0 : 1).x * second(i, j, i < 13 ? 0 : 1).x, 0};
  }));
}

}  // namespace
}  // namespace kukri::test::sparse_test
