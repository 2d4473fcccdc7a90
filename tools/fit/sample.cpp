#include "sample.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>

namespace kukri::fit {
namespace {

struct Range {
  double least = 1;
  double most = 16384;
};

struct Family {
  const char* name;
  Range m{};
  Range n{};
  Range k{};
  Range batch{1, 1};
};

constexpr Range kLong{1024, 16384};
constexpr Range kHuge{2048, 16384};
constexpr Range kMedium{256, 4096};
constexpr std::array kFamilies{Family{"uniform"},
                               Family{"large", kLong, kLong, {256, 16384}},
                               Family{"skinny", {1, 512}, {2048, 32768}, kLong},
                               Family{"huge", kHuge, kHuge, kHuge},
                               Family{"medium", kMedium, kMedium, {256, 16384}},
                               Family{"deep", {16, 1024}, {16, 1024}, {8192, 524288}},
                               Family{"batched", {32, 2048}, {32, 2048}, {32, 2048}, {4, 8192}}};

}  // namespace

void print_sample(bool varied, s64 count, u64 seed) {
  constexpr std::array kHalfTypes{"bf16:row,bf16:column,bf16:row,f32", "bf16:row,bf16:row,bf16:row,f32",
                                  "bf16:row,bf16:column,bf16:row,f32", "bf16:column,bf16:row,f32:row,f32"};
  constexpr std::array kWideTypes{"f32:row,f32:column,f32:row,f32", "f32:row,f32:row,f32:row,f32",
                                  "f64:row,f64:row,f64:row,f64", "f32:column,f32:row,f32:row,f32"};
  constexpr std::array kByteTypes{"s8:row,s8:column,s32:row,s32", "e4m3:row,e4m3:column,bf16:row,f32"};
  std::mt19937_64 random(seed);
  fmt::print("suite,name,m,n,k,batch,A,B,D,accumulator\n");
  for (s64 i = 0; i < count;) {
    const Family& family = kFamilies[varied ? i % kFamilies.size() : 0];
    const bool wide = varied && i % 9 == 4;
    const bool bytes = varied && i % 9 == 8;
    const std::size_t types = random() % kHalfTypes.size();
    // The others are multiples of 8, but for a few that are unaligned.
    const s64 multiple = i % 2 == 0 ? 64 : random() % 4 == 0 ? 1 : 8;
    const auto draw = [&](Range range, s64 of) {
      const double share = std::generate_canonical<double, 53>(random);
      return detail::round_up<s64>(std::llround(range.least * std::pow(range.most / range.least, share)), of);
    };
    const s64 m = draw(family.m, types < 3 && multiple < 64 ? 1 : multiple);
    const s64 n = draw(family.n, multiple);
    const s64 k = draw(family.k, multiple);
    const s64 batch = draw(family.batch, 1);
    // Larger problems teach nothing more, and take long to search.
    if (varied && (batch * m * n * k > s64{1} << (wide ? 36 : 40) || batch * (m * n + (m + n) * k) > s64{1} << 29))
      continue;
    const char* const names = bytes ? kByteTypes[types % 2] : (wide ? kWideTypes : kHalfTypes)[types];
    fmt::print("{},{},{},{},{},{},{}\n", family.name, i++, m, n, k, batch, names);
  }
}

}  // namespace kukri::fit
