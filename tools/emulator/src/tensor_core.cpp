// The model is Khattak and Mikaitis's (arXiv 2512.07004). Products are exact. They and the accumulator are aligned to
// the largest exponent among them, cut to a fixed number of bits and added exactly, and the sum is truncated.
#include "tensor_core.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <utility>

namespace kukri::emulator {
namespace {

constexpr int kMostColumns = 256;
constexpr int kMostDepth = 32;

/// An exponent so low that a product with it never leads the alignment.
constexpr int kExponentOfZero = -10000;

struct Format {
  int bits;
  int exponent_bits;
  int fraction_bits;
};

constexpr Format format_of(DataType type) {
  switch (type) {
    case DataType::F16:
      return {16, 5, 10};
    case DataType::BF16:
      return {16, 8, 7};
    default:
      return {32, 8, 23};
  }
}

/// significand * 2^exponent. Subnormal numbers are not normalised.
struct Number {
  float significand;
  int exponent;

  double value() const { return std::ldexp(double{significand}, exponent); }
};

constexpr float power_of_two(int exponent) { return std::bit_cast<float>((std::max(exponent, -126) + 127) << 23); }

Number decode(const Format& format, u32 bits) {
  const u32 top = (1U << format.exponent_bits) - 1;
  const u32 field = bits >> (format.bits - 1 - format.exponent_bits) & top;
  const u32 one = 1U << format.fraction_bits;
  const u32 fraction = bits >> (format.bits - 1 - format.exponent_bits - format.fraction_bits) & (one - 1);
  const float sign = (bits >> (format.bits - 1) & 1) != 0 ? -1.0F : 1.0F;
  if (field == top) return {fraction == 0 ? sign * INFINITY : NAN, 0};
  if (field == 0 && fraction == 0) return {0, kExponentOfZero};
  return {sign * static_cast<float>(field == 0 ? fraction : one + fraction) * power_of_two(-format.fraction_bits),
          static_cast<int>(std::max(field, 1U) - top / 2)};
}

Number element(const Format& format, const Line& line, int k) {
  u32 bits = 0;
  for (int i = 0; i < format.bits / 8; ++i) bits |= static_cast<u32>(line[k * format.bits / 8 + i]) << 8 * i;
  return decode(format, bits);
}

/// The decoded lines of one operand, with K outermost so that loops over lines vectorise.
struct Factors {
  int depth;
  float significands[kMostDepth][kMostColumns];
  int exponents[kMostDepth][kMostColumns];
  bool finite[kMostColumns];  ///< A line that is not finite is held as zeros.

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): clearing the tables would cost more than using them.
  Factors(const Format& format, std::span<const Line> lines) : depth(256 / format.bits) {
    for (std::size_t i = 0; i < lines.size(); ++i) {
      finite[i] = true;
      for (int k = 0; k < depth; ++k) {
        const Number number = element(format, lines[i], k);
        finite[i] &= std::isfinite(number.significand);
        significands[k][i] = std::isfinite(number.significand) ? number.significand : 0;
        exponents[k][i] = number.exponent;
      }
    }
  }
};

/// sum * 2^exponent, truncated to `fraction_bits`.
float truncate(s64 sum, int exponent, int fraction_bits) {
  if (sum == 0) return 0;
  const u64 magnitude = std::abs(sum);
  const int width = static_cast<int>(std::bit_width(magnitude));
  const int dropped = std::clamp(std::max(width - 1 - fraction_bits, -149 - exponent), 0, 63);
  const double scale = std::bit_cast<double>(s64{exponent + dropped + 1023} << 52);
  const double value = static_cast<double>(magnitude >> dropped) * scale;
  return std::copysign(value < 0x1p128 ? static_cast<float>(value) : INFINITY, static_cast<float>(sum));
}

/// Adds the products of one row of A to a row of finite accumulators.
[[gnu::no_sanitize("address", "undefined")]] void add_row(const Factors& a, int row, const Factors& b, int columns,
                                                          float* d) {
  constexpr int kAlignedBits = 25;
  constexpr int kFractionBits = 23;
  float seeds[kMostColumns];
  int seed_exponents[kMostColumns];
  int leading[kMostColumns];
  s64 sums[kMostColumns];
  for (int j = 0; j < columns; ++j) {
    const Number seed = decode(format_of(DataType::F32), std::bit_cast<u32>(d[j]));
    seeds[j] = seed.significand;
    leading[j] = seed_exponents[j] = seed.exponent;
  }
  for (int k = 0; k < a.depth; ++k) {
    for (int j = 0; j < columns; ++j) {
      const int exponent = a.exponents[k][row] + b.exponents[k][j];
      leading[j] = exponent > leading[j] ? exponent : leading[j];
    }
  }
  const auto aligned = [&](float significand, int exponent, int j) {
    return static_cast<int>(significand * power_of_two(exponent - leading[j] + kAlignedBits));
  };
  for (int j = 0; j < columns; ++j) sums[j] = aligned(seeds[j], seed_exponents[j], j);
  for (int k = 0; k < a.depth; ++k) {
    for (int j = 0; j < columns; ++j) {
      sums[j] += aligned(a.significands[k][row] * b.significands[k][j], a.exponents[k][row] + b.exponents[k][j], j);
    }
  }
  for (int j = 0; j < columns; ++j) d[j] = truncate(sums[j], leading[j] - kAlignedBits, kFractionBits);
}

}  // namespace

void multiply(const ProductTypes& types, std::span<const Line> a, std::span<const Line> b, void* d) {
  const Format a_format = format_of(types.a);
  const Format b_format = format_of(types.b);
  const auto rows = std::make_unique<const Factors>(a_format, a);
  const auto columns = std::make_unique<const Factors>(b_format, b);
  for (std::size_t i = 0; i < a.size(); ++i) {
    float* const row = static_cast<float*>(d) + i * b.size();
    // Infinities and NaNs follow the usual rules, and stay out of the fixed-point sum.
    std::array<float, kMostColumns> special{};
    for (std::size_t j = 0; j < b.size(); ++j) {
      if (rows->finite[i] && columns->finite[j] && std::isfinite(row[j])) continue;
      double sum = std::exchange(row[j], 0.0F);
      for (int k = 0; k < rows->depth && !std::isnan(sum); ++k) {
        sum += element(a_format, a[i], k).value() * element(b_format, b[j], k).value();
      }
      special[j] = static_cast<float>(sum);
    }
    add_row(*rows, static_cast<int>(i), *columns, static_cast<int>(b.size()), row);
    for (std::size_t j = 0; j < b.size(); ++j) row[j] = special[j] != 0 ? special[j] : row[j];
  }
}

}  // namespace kukri::emulator
