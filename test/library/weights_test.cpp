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
  const bool nibbles = format.type == WeightType::S4 || format.type == WeightType::U4;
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

  const s64 entry = record + 1024 + k / served * entry_bytes + n % 8 * entry_bytes / 8 + n / 8 * 2;
  const double bias = format.type == WeightType::S4 ? 8 : format.type == WeightType::S8 ? 128 : 0;
  return (value - (format.zero_points ? widen(read<bf16>(bytes, entry + 4)) : bias)) * widen(read<bf16>(bytes, entry));
}

TEST(PackedWeights, HaveTheDocumentedLayout) {
  const WeightFormat formats[] = {{WeightType::U4, 128, true}, {WeightType::S4, 32},       {WeightType::S8, 0, true},
                                  {WeightType::S8, 256},       {WeightType::U8, 32, true}, {WeightType::E4M3, 64}};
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

}  // namespace
}  // namespace kukri::test::weights_test
