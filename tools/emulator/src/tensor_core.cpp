// The model is Khattak and Mikaitis's (arXiv 2512.07004). Products are exact. They and the accumulator are aligned to
// the largest exponent among them, cut to a fixed number of bits and added exactly, and the sum is truncated.
#include "tensor_core.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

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
    case DataType::E4M3:
      return {8, 4, 3};
    case DataType::E5M2:
      return {8, 5, 2};
    default:
      return {32, 8, 10};
  }
}

constexpr Format kF32{32, 8, 23};

/// The bits after the point that terms keep when they are aligned, and that their sum keeps.
struct Precision {
  int aligned_bits;
  int fraction_bits;
};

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
  // e4m3 has no infinities, and only its last value is NaN.
  if (field == top && (format.exponent_bits != 4 || fraction == one - 1))
    return {fraction == 0 ? sign * INFINITY : NAN, 0};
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
__attribute__((no_sanitize("address", "undefined"))) void add_row(const Factors& a, int row, const Factors& b,
                                                                  int columns, Precision precision, float* d) {
  float seeds[kMostColumns];
  int seed_exponents[kMostColumns];
  int leading[kMostColumns];
  s64 sums[kMostColumns];
  for (int j = 0; j < columns; ++j) {
    const Number seed = decode(kF32, std::bit_cast<u32>(d[j]));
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
    return static_cast<int>(significand * power_of_two(exponent - leading[j] + precision.aligned_bits));
  };
  for (int j = 0; j < columns; ++j) sums[j] = aligned(seeds[j], seed_exponents[j], j);
  for (int k = 0; k < a.depth; ++k) {
    for (int j = 0; j < columns; ++j) {
      sums[j] += aligned(a.significands[k][row] * b.significands[k][j], a.exponents[k][row] + b.exponents[k][j], j);
    }
  }
  for (int j = 0; j < columns; ++j)
    d[j] = truncate(sums[j], leading[j] - precision.aligned_bits, precision.fraction_bits);
}

void multiply_floats(const MmaOperation& types, std::span<const Line> a, std::span<const Line> b, float* d) {
  const Precision precision = is_fp8(types.a) ? Precision{13, 13} : Precision{25, 23};
  const Format a_format = format_of(types.a);
  const Format b_format = format_of(types.b);
  const auto rows = std::make_unique<const Factors>(a_format, a);
  const auto columns = std::make_unique<const Factors>(b_format, b);
  for (std::size_t i = 0; i < a.size(); ++i) {
    float* const row = d + i * b.size();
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
    add_row(*rows, static_cast<int>(i), *columns, static_cast<int>(b.size()), precision, row);
    for (std::size_t j = 0; j < b.size(); ++j) row[j] = special[j] != 0 ? special[j] : row[j];
  }
}

/// Calls `update(accumulator, row, column)` for each accumulator.
template <class T, class Update>
void for_each_sum(std::span<const Line> a, std::span<const Line> b, void* d, Update update) {
  T* sum = static_cast<T*>(d);
  for (const Line& row : a) {
    for (const Line& column : b) update(*sum++, row, column);
  }
}

void multiply_integers(const MmaOperation& operation, std::span<const Line> a, std::span<const Line> b, void* d) {
  // Flipping the top bit and taking it off again gives a byte its sign.
  const int a_top = operation.a == DataType::S8 ? 128 : 0;
  const int b_top = operation.b == DataType::S8 ? 128 : 0;
  for_each_sum<s32>(a, b, d, [&](s32& sum, const Line& row, const Line& column) {
    int group = 0;
    for (int k = 0; k < 32; ++k) {
      group += ((static_cast<int>(row[k]) ^ a_top) - a_top) * ((static_cast<int>(column[k]) ^ b_top) - b_top);
    }
    sum =
        static_cast<s32>(operation.saturating ? std::clamp<s64>(s64{sum} + group, INT_MIN, INT_MAX) : s64{sum} + group);
  });
}

void multiply_doubles(std::span<const Line> a, std::span<const Line> b, void* d) {
  for_each_sum<f64>(a, b, d, [](f64& sum, const Line& row, const Line& column) {
    const auto x = std::bit_cast<std::array<f64, 8>>(row);
    const auto y = std::bit_cast<std::array<f64, 8>>(column);
    for (int k = 0; k < 8; ++k) sum = std::fma(x[k], y[k], sum);
  });
}

