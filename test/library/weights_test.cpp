// Packed weights are stored by users, so their bytes are pinned here to version 1 of docs/quantization.md.
#include "support/weights.h"

#include <cstring>

#include "support/gemm_check.h"

namespace kukri::test::weights_test {
namespace {

constexpr s64 kDepth = 150;
constexpr s64 kColumns = 21;
constexpr s64 kMatrices = 2;

template <class T>
T read(const std::vector<u8>& bytes, s64 offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), &bytes.at(offset), sizeof value);
  return value;
}

/// The weight at (k, n) of a matrix of bf16 weights.
double unpack(const std::vector<u8>& bytes, const WeightFormat& format, s64 k, s64 n, s64 matrix) {
  const bool nibbles = format.type == WeightType::S4 || format.type == WeightType::U4 || format.type == WeightType::NF4;
  const s64 depth = nibbles ? 128 : 64;
  const s64 served = format.group == 32 || format.group == 64 ? format.group : depth;
  const s64 entry_bytes = format.zero_points ? 64 : 32;
  const s64 number = (matrix * ((kColumns + 15) / 16) + n / 16) * ((kDepth + depth - 1) / depth) + k / depth;
  const s64 record = 128 + number * (1024 + depth / served * entry_bytes);
  k %= depth;
  n %= 16;

  const s64 lane = 4 * (n % 8) + k % 8 / 2;
  const s64 j = 2 * (k % 16 / 8) + n / 8;
  const s64 byte = nibbles ? k / 16 * 4 + k % 2 * 2 + j / 2 : k / 16 * 8 + 2 * j + k % 2;
  const s64 place = record + byte / 16 * 512 + 16 * lane + byte % 16;
  double value = nibbles ? bytes.at(place) >> 4 * (j % 2) & 15 : bytes.at(place);
  if (format.type == WeightType::E4M3) value = widen(read<e4m3>(bytes, place));
  if (format.type == WeightType::NF4) value = level(format.type, static_cast<int>(value), DataType::BF16);

  const s64 entry = record + 1024 + k / served * entry_bytes + n % 8 * entry_bytes / 8 + n / 8 * 2;
  const double bias = format.type == WeightType::S4 ? 8 : format.type == WeightType::S8 ? 128 : 0;
  return (value - (format.zero_points ? widen(read<bf16>(bytes, entry + 4)) : bias)) * widen(read<bf16>(bytes, entry));
}

TEST(PackedWeights, HaveTheDocumentedLayout) {
  const WeightFormat formats[] = {{WeightType::U4, 128, true}, {WeightType::S4, 32},       {WeightType::S8, 0, true},
                                  {WeightType::S8, 256},       {WeightType::U8, 32, true}, {WeightType::E4M3, 64},
                                  {WeightType::NF4, 64}};
  for (const WeightFormat& format : formats) {
    const Weights weights(DataType::BF16, format, kDepth, kColumns, kMatrices, 0,
                          format.zero_points ? RowMajor : ColumnMajor);
    ASSERT_TRUE(succeeded(weights.pack()));
    const std::vector<u8> bytes = weights.packed_on_host();
    for (s64 i = 0; i < kDepth * kColumns * kMatrices; ++i) {
      const s64 k = i % kDepth;
      const s64 n = i / kDepth % kColumns;
      const s64 matrix = i / kDepth / kColumns;
      const double expected = weights.at(k, n, matrix);
      const double found = unpack(bytes, format, k, n, matrix);
      ASSERT_TRUE(found == expected || (std::isnan(found) && std::isnan(expected)))
          << "type " << static_cast<int>(format.type) << " at " << k << ", " << n << ": " << found << ", not "
          << expected;
    }
  }
}

