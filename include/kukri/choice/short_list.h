/// @file
/// The few kernels that `gemm()` compiles for a signature.
#pragma once

#include <kukri/config/complete.h>

namespace kukri::detail {

/// Lays a preset under the fields that the caller has set.
constexpr Config merged(const Config& request, Config preset) {
  // Saturating sums depend on their order, so only the caller may split them.
  if (request.math == Math::Saturating) {
    preset.cluster.k = 0;
    preset.partition = Partition::Auto;
  }
  return laid_over(request, preset);
}

/// The Config that computes the transposed product in the same way.
constexpr Config mirrored(Config config) {
  config.tile = {config.tile.n, config.tile.m, config.tile.k};
  config.cluster = {config.cluster.n, config.cluster.m, config.cluster.k};
  config.warps = {config.warps.n, config.warps.m};
  if (config.swap != Toggle::Auto) config.swap = config.swap == Toggle::On ? Toggle::Off : Toggle::On;
  return config;
}

/// Whether the large tiles of a signature run best swapped; see `default_swap()`.
constexpr bool prefers_swap(const Config& request, const Signature& signature) {
  Config config{.math = request.math};
  config.instruction = default_instruction(config, signature);
  return default_swap(config, signature) == Toggle::On;
}

/// Makes the lines of both operands run across K, as the fastest FMA kernels read them.
constexpr Transpose across_k(const Signature& signature) {
  return transposing(signature.k_major(Operand::A), signature.k_major(Operand::B));
}

/// Complete, legal and distinct Configs.
class ShortList {
 public:
  static constexpr int kCapacity = 9;

  /// Those presets that agree with the fields that `request` sets. If none does, the request itself, legal or not.
  constexpr ShortList(const Config& request, const Signature& signature)
      : request_(request), signature_(signature), swaps_(prefers_swap(request, signature)) {
    if (request.tile.m == 0 && request.tile.n == 0) {
      const Instruction best = default_instruction({.math = request.math}, signature);
      if (signature.b_needs.encoded()) {
        add_for_encoded();
      } else {
        best == Instruction::Wgmma ? add_for_wgmma() : add_for_registers(best);
      }
      add_portable();
    }
    if (size_ == 0) configs_[size_++] = complete(request, signature);
  }

  constexpr int size() const { return size_; }
  constexpr const Config& operator[](int i) const { return configs_[i]; }

 private:
  constexpr void add(const Config& preset) {
    const Config config = complete(merged(request_, preset), signature_);
    for (int i = 0; i < size_; ++i) {
      if (configs_[i] == config) return;
    }
    if (check(config, signature_).legal()) configs_[size_++] = config;
  }

  /// For a preset that is written unswapped.
  constexpr void add_oriented(Config preset) {
    preset.swap = Toggle::Off;
    add(swaps_ ? mirrored(preset) : preset);
  }

  constexpr void add_for_wgmma() {
    constexpr Partition kSplit = Partition::SplitK;
    const Arithmetic arithmetic =
        arithmetic_of({.math = request_.math, .instruction = Instruction::Wgmma}, signature_.a.element);
    // A cluster along M would waste twice the rows at the end of each problem that divides it.
    const bool ragged = signature_.divided() == Axis::M && !swaps_;
    add_oriented(arithmetic.promoted ? Config{.tile = {256, 128}, .cluster = {1, 2}}
                                     : Config{.tile = {128, 256}, .cluster = {ragged ? 1 : 2, ragged ? 2 : 1}});
    add_oriented({.tile = {128, 128}, .teams = arithmetic.promoted ? 1 : 2});
    add_oriented({.tile = {128, 192}, .partition = kSplit});
    add_oriented({.tile = {128, 64}, .cluster = {1, 1, 2}});
    add_oriented({.tile = {swaps_ ? 64 * signature_.sums() : 64, 64}, .blocks_per_sm = 2, .partition = kSplit});
    // Narrow tiles stream one operand, which DRAM serves best in long runs.
    const int depth = smaller(128, 256 / size_of(signature_.a.element));
    add({.tile = {16, 64 * signature_.sums(), signature_.sums() > 1 ? 0 : depth},
         .blocks_per_sm = 2,
         .partition = kSplit});
    add({.tile = {64, 16, depth}, .blocks_per_sm = 2, .partition = kSplit});
  }

  /// Each element of B is decoded once for all rows of a tile, so tiles are as high as the problem.
  constexpr void add_for_encoded() {
    constexpr Partition kSplit = Partition::SplitK;
    add({.tile = {256, 128}});
    add({.tile = {128, 256}, .partition = kSplit});
    add({.tile = {128, 128}, .partition = kSplit});
    add({.tile = {64, 256}, .partition = kSplit});
    add({.tile = {32, 128}, .blocks_per_sm = 2, .partition = kSplit});
    add({.tile = {16, 128}, .blocks_per_sm = 2, .partition = kSplit});
  }

  /// For the instructions that take their operands from registers.
  constexpr void add_for_registers(Instruction instruction) {
    constexpr Loop kLoop = Loop::WarpSpecialized;
    const int bytes = size_of(sum_type(signature_.a.element));
    const int sums = instruction == Instruction::Fma && request_.math == Math::Saturating ? 8192 : 131072 / bytes;
    const int rows = sums >= 16384 ? 128 : 64;
    const Transpose across = instruction == Instruction::Fma ? across_k(signature_) : Transpose::Auto;
    add_oriented(
        {.mainloop = kLoop, .tile = {rows, sums / rows}, .transpose = across, .partition = Partition::StreamK});
    add_oriented({.mainloop = kLoop, .tile = {64, sums / 256}, .partition = Partition::SplitK});
  }

  /// For any GPU, and the last of them for any operands with no workspace.
  constexpr void add_portable() {
    const int bytes = size_of(signature_.a.element);
    const bool has_extras = signature_.a_needs.tensors > 1;
    const bool busy = signature_.b_needs.encoded() || has_extras;
    add({.mainloop = Loop::Multistage,
         .tile = {busy ? 64 : 0, has_extras ? 64 : 0},
         .blocks_per_sm = bytes <= 8 ? 2 : 1});
    const int side = bytes <= 8 ? 64 : 32;
    add({.copy = Copy::Registers,
         .tile = {signature_.b_needs.encoded() ? 32 : side, side},
         .blocks_per_sm = 2,
         .partition = Partition::SplitK});
  }

  Config request_;
  Signature signature_;
  bool swaps_;
  int size_ = 0;
  Config configs_[kCapacity]{};
};

}  // namespace kukri::detail