constexpr int kValueBytes = 32;

/// Each row picks its own elements of B, and is then a dense one.
void multiply_sparse(MmaOperation operation, std::span<const Line> a, std::span<const Line> b, void* d) {
  operation.sparse = false;
  const int bytes = size_of(operation.a);
  std::vector<Line> picked(b.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (int value = 0; value < kValueBytes / bytes; ++value) {
      const int place = static_cast<int>(a[i][kValueBytes + value / 4]) >> value % 4 * 2 & 3;
      for (std::size_t j = 0; j < b.size(); ++j)
        std::memcpy(&picked[j][value * bytes], &b[j][(value / 2 * 4 + place) * bytes], bytes);
    }
    multiply(operation, a.subspan(i, 1), picked, static_cast<char*>(d) + i * b.size() * size_of(operation.accumulator));
  }
}

/// Returns whether the two of each group ascend.
bool add_places(int element_bytes, int lane, u32 places, std::span<Line> rows) {
  const int t = lane % 4;
  if (element_bytes == 1) {
    std::memcpy(&rows[lane / 4 + t % 2 * 8][kValueBytes + t / 2 * 4], &places, 4);
  } else if (t < 2) {
    const auto halves = std::bit_cast<std::array<u16, 2>>(places);
    for (int i = 0; i < 2; ++i) std::memcpy(&rows[lane / 4 + 8 * i][kValueBytes + 2 * t], &halves[i], 2);
  } else {
    return true;
  }
  for (int shift = 0; shift < 32; shift += 4) {
    if ((places >> shift & 3) >= (places >> (shift + 2) & 3)) return false;
  }
  return true;
}

}  // namespace

void multiply(const MmaOperation& operation, std::span<const Line> a, std::span<const Line> b, void* d) {
  if (operation.sparse) return multiply_sparse(operation, a, b, d);
  if (operation.accumulator == DataType::S32) return multiply_integers(operation, a, b, d);
  if (operation.accumulator == DataType::F64) return multiply_doubles(a, b, d);
  if (operation.accumulator == DataType::F32) return multiply_floats(operation, a, b, static_cast<f32*>(d));
  const std::span halves(static_cast<f16*>(d), a.size() * b.size());
  std::vector<f32> sums(halves.size());
  std::ranges::transform(halves, sums.begin(), __half2float);
  multiply_floats(operation, a, b, sums.data());
  std::ranges::transform(sums, halves.begin(), __float2half_rn);
}

bool place_fragment(const MmaOperation& operation, int lane, const void* registers, std::span<Line> lines) {
  const int word = std::max(4, size_of(operation.a));
  const int groups = static_cast<int>(lines.size()) / 8;
  for (int j = 0; j < (operation.sparse ? 4 : 2 * groups); ++j) {
    std::memcpy(&lines[lane / 4 + 8 * (j % groups)][word * (lane % 4 + 4 * (j / groups))],
                static_cast<const char*>(registers) + j * word, word);
  }
  if (!operation.sparse || lines.size() != kWarpRows) return true;
  return add_places(size_of(operation.a), lane, static_cast<const u32*>(registers)[4], lines);
}

void multiply_fragments(const MmaOperation& operation, std::span<const Line> a, std::span<const Line> b,
                        std::span<void* const, 32> accumulators, bool accumulate) {
  const int bytes = size_of(operation.accumulator);
  std::vector<char> d(a.size() * b.size() * bytes);
  const auto for_each_pair = [&](auto visit) {
    for (int lane = 0; lane < 32; ++lane) {
      for (int i = 0; i < operation.n / 4; ++i) {
        const int position = (lane / 4 + 8 * (i % 2)) * operation.n + 8 * (i / 2) + 2 * (lane % 4);
        visit(&d[position * bytes], static_cast<char*>(accumulators[lane]) + 2 * i * bytes);
      }
    }
  };
  if (accumulate) for_each_pair([&](char* dense, char* held) { std::memcpy(dense, held, 2 * bytes); });
  multiply(operation, a, b, d.data());
  for_each_pair([&](char* dense, char* held) { std::memcpy(held, dense, 2 * bytes); });
}

}  // namespace kukri::emulator