TEST(PackedWeights, UnpackToWhatTheyStandFor) {
  const std::pair<DataType, WeightFormat> kinds[] = {
      {DataType::BF16, {WeightType::U4, 128, true}}, {DataType::F16, {WeightType::S8, 0}},
      {DataType::BF16, {WeightType::E2M1, 32}},      {DataType::F16, {WeightType::E2M1, 256}},
      {DataType::BF16, {WeightType::NF4, 64}},       {DataType::F16, {WeightType::NF4, 64}}};
  for (const auto& [element, format] : kinds) {
    const Weights weights(element, format, kDepth + 1, kColumns, kMatrices);
    ASSERT_TRUE(succeeded(weights.pack()));
    for (const Placement placement : {kAligned, Placement{.offset = 1, .padding = 2}}) {
      Matrix dense({element, ColumnMajor}, kDepth + 1, kColumns, {}, placement, kMatrices);
      ASSERT_TRUE(succeeded(library::unpack_weights(weights.packed(), dense.view())));
      EXPECT_TRUE(dense.holds([&](s64 k, s64 j, s64 batch) { return cf64{weights.at(k, j, batch), 0}; }))
          << static_cast<int>(format.type);
    }
    const Matrix by_rows({element, RowMajor}, kDepth + 1, kColumns, {}, {}, kMatrices);
    EXPECT_TRUE(refused(library::unpack_weights(weights.packed(), by_rows.view()), StatusCode::InvalidArgument,
                        "column-major"));
  }
}

class Header : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(succeeded(weights.pack()));
    bytes = weights.packed_on_host();
  }

  Status describe() { return describe_weights(bytes.data(), bytes.size(), found); }

  const Weights weights{DataType::BF16, {WeightType::U4, 64, true}, kDepth, kColumns, kMatrices};
  std::vector<u8> bytes;
  AnyOperand found;
};

TEST_F(Header, HasTheDocumentedFieldsAndDescribesTheWeights) {
  EXPECT_EQ(std::string(bytes.begin(), bytes.begin() + 8), "KUKRIWTS");
  EXPECT_EQ((read<std::array<u32, 4>>(bytes, 8)), (std::array<u32, 4>{1, 2, 1, 1}));
  EXPECT_EQ((read<std::array<s64, 13>>(bytes, 24)), (std::array<s64, 13>{64, kDepth, kColumns, kMatrices}));
  ASSERT_TRUE(succeeded(describe()));
  EXPECT_EQ(found.form, weights.packed().form);
  EXPECT_EQ(found.view.type, weights.packed().view.type);
  EXPECT_EQ(std::tie(found.view.rows, found.view.columns, found.view.batch_count),
            std::tie(kDepth, kColumns, kMatrices));
}

TEST_F(Header, NamesWhatIsWrongWithAFile) {
  bytes.pop_back();
  EXPECT_TRUE(refused(describe(), StatusCode::InvalidArgument, "but their header says"));
  bytes[12] = 99;
  EXPECT_TRUE(refused(describe(), StatusCode::InvalidArgument, "is damaged"));
  bytes[8] = 2;
  EXPECT_TRUE(refused(describe(), StatusCode::NotSupported, "format version 2"));
  bytes.resize(100);
  EXPECT_TRUE(refused(describe(), StatusCode::InvalidArgument, "do not start with the header"));
}

TEST_F(Header, PackingRefusesMatricesThatDoNotFitAndWritesNothing) {
  const auto refuses = [&](auto spoil, const char* words) {
    PlainWeights plain = weights.plain();
    spoil(plain);
    return refused(library::pack_weights(plain, weights.packed()), StatusCode::InvalidArgument, words);
  };
  EXPECT_TRUE(refuses([](PlainWeights& x) { x.values.rows = kDepth; }, "values is 150 x 21; it must be 75 x 21"));
  EXPECT_TRUE(refuses([](PlainWeights& x) { x.scales.type.element = DataType::F16; }, "it must hold bf16"));
  EXPECT_TRUE(refuses([](PlainWeights& x) { x.zero_points.data = nullptr; }, "zero points is null"));
  EXPECT_EQ(weights.packed_on_host(), bytes);
}

/// Multiplies ones by the weights, into `d`.
Status multiply(const AnyOperand& weights, const Matrix& d, const Options& options = {},
                Config config = {.tile = {16, 64}}) {
  const Matrix a({weights.view.type.element, RowMajor}, d.view().rows, weights.view.rows, constant(1), kAligned);
  const Status status = library::gemm(library::make_operation(a.view(), weights, d.view()), options, config);
  util::throw_if_failed(cudaDeviceSynchronize());
  return status;
}

