/// @file
/// The few kernels that `gemm()` compiles for a signature.
#pragma once

#include <kukri/core/complete.h>

namespace kukri::detail {

/// Lays a preset under the fields that the caller has set.
constexpr Config merged(const Config& request, const Config& preset) {
  Config config = request;
  set_default(config.mainloop, preset.mainloop);
  set_default(config.instruction, preset.instruction);
  set_default(config.copy, preset.copy);
  set_default(config.tile.m, preset.tile.m);
  set_default(config.tile.n, preset.tile.n);
  set_default(config.tile.k, preset.tile.k);
  set_default(config.cluster.m, preset.cluster.m);
  set_default(config.cluster.n, preset.cluster.n);
  set_default(config.cluster.k, preset.cluster.k);
  set_default(config.stages, preset.stages);
  set_default(config.warps, preset.warps);
  set_default(config.teams, preset.teams);
  set_default(config.swap, preset.swap);
  set_default(config.transpose, preset.transpose);
  set_default(config.blocks_per_sm, preset.blocks_per_sm);
  // Saturating sums depend on their order, so only the caller may split them.
  if (config.math == Math::Saturating) config.cluster.k = request.cluster.k;
  if (config.math != Math::Saturating) set_default(config.partition, preset.partition);
  return config;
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
  return transposing(stored_k_major(Operand::A, signature), stored_k_major(Operand::B, signature));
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
      if (signature.quantized()) {
        add_for_weights();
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
    // A cluster along M would waste twice the rows at the end of each group.
    const bool ragged = signature_.grouping() == Grouping::AlongM && !swaps_;
    add_oriented(arithmetic.promoted ? Config{.tile = {256, 128}, .cluster = {1, 2}}
                                     : Config{.tile = {128, 256}, .cluster = {ragged ? 1 : 2, ragged ? 2 : 1}});
    add_oriented({.tile = {128, 128}, .teams = arithmetic.promoted ? 1 : 2});
    add_oriented({.tile = {128, 192}, .partition = kSplit});
    add_oriented({.tile = {128, 64}, .cluster = {1, 1, 2}});
    add_oriented({.tile = {swaps_ ? 64 * signature_.parts() : 64, 64}, .blocks_per_sm = 2, .partition = kSplit});
    // Narrow tiles stream one operand, which DRAM serves best in long runs.
    const int depth = smaller(kScaleDepth, 256 / size_of(signature_.a.element));
    add({.tile = {16, 64 * signature_.parts(), signature_.gated() ? 0 : depth},
         .blocks_per_sm = 2,
         .partition = kSplit});
    add({.tile = {64, 16, depth}, .blocks_per_sm = 2, .partition = kSplit});
  }

  /// Each weight is dequantised once for all rows of a tile, so tiles are as high as the problem.
  constexpr void add_for_weights() {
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
    const bool busy = signature_.quantized() || signature_.scaled();
    add({.mainloop = Loop::Multistage,
         .tile = {busy ? 64 : 0, signature_.scaled() ? 64 : 0},
         .blocks_per_sm = bytes <= 8 ? 2 : 1});
    const int side = bytes <= 8 ? 64 : 32;
    add({.copy = Copy::Registers,
         .tile = {signature_.quantized() ? 32 : side, side},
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
