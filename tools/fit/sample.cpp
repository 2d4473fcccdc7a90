#include "sample.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <random>

namespace kukri::fit {
namespace {

struct Range {
  double least = 1;
  double most = 16384;
};

class Dice {
 public:
  explicit Dice(u64 seed) : random_(seed) {}

  /// Log-uniform, and then rounded up.
  s64 size(Range range, s64 multiple) {
    const double share = static_cast<double>(random_() >> 11) * 0x1p-53;
    return detail::round_up<s64>(std::llround(range.least * std::pow(range.most / range.least, share)), multiple);
  }

  template <class T>
  T one_of(std::initializer_list<T> values) {
    return values.begin()[random_() % values.size()];
  }

  /// The columns A, B and D.
  std::string any_layouts(const char* type) {
    std::array<const char*, 3> layouts{};
    for (const char*& layout : layouts) layout = one_of({"row", "column"});
    return fmt::format("{0}:{1},{0}:{2},{0}:{3}", type, layouts[0], layouts[1], layouts[2]);
  }

 private:
  std::mt19937_64 random_;
};

enum class Kind { AnyLayout, Halves, Wide, Bytes, Fused, Weights, Groups };

struct Family {
  const char* name;
  Kind kind;
  Range m{};
  Range n{};
  Range k{};
  Range batch{1, 1};
};

constexpr Range kLong{1024, 16384};
constexpr Range kHuge{2048, 16384};
constexpr Range kMedium{256, 4096};
constexpr Range kFew{1, 512};
constexpr Range kWeights{2048, 32768};
constexpr Family kUniform{"uniform", Kind::AnyLayout};
constexpr Family kFewTiles{"few_tiles", Kind::Halves, {128, 3072}, {128, 3072}, {1024, 32768}};
constexpr std::array kFamilies{kUniform,
                               Family{"large", Kind::Halves, kLong, kLong, {256, 16384}},
                               Family{"skinny", Kind::Halves, kFew, kWeights, kLong},
                               kUniform,
                               Family{"huge", Kind::Halves, kHuge, kHuge, kHuge},
                               Family{"medium", Kind::Halves, kMedium, kMedium, {256, 16384}},
                               kFewTiles,
                               kUniform,
                               Family{"deep", Kind::Halves, {16, 1024}, {16, 1024}, {8192, 524288}},
                               Family{"batched", Kind::Halves, {32, 2048}, {32, 2048}, {32, 2048}, {4, 8192}},
                               kUniform,
                               Family{"wide", Kind::Wide, {64, 8192}, {256, 8192}, {64, 8192}},
                               Family{"bytes", Kind::Bytes, {16, 16384}, kLong, kLong},
                               kFewTiles,
                               kUniform,
                               Family{"fused", Kind::Fused, {256, 16384}, kLong, {256, 8192}},
                               Family{"weights", Kind::Weights, kFew, kWeights, kLong},
                               Family{"groups", Kind::Groups, {256, 32768}, kLong, {512, 8192}, {4, 128}}};

/// The columns A, B, D, scaling and epilogue.
std::string draw_types(Kind kind, Dice& dice) {
  switch (kind) {
    case Kind::AnyLayout:
      // A column-major D would only mirror one of these.
      return dice.one_of({"bf16:row,bf16:column,bf16:row,,", "bf16:row,bf16:row,bf16:row,,",
                          "bf16:column,bf16:row,bf16:row,,", "bf16:column,bf16:column,bf16:row,,"});
    case Kind::Halves:
      return dice.one_of({"bf16:row,bf16:column,bf16:row,,", "bf16:row,bf16:column,bf16:row,,",
                          "bf16:row,bf16:row,bf16:row,,", "bf16:column,bf16:row,bf16:row,,"});
    case Kind::Wide:
      return dice.one_of({"f32:row,f32:column,f32:row,,", "f32:row,f32:row,f32:row,,", "f32:column,f32:row,f32:row,,",
                          "f64:row,f64:row,f64:row,,"});
    case Kind::Bytes:
      return dice.one_of({"s8,s8,s32,,", "e4m3,e4m3,bf16,,", "e4m3,e4m3,bf16,rows,", "e4m3,e4m3,bf16,blocks,"});
    case Kind::Fused:
      return dice.one_of({"bf16,bf16,bf16,,bias+gelu_tanh", "bf16,bf16,bf16,,swiglu", "bf16,bf16,bf16,,bias+residual"});
    case Kind::Groups:
      return "bf16,bf16,bf16,,";
    case Kind::Weights:
      break;
  }
  return "bf16,u4,bf16,,";
}

}  // namespace

void print_uniform_sample(s64 count, u64 seed) {
  Dice dice(seed);
  fmt::print("suite,name,m,n,k,A,B,D\n");
  for (s64 i = 0; i < count; ++i) {
    std::array<s64, 3> sizes{};
    for (s64& size : sizes) size = dice.size({}, i % 2 == 0 ? 64 : 1);
    const std::string types = dice.any_layouts(dice.one_of({"f16", "bf16"}));
    fmt::print("{},{},{},{}\n", i % 2 == 0 ? "aligned" : "unaligned", i, fmt::join(sizes, ","), types);
  }
}

void print_varied_sample(s64 count, u64 seed) {
  Dice dice(seed);
  fmt::print("suite,name,m,n,k,batch,A,B,D,scaling,epilogue,batching\n");
  for (s64 i = 0; i < count;) {
    const Family& family = kFamilies[i % kFamilies.size()];
    const std::string types = draw_types(family.kind, dice);
    const s64 fine = family.kind == Kind::AnyLayout ? 1 : family.kind == Kind::Halves ? dice.one_of({1, 8, 8, 8}) : 16;
    const s64 multiple = (i + i / std::ssize(kFamilies)) % 2 == 0 ? 64 : fine;
    // Rows of a row-major A are aligned however many they are.
    const bool any_m = family.kind == Kind::Weights || (multiple < 64 && !types.starts_with("bf16:column"));
    const s64 m = dice.size(family.m, any_m ? 1 : multiple);
    const s64 n = dice.size(family.n, multiple);
    const s64 k = dice.size(family.k, multiple);
    const s64 batch = dice.size(family.batch, 1);
    const bool grouped = family.kind == Kind::Groups;
    const s64 rows = grouped ? m : batch * m;
    // Larger problems teach nothing more, and take long to search.
    if (rows * n * k > s64{1} << (family.kind == Kind::Wide ? 36 : 39) || rows * (n + k) + batch * n * k > s64{1} << 29)
      continue;
    fmt::print("{},{},{},{},{},{},{},{}\n", family.name, i++, m, n, k, batch, types, grouped ? "groups_m" : "");
  }
}

}  // namespace kukri::fit