TEST(PackedWeights, TheirPaddingCountsForNothing) {
  const struct {
    WeightFormat format;
    int value;  ///< Of each byte.
    int zero_point;
    double scale;
    Config config;
  } cases[] = {{{WeightType::U8, 0, true}, 201, 200, 400, {.tile = {16, 64}}},
               {{WeightType::U4, 32, true}, 0xFF, 14, 8192, {.tile = {16, 128, 256}, .slices = 2}},
               {{WeightType::S8, 128}, 1, 0, 1024, {.copy = Copy::Registers, .tile = {32, 64}}}};
  for (const auto& [format, value, zero_point, scale, config] : cases) {
    for (const s64 k : {40, 1, 301}) {
      const bool nibbles = format.type == WeightType::U4;
      const s64 groups = format.group > 0 ? detail::ceil_div<s64>(k, format.group) : 1;
      const MatrixType bytes{format.zero_points ? DataType::U8 : DataType::S8};
      const Matrix values(bytes, nibbles ? (k + 1) / 2 : k, 20, constant(value));
      const Matrix scales({DataType::F16}, groups, 20, constant(scale));
      const Matrix zero_points(bytes, groups, 20, constant(zero_point));
      AnyOperand weights{{{DataType::F16, ColumnMajor}, nullptr, k, 20}, {.weights = format}};
      const util::DeviceBuffer<u8> buffer(packed_bytes(weights));
      weights.view.data = buffer.data();
      ASSERT_TRUE(succeeded(library::pack_weights(
          {values.view(), scales.view(), format.zero_points ? zero_points.view() : AnyView{}}, weights)));
      Matrix d(Rows<f32>::kType, 3, 20);
      ASSERT_TRUE(succeeded(multiply(weights, d, {}, config)));
      EXPECT_TRUE(d.holds(constant(scale * static_cast<double>(k)))) << value << ", K = " << k;
    }
  }
}

class Misuse : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(succeeded(weights.pack())); }

  const Weights weights{DataType::F16, {WeightType::U8, 0, true}, 40, 16, 1};
  Matrix d{Rows<f32>::kType, 3, 16, constant(7)};
};

TEST_F(Misuse, IsRefusedByName) {
  const util::DeviceBuffer<u8> copy(weights.packed_on_host());
  for (const void* const buffer : {weights.packed().view.data, static_cast<const void*>(copy.data())}) {
    const auto refuses = [&](auto spoil, const char* words) {
      AnyOperand used = weights.packed();
      used.view.data = buffer;
      spoil(used);
      Matrix out(Rows<f32>::kType, 3, used.view.columns, constant(7));
      const testing::AssertionResult result = refused(multiply(used, out), StatusCode::InvalidArgument, words);
      return result ? out.holds(constant(7)) : result;
    };
    EXPECT_TRUE(refuses([](AnyOperand& x) { x.view.columns = 8; }, "B was packed as 1 x 40 x 16 of u8"));
    EXPECT_TRUE(refuses([](AnyOperand& x) { x.view.rows = 39; }, "is used as 1 x 39 x 16"));
    EXPECT_TRUE(refuses([](AnyOperand& x) { x.form.weights.type = WeightType::S8; }, "is used as 1 x 40 x 16 of s8"));
    EXPECT_TRUE(refuses([](AnyOperand& x) { x.view.type.element = DataType::BF16; }, "with bf16 scales"));
  }
}

TEST_F(Misuse, ABufferMayBeFilledWithOtherWeights) {
  const Weights other(DataType::F16, {WeightType::U8, 0, true}, 30, 16, 1);
  ASSERT_TRUE(succeeded(other.pack()));
  AnyOperand used = other.packed();
  used.view.data = weights.packed().view.data;
  ASSERT_EQ(cudaMemcpy(const_cast<void*>(used.view.data), other.packed().view.data, packed_bytes(used),
                       cudaMemcpyDeviceToDevice),
            cudaSuccess);
  ASSERT_TRUE(succeeded(multiply(used, d)));
  EXPECT_TRUE(d.holds([&](s64, s64 j, s64) {
    double sum = 0;
    for (s64 k = 0; k < 30; ++k) sum += other.at(k, j, 0);
    return cf64{sum, 0};
  }));
}

TEST_F(Misuse, ThatTheHostMissesStopsTheKernelsProcess) {
  const auto run_on_damaged_weights = [&] {
    util::throw_if_failed(cudaMemset(static_cast<char*>(const_cast<void*>(weights.packed().view.data)) + 12, 3, 1));
    try {
      static_cast<void>(multiply(weights.packed(), d));
    } catch (const std::runtime_error& error) {
      std::fputs(error.what(), stderr);
      std::_Exit(1);
    }
    std::_Exit(0);
  };
  // A trap ends the context.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run_on_damaged_weights(), testing::ExitedWithCode(1), "trap|launch failure|illegal instruction");
}

}  // namespace
}  // namespace kukri::test::weights_test
